#include "features/class_set.h"

#include "base/text/float_text.h"
#include "base/text/unicode.h"
#include "formats/text/cell.h"
#include "spec/field.h"

#define EXACT_LIMIT 0x1p53 /* larger whole numbers may differ though their doubles do not */

Label label_of_name(const char *name)
{
    return (Label){.text = name, .number = cell_to_number(bytes_of_text(name))};
}

const char *class_set_key(const ClassSet *set, MemoryPool *pool, Label label)
{
    if (set->by_value && fabs(label.number) < EXACT_LIMIT)
        return pool_text(pool, format_number(label.number).text);
    return unicode_compose(pool, label.text);
}

static bool read_switch(const Tree *option, bool *is_on, Error *error)
{
    static const Field field = {.name = "classes", .kind = FIELD_BOOL};
    MemoryPool pool = {0};
    bool ok = field_read(&pool, &field, option, is_on, error) != NULL;
    pool_free(&pool);
    return ok;
}

static bool check_name(const Tree *name, Error *error)
{
    if (name->kind != TREE_SCALAR)
        return fail_at(error, name->place, "the name of a class must be text; put it in quotes");
    return true;
}

static bool check_names(const Tree *list, Error *error)
{
    for (size_t i = 0; i < list->count; i++)
        if (!check_name(list->entries[i].value, error))
            return false;
    return true;
}

static bool check_distinct(const Tree *list, Error *error)
{
    MemoryPool pool = {0};
    ClassSet set = {0};
    class_set_apply(&pool, &set, list);
    bool ok = true;
    for (size_t i = 0; ok && i < set.count; i++) {
        const char *key = class_set_key(&set, &pool, label_of_name(set.names[i]));
        if (name_table_find(&set.name_keys, key) != i)
            ok = fail_at(error, list->entries[i].place, "the class '%s' is listed twice",
                         set.names[i]);
    }
    pool_free(&pool);
    return ok;
}

bool class_option_check(const Tree *option, Error *error)
{
    if (option->kind == TREE_SCALAR) {
        bool is_on;
        if (read_switch(option, &is_on, error))
            return true;
        return fail_at(error, option->place,
                       "classes must be true, a list of names, or a map from spellings to names");
    }
    if (option->kind == TREE_LIST)
        return check_names(option, error) && check_distinct(option, error);
    for (size_t i = 0; i < option->count; i++) {
        const Tree *value = option->entries[i].value;
        bool ok = value->kind == TREE_LIST ? check_names(value, error) : check_name(value, error);
        if (!ok)
            return false;
    }
    return true;
}

bool class_option_is_on(const Tree *option)
{
    if (!option || option->kind != TREE_SCALAR)
        return option && option->count;
    bool is_on = false;
    Error ignored;
    read_switch(option, &is_on, &ignored);
    return is_on;
}

static void add_spelling(MemoryPool *pool, ClassSet *set, const char *text, const char *name)
{
    ClassSpelling spelling = {.text = pool_text(pool, text), .name = pool_text(pool, name)};
    POOL_PUSH(pool, set->spellings, set->spelling_count, spelling);
}

static void take_spellings(MemoryPool *pool, ClassSet *set, const Tree *map)
{
    ClassSet before = *set;
    set->spellings = NULL;
    set->spelling_count = 0;
    for (size_t i = 0; i < map->count; i++) {
        const TreeEntry *entry = &map->entries[i];
        if (entry->value->kind == TREE_SCALAR)
            add_spelling(pool, set, entry->key, entry->value->text);
        for (size_t j = 0; j < entry->value->count; j++)
            add_spelling(pool, set, entry->value->entries[j].value->text, entry->key);
    }
    for (size_t i = 0; i < before.spelling_count; i++)
        add_spelling(pool, set, before.spellings[i].text, before.spellings[i].name);
}

static void take_names(MemoryPool *pool, ClassSet *set, const Tree *list)
{
    set->names = NULL;
    set->count = 0;
    for (size_t i = 0; i < list->count; i++)
        POOL_PUSH(pool, set->names, set->count, pool_text(pool, list->entries[i].value->text));
}

void class_set_apply(MemoryPool *pool, ClassSet *set, const Tree *option)
{
    set->by_value = true;
    if (option->kind == TREE_LIST)
        take_names(pool, set, option);
    if (option->kind == TREE_MAP)
        take_spellings(pool, set, option);
    class_set_index(pool, set);
}

void class_set_index(MemoryPool *pool, ClassSet *set)
{
    set->exact_names = set->name_keys = set->spelling_keys = (NameTable){0};
    for (size_t i = 0; i < set->count; i++) {
        const char *key = class_set_key(set, pool, label_of_name(set->names[i]));
        name_table_add(pool, &set->exact_names, set->names[i], i);
        name_table_add(pool, &set->name_keys, key, i);
    }
    for (size_t i = 0; i < set->spelling_count; i++) {
        const char *key = class_set_key(set, pool, label_of_name(set->spellings[i].text));
        name_table_add(pool, &set->spelling_keys, key, i);
    }
}

Label class_set_respell(const ClassSet *set, MemoryPool *scratch, Label label)
{
    if (!set->spelling_count)
        return label;
    size_t found = name_table_find(&set->spelling_keys, class_set_key(set, scratch, label));
    return found == NAME_ABSENT ? label : label_of_name(set->spellings[found].name);
}

/* The exact name comes first, because an older checkpoint may have two classes with one key. */
size_t class_set_find(const ClassSet *set, MemoryPool *scratch, Label label)
{
    size_t found = name_table_find(&set->exact_names, label.text);
    if (found != NAME_ABSENT || !set->count)
        return found;
    return name_table_find(&set->name_keys, class_set_key(set, scratch, label));
}
