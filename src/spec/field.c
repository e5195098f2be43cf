/* Reading a tree by the tables. Each read_ function fills `out` and returns the value as it was
 * understood, with its defaults, or null after an error. */
#include "spec/field.h"

#include <assert.h>
#include <ctype.h>

#include "spec/names.h"
#include "spec/scalar.h"

static const Tree *read_value(MemoryPool *pool, const Field *field, const char *name,
                              const Tree *tree, void *out, Error *error);

static size_t size_of(const Field *field)
{
    static const size_t sizes[] = {
        [FIELD_BOOL] = sizeof(bool),        [FIELD_INT] = sizeof(long),
        [FIELD_NUMBER] = sizeof(double),    [FIELD_TEXT] = sizeof(char *),
        [FIELD_CHOICE] = sizeof(int),       [FIELD_SHAPE] = sizeof(Shape),
        [FIELD_PAIR] = sizeof(size_t[2]),   [FIELD_COMPONENT] = sizeof(Component),
        [FIELD_LIST] = sizeof(List),        [FIELD_MAP] = sizeof(List),
        [FIELD_EACH] = sizeof(List),        [FIELD_TREE] = sizeof(Tree *),
        [FIELD_SINGLE] = sizeof(size_t[2]),
    };
    return field->kind == FIELD_RECORD ? field->record->size : sizes[field->kind];
}

/* Only for a tree that was just parsed, which nothing shares yet. */
static void set_places(const Tree *fresh, Place place)
{
    ((Tree *)fresh)->place = place;
    for (size_t i = 0; i < fresh->count; i++) {
        fresh->entries[i].place = place;
        set_places(fresh->entries[i].value, place);
    }
}

/* An error in a default is reported at the map that left the key out. */
static const Tree *fallback_of(MemoryPool *pool, const Field *field, Place place)
{
    if (!strpbrk(field->fallback, "[{")) { /* most are one word, which needs no parser */
        Tree *word = tree_scalar(pool, field->fallback, place);
        word->kind = text_equal(word->text, "null") ? TREE_NULL : TREE_SCALAR;
        return word;
    }
    Error error;
    const Tree *tree =
        tree_parse(pool, (Bytes){field->fallback, strlen(field->fallback)}, "default", &error);
    assert(tree);
    set_places(tree, place);
    return tree;
}

/* Null, or the choice that null stands for. */
static bool is_unused(const Field *field, const Tree *value)
{
    return value->kind == TREE_NULL ||
           (field->kind == FIELD_CHOICE && text_equal(value->text, field->choices[0]));
}

/* A copy of `map` with `bare` as its type, which is what --set makes of a bare value. */
static const Tree *with_bare(MemoryPool *pool, const Tree *map, const Tree *bare)
{
    Tree *marked = pool_copy(pool, bare, sizeof *bare);
    marked->was_bare = true;
    return tree_with(pool, map, "type", marked);
}

/* --set optimizer.learning_rate changes the default optimizer, if the spec names none. */
static const Tree *with_default_type(MemoryPool *pool, const Field *field, const Tree *value)
{
    if (field->kind != FIELD_COMPONENT || !field->fallback)
        return value;
    if (!value->was_missing || tree_get(value, "type"))
        return value;
    const Tree *fallback = fallback_of(pool, field, value->place);
    bool is_name = fallback->kind == TREE_SCALAR && isalpha((unsigned char)*fallback->text);
    return is_name ? with_bare(pool, value, fallback) : value;
}

static bool read_fields(MemoryPool *pool, const Record *record, const char *what, const Tree *map,
                        void *out, Tree *resolved, Error *error)
{
    for (const Field *field = record->fields; field && field->name; field++) {
        const Tree *value = tree_get(map, field->name);
        if (!value && !field->fallback)
            return fail_at(error, map->place, "%s needs '%s'%s%s", what, field->name,
                           field->help ? ": " : "", field->help ? field->help : "");
        if (!value || (value->kind == TREE_NULL && field->null_is_default))
            value = fallback_of(pool, field, map->place);
        value = with_default_type(pool, field, value);
        value = read_value(pool, field, field->name, value, (char *)out + field->offset, error);
        if (!value)
            return false;
        if (!record->is_terse || !is_unused(field, value))
            tree_add(pool, resolved, field->name, value);
    }
    return !record->check || record->check(out, map, error);
}

/* A map of one entry, or with a null key a list of one item. */
static const Tree *wrapped(MemoryPool *pool, const char *key, const Tree *value)
{
    Tree *parent = tree_new(pool, key ? TREE_MAP : TREE_LIST, value->place);
    tree_add(pool, parent, key, value);
    return parent;
}

/* Whether `value` has only options of the field's record, and lacks what they are options of. */
static bool lacks_shorthand(const Field *field, const Tree *value)
{
    const Field *one = field_has_items(field) ? field->item : field;
    if (!field_shorthand(one) || !value || value->kind != TREE_MAP)
        return false;
    const Record *record = one->record;
    for (size_t i = 0; i < value->count; i++)
        if (!names_has_field(record, value->entries[i].key))
            return false;
    return value->count && !tree_get(value, record->shorthand);
}

/* --set turns a bare value into {type: value}, but here it stood for the shorthand. It may
 * have stood for a shorthand within that too, as `train: a.csv` does for the paths of x and y. */
static const Tree *with_shorthand(MemoryPool *pool, const Record *record, const Tree *map)
{
    const Tree *bare = tree_get(map, "type");
    if (!record->shorthand || !bare || !bare->was_bare)
        return map;
    map = tree_with(pool, map, "type", NULL);
    for (const Field *field = record->fields; field->name; field++) {
        const Tree *value = tree_get(map, field->name);
        if (lacks_shorthand(field, value))
            map = tree_with(pool, map, field->name, with_bare(pool, value, bare));
    }
    return tree_get(map, record->shorthand) ? map : tree_with(pool, map, record->shorthand, bare);
}

Tree *record_read(MemoryPool *pool, const Record *record, const char *what, const Tree *tree,
                  void *out, Error *error)
{
    tree = with_shorthand(pool, record, tree);
    if (tree->kind == TREE_NULL)
        tree = tree_new(pool, TREE_MAP, tree->place);
    if (tree->kind != TREE_MAP && !record->shorthand)
        return scalar_wrong_value(what, "a map of 'key: value' pairs", tree, error);
    if (tree->kind != TREE_MAP)
        tree = wrapped(pool, record->shorthand, tree);
    if (!names_check_keys(tree, record, NULL, what, error))
        return NULL;
    Tree *resolved = tree_new(pool, TREE_MAP, tree->place);
    return read_fields(pool, record, what, tree, out, resolved, error) ? resolved : NULL;
}

/* `Dense: {units: 8}` is a common guess at the syntax. */
static const Tree *missing_type(const Family *family, const Tree *map, Error *error)
{
    bool is_key = map->count && isupper((unsigned char)*map->entries[0].key);
    error_set_at(error, map->place, "this %s has no type; write {type: %s, ...}", family->noun,
                 is_key ? map->entries[0].key : family->types[0]->name);
    return NULL;
}

/* `Name`, or a number that stands for a type, as the map that it is short for. */
static const Tree *expand_scalar(MemoryPool *pool, const Family *family, const Tree *scalar)
{
    double number;
    if (!family->number || !number_parse(scalar->text, &number))
        return wrapped(pool, "type", scalar);
    const Tree *map = wrapped(pool, family->number->options.shorthand, scalar);
    return tree_with(pool, map, "type", tree_text(pool, family->number->name, scalar->place));
}

static const Tree *read_component(MemoryPool *pool, const Family *family, const char *name,
                                  const Tree *tree, Component *out, Error *error)
{
    if (tree->kind == TREE_SCALAR)
        tree = expand_scalar(pool, family, tree);
    if (tree->kind != TREE_MAP)
        return scalar_wrong_value(name, "a name or {type: Name, ...}", tree, error);
    const Tree *spelling = tree_get(tree, "type");
    if (!spelling && family->implied)
        spelling = tree_text(pool, family->implied->name, tree->place);
    if (!spelling || spelling->kind != TREE_SCALAR)
        return missing_type(family, tree, error);
    const ComponentType *type = names_find_type(pool, family, spelling, error);
    if (!type)
        return NULL;
    if (!names_check_keys(tree, &type->options, &family->common, type->name, error))
        return NULL;

    void *options = pool_alloc(pool, 1, type->options.size);
    void *common = pool_alloc(pool, 1, family->common.size);
    Tree *resolved = tree_new(pool, TREE_MAP, tree->place);
    if (type != family->implied)
        tree_add(pool, resolved, "type", tree_text(pool, spelling->text, spelling->place));
    *out = (Component){
        .type = type,
        .options = options,
        .common = common,
        .spelling = spelling->text,
        .written = tree,
        .resolved = resolved,
    };
    if (!read_fields(pool, &type->options, type->name, tree, options, resolved, error))
        return NULL;
    if (!read_fields(pool, &family->common, type->name, tree, common, resolved, error))
        return NULL;
    return type == family->number ? tree_get(resolved, type->options.shorthand) : resolved;
}

static const Tree *read_items(MemoryPool *pool, const Field *item, const char *name,
                              const Tree *tree, List *out, Error *error)
{
    char *items = pool_alloc(pool, tree->count, size_of(item));
    const char **keys = pool_alloc(pool, tree->count, sizeof *keys);
    Place *places = pool_alloc(pool, tree->count, sizeof *places);
    *out = (List){
        .items = items,
        .count = tree->count,
        .keys = tree->kind == TREE_MAP ? keys : NULL,
        .places = places,
    };
    Tree *resolved = tree_new(pool, tree->kind, tree->place);
    for (size_t i = 0; i < tree->count; i++) {
        const TreeEntry *entry = &tree->entries[i];
        keys[i] = entry->key;
        places[i] = entry->place;
        const char *label = entry->key ? pool_printf(pool, "%s.%s", name, entry->key) : name;
        const Tree *value =
            read_value(pool, item, label, entry->value, items + i * size_of(item), error);
        if (!value)
            return NULL;
        tree_add(pool, resolved, entry->key, value);
    }
    return resolved;
}

/* --set cannot know that a parent which it makes is a list, so it makes {0: a, 1: b}. */
static bool is_numbered(const Tree *map)
{
    if (map->kind != TREE_MAP || !map->count)
        return false;
    for (size_t i = 0; i < map->count; i++) {
        bool from_file = map->entries[i].place.line != 0;
        if (from_file || !text_equal(map->entries[i].key, short_printf("%zu", i).text))
            return false;
    }
    return true;
}

static const Tree *as_list(MemoryPool *pool, const Tree *tree)
{
    if (!is_numbered(tree))
        return tree->kind == TREE_LIST ? tree : wrapped(pool, NULL, tree);
    Tree *list = tree_new(pool, TREE_LIST, tree->place);
    for (size_t i = 0; i < tree->count; i++)
        tree_add(pool, list, NULL, tree->entries[i].value);
    return list;
}

/* Whether a map is one component or record, rather than one for each name. */
static bool is_one_item(const Field *item, const Tree *map)
{
    const char *shorthand = field_shorthand(item);
    return tree_get(map, "type") || (shorthand && tree_get(map, shorthand)) ||
           (item->kind == FIELD_LIST && is_numbered(map));
}

static const Tree *read_each(MemoryPool *pool, const Field *item, const char *name,
                             const Tree *tree, List *out, Error *error)
{
    if (tree->kind == TREE_MAP && !is_one_item(item, tree))
        return read_items(pool, item, name, tree, out, error);
    const Tree *list = read_items(pool, item, name, wrapped(pool, NULL, tree), out, error);
    return list && list->count ? list->entries[0].value : NULL;
}

static const Tree *read_none(MemoryPool *pool, const Field *field, const Tree *tree, void *out)
{
    if (field->kind == FIELD_INT)
        *(long *)out = FIELD_NO_INT;
    if (field->kind == FIELD_NUMBER)
        *(double *)out = NAN;
    return field->kind == FIELD_CHOICE ? tree_text(pool, field->choices[0], tree->place) : tree;
}

static bool takes_none(const Field *field)
{
    bool collection = field->kind == FIELD_LIST || field->kind == FIELD_MAP;
    bool offers_none = field->kind == FIELD_CHOICE && text_equal(field->choices[0], "none");
    return field->fallback && (collection || field->null_is_first || offers_none ||
                               text_equal(field->fallback, "null"));
}

bool field_takes_null(const Field *field)
{
    return takes_none(field) || field->null_is_default ||
           (field->kind == FIELD_RECORD && field->fallback);
}

static const Tree *read_value(MemoryPool *pool, const Field *field, const char *name,
                              const Tree *tree, void *out, Error *error)
{
    if (tree->kind == TREE_NULL && takes_none(field))
        return read_none(pool, field, tree, out);

    switch (field->kind) {
    case FIELD_TREE:
        *(const Tree **)out = tree;
        return tree;
    case FIELD_RECORD:
        return record_read(pool, field->record, name, tree, out, error);
    case FIELD_COMPONENT:
        return read_component(pool, field->family, name, tree, out, error);
    case FIELD_LIST:
        return read_items(pool, field->item, name, as_list(pool, tree), out, error);
    case FIELD_MAP:
        if (tree->kind != TREE_MAP)
            return scalar_wrong_value(name, "a map of 'name: value' pairs", tree, error);
        return read_items(pool, field->item, name, tree, out, error);
    case FIELD_EACH:
        return read_each(pool, field->item, name, tree, out, error);
    default:
        return scalar_read(pool, field, name, tree, out, error);
    }
}

const Tree *field_read(MemoryPool *pool, const Field *field, const Tree *tree, void *out,
                       Error *error)
{
    return read_value(pool, field, field->name, tree, out, error);
}

long list_find(const List *list, const char *key)
{
    for (size_t i = 0; i < list->count; i++)
        if (!list->keys || text_equal(list->keys[i], key))
            return (long)i;
    return -1;
}
