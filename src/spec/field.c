#include "spec/field.h"

#include <assert.h>
#include <ctype.h>

#include "base/hint.h"
#include "spec/scalar.h"

static const Tree *read_value(MemoryPool *pool, const Field *field, const char *name,
                              const Tree *tree, void *out, Error *error);

static size_t size_of(const Field *field)
{
    static const size_t sizes[] = {
        [FIELD_BOOL] = sizeof(bool),      [FIELD_INT] = sizeof(long),
        [FIELD_NUMBER] = sizeof(double),  [FIELD_TEXT] = sizeof(char *),
        [FIELD_CHOICE] = sizeof(int),     [FIELD_SHAPE] = sizeof(Shape),
        [FIELD_PAIR] = sizeof(size_t[2]), [FIELD_COMPONENT] = sizeof(Component),
        [FIELD_LIST] = sizeof(List),      [FIELD_MAP] = sizeof(List),
        [FIELD_EACH] = sizeof(List),      [FIELD_TREE] = sizeof(Tree *),
    };
    return field->kind == FIELD_RECORD ? field->record->size : sizes[field->kind];
}

static bool has_field(const Record *record, const char *name)
{
    for (const Field *field = record->fields; field && field->name; field++)
        if (text_equal(field->name, name))
            return true;
    return false;
}

static void offer_fields(Hint *hint, const Record *record)
{
    for (const Field *field = record->fields; field && field->name; field++)
        hint_offer(hint, field->name);
}

/* Finds the dotted path of the first section below `record` that has the key. */
static bool find_home(const Record *record, const char *key, ShortText *path)
{
    for (const Field *field = record->fields; field && field->name; field++) {
        if (field->kind != FIELD_RECORD)
            continue;
        bool here = has_field(field->record, key);
        if (here || find_home(field->record, key, path)) {
            *path = short_printf("%s%s%s", field->name, here ? "" : ".", here ? "" : path->text);
            return true;
        }
    }
    return false;
}

static bool explain_misnomer(const Misnomer *misnomers, const char *name, Error *error)
{
    for (const Misnomer *known = misnomers; known && known->name; known++) {
        if (text_equal(known->name, name)) {
            error_append(error, "; %s", known->fix);
            return true;
        }
    }
    return false;
}

static bool unknown_key(const TreeEntry *entry, const Record *record, const Record *common,
                        const char *what, Error *error)
{
    error_set_at(error, entry->place, "%s has no key '%s'", what, entry->key);
    if (explain_misnomer(record->misnomers, entry->key, error))
        return false;
    bool valueless = entry->value->kind == TREE_NULL;
    ShortText home;
    if (valueless && isdigit((unsigned char)*entry->key)) {
        error_append(error, "; a value needs a key, and a comma ends it, so write numbers with a "
                            "decimal point, and several of them as [a, b]");
    } else if (find_home(record, entry->key, &home)) {
        error_append(error, "; it belongs inside '%s', as %s.%s", home.text, home.text, entry->key);
    } else if (strchr(entry->key, '[') && !entry->place.line) {
        error_append(error, "; a position follows a dot, as in model.layers.2.units");
    } else if (text_equal(entry->key, "lr") && has_field(record, "learning_rate")) {
        error_append(error, "; did you mean 'learning_rate'?");
    } else if (valueless && strpbrk(entry->key, ":=")) {
        error_append(error, "; write 'key: value', with a colon and a space");
    } else {
        Hint hint = {.given = entry->key};
        offer_fields(&hint, record);
        if (common)
            offer_fields(&hint, common);
        hint_explain(&hint, error);
    }
    return false;
}

/* `common` is set for a component, which also has a `type`. */
static bool check_keys(const Tree *map, const Record *record, const Record *common,
                       const char *what, Error *error)
{
    for (size_t i = 0; i < map->count; i++) {
        const char *key = map->entries[i].key;
        if (!has_field(record, key) &&
            !(common && (text_equal(key, "type") || has_field(common, key))))
            return unknown_key(&map->entries[i], record, common, what, error);
    }
    return true;
}

static void move_to(const Tree *fresh, Place place)
{
    ((Tree *)fresh)->place = place;
    for (size_t i = 0; i < fresh->count; i++) {
        fresh->entries[i].place = place;
        move_to(fresh->entries[i].value, place);
    }
}

/* A default is blamed on the map that left it out. */
static const Tree *fallback_of(MemoryPool *pool, const Field *field, Place place)
{
    Error error;
    const Tree *tree =
        tree_parse(pool, (Bytes){field->fallback, strlen(field->fallback)}, "default", &error);
    assert(tree);
    move_to(tree, place);
    return tree;
}

/* Null, or the choice that null stands for. */
static bool is_unused(const Field *field, const Tree *value)
{
    return value->kind == TREE_NULL ||
           (field->kind == FIELD_CHOICE && text_equal(value->text, field->choices[0]));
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
        value = read_value(pool, field, field->name, value, (char *)out + field->offset, error);
        if (!value)
            return false;
        if (!record->is_terse || !is_unused(field, value))
            tree_add(pool, resolved, field->name, value);
    }
    return !record->check || record->check(out, map, error);
}

static const Tree *wrapped(MemoryPool *pool, const char *key, const Tree *value)
{
    Tree *parent = tree_new(pool, key ? TREE_MAP : TREE_LIST, value->place);
    tree_add(pool, parent, key, value);
    return parent;
}

/* --set turns a bare value into {type: value}, but here it stood for the shorthand. */
static const Tree *with_shorthand(MemoryPool *pool, const Record *record, const Tree *map)
{
    const Tree *bare = tree_get(map, "type");
    if (!record->shorthand || !bare || !bare->was_bare)
        return map;
    map = tree_with(pool, map, "type", NULL);
    return tree_get(map, record->shorthand) ? map : tree_with(pool, map, record->shorthand, bare);
}

Tree *record_read(MemoryPool *pool, const Record *record, const char *what, const Tree *tree,
                  void *out, Error *error)
{
    tree = with_shorthand(pool, record, tree);
    if (tree->kind == TREE_NULL)
        tree = tree_new(pool, TREE_MAP, tree->place);
    if (tree->kind != TREE_MAP && !record->shorthand)
        return wrong_value(what, "a map of 'key: value' pairs", tree, error);
    if (tree->kind != TREE_MAP)
        tree = wrapped(pool, record->shorthand, tree);
    Tree *resolved = tree_new(pool, TREE_MAP, tree->place);
    bool ok = check_keys(tree, record, NULL, what, error) &&
              read_fields(pool, record, what, tree, out, resolved, error);
    return ok ? resolved : NULL;
}

const char *alias_next(MemoryPool *pool, const char **aliases)
{
    if (!*aliases || !**aliases)
        return NULL;
    size_t length = strcspn(*aliases, " ");
    const char *alias = pool_printf(pool, "%.*s", (int)length, *aliases);
    *aliases += length + ((*aliases)[length] == ' ');
    return alias;
}

static const ComponentType *find_type(MemoryPool *pool, const Family *family, const Tree *name,
                                      Error *error)
{
    Hint hint = {.given = name->text};
    for (const ComponentType *const *type = family->types; *type; type++) {
        const char *aliases = (*type)->aliases;
        for (const char *known = (*type)->name; known; known = alias_next(pool, &aliases)) {
            if (text_equal(known, name->text)) {
                text_free(&hint.all);
                return *type;
            }
            hint_offer(&hint, known);
        }
    }
    error_set_at(error, name->place, "there is no %s '%s'", family->noun, name->text);
    if (text_equal(name->text, "None"))
        error_append(error, "; Python's None is null in a spec");
    if (strchr(name->text, '(') || strstr(name->text, "keras.")) {
        error_append(error, "; a spec is not Python: write Name, or {type: Name, option: value}");
        hint_explain_fully(&hint, error);
    } else if (explain_misnomer(family->misnomers, name->text, error)) {
        text_free(&hint.all);
    } else {
        hint_explain(&hint, error);
    }
    return NULL;
}

/* `Dense: {units: 8}` is a common guess at the syntax. */
static const Tree *missing_type(const Family *family, const Tree *map, Error *error)
{
    bool is_key = map->count && isupper((unsigned char)*map->entries[0].key);
    error_set_at(error, map->place, "this %s has no type; write {type: %s, ...}", family->noun,
                 is_key ? map->entries[0].key : family->types[0]->name);
    return NULL;
}

static const Tree *read_component(MemoryPool *pool, const Family *family, const char *name,
                                  const Tree *tree, Component *out, Error *error)
{
    double number;
    if (family->number && tree->kind == TREE_SCALAR && number_parse(tree->text, &number))
        tree = tree_with(pool, wrapped(pool, family->number->options.shorthand, tree), "type",
                         tree_text(pool, family->number->name, tree->place));
    if (tree->kind == TREE_SCALAR)
        tree = wrapped(pool, "type", tree);
    if (tree->kind != TREE_MAP)
        return wrong_value(name, "a name or {type: Name, ...}", tree, error);
    const Tree *spelling = tree_get(tree, "type");
    if (!spelling && family->implied)
        spelling = tree_text(pool, family->implied->name, tree->place);
    if (!spelling || spelling->kind != TREE_SCALAR)
        return missing_type(family, tree, error);
    const ComponentType *type = find_type(pool, family, spelling, error);
    if (!type || !check_keys(tree, &type->options, &family->common, type->name, error))
        return NULL;

    void *options = pool_alloc(pool, 1, type->options.size);
    void *common = pool_alloc(pool, 1, family->common.size);
    Tree *resolved = tree_new(pool, TREE_MAP, tree->place);
    if (type != family->implied)
        tree_add(pool, resolved, "type", tree_text(pool, spelling->text, spelling->place));
    *out = (Component){type, options, common, spelling->text, tree, resolved};
    if (!read_fields(pool, &type->options, type->name, tree, options, resolved, error) ||
        !read_fields(pool, &family->common, type->name, tree, common, resolved, error))
        return NULL;
    return type == family->number ? tree_get(resolved, type->options.shorthand) : resolved;
}

static const Tree *read_items(MemoryPool *pool, const Field *item, const char *name,
                              const Tree *tree, List *out, Error *error)
{
    char *items = pool_alloc(pool, tree->count, size_of(item));
    const char **keys = pool_alloc(pool, tree->count, sizeof *keys);
    Place *places = pool_alloc(pool, tree->count, sizeof *places);
    *out = (List){items, tree->count, tree->kind == TREE_MAP ? keys : NULL, places};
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
    for (size_t i = 0; map->kind == TREE_MAP && i < map->count; i++)
        if (map->entries[i].place.line ||
            !text_equal(map->entries[i].key, short_printf("%zu", i).text))
            return false;
    return map->kind == TREE_MAP && map->count;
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
    const char *shorthand = item->record ? item->record->shorthand : NULL;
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
    return field->fallback && (collection || text_equal(field->fallback, "null"));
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
        return *(const Tree **)out = tree;
    case FIELD_RECORD:
        return record_read(pool, field->record, name, tree, out, error);
    case FIELD_COMPONENT:
        return read_component(pool, field->family, name, tree, out, error);
    case FIELD_LIST:
        return read_items(pool, field->item, name, as_list(pool, tree), out, error);
    case FIELD_MAP:
        if (tree->kind != TREE_MAP)
            return wrong_value(name, "a map of 'name: value' pairs", tree, error);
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
