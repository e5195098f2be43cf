#include "spec/tree.h"

char *place_text(MemoryPool *pool, Place place)
{
    const char *file = place.file ? place.file : "spec";
    if (!place.line)
        return pool_text(pool, file);
    return pool_printf(pool, "%s:%d:%d", file, place.line, place.column);
}

void error_set_at(Error *error, Place place, const char *format, ...)
{
    MemoryPool pool = {0};
    Text problem = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&problem, format, arguments);
    va_end(arguments);
    error_set(error, STATUS_USAGE, "%s: %s%s%s", place_text(&pool, place),
              place.within ? place.within : "", place.within ? ": " : "", text_get(&problem));
    text_free(&problem);
    pool_free(&pool);
}

Tree *tree_new(MemoryPool *pool, TreeKind kind, Place place)
{
    return pool_copy(pool, &(Tree){.kind = kind, .place = place}, sizeof(Tree));
}

Tree *tree_scalar(MemoryPool *pool, const char *text, Place place)
{
    Tree *scalar = tree_new(pool, TREE_SCALAR, place);
    scalar->text = pool_text(pool, text);
    return scalar;
}

Tree *tree_text(MemoryPool *pool, const char *text, Place place)
{
    Tree *scalar = tree_scalar(pool, text, place);
    scalar->is_text = true;
    return scalar;
}

void tree_add(MemoryPool *pool, Tree *parent, const char *key, const Tree *value)
{
    POOL_PUSH(pool, parent->entries, parent->count,
              (TreeEntry){.key = key, .place = value->place, .value = value});
}

const Tree *tree_get(const Tree *map, const char *key)
{
    for (size_t i = 0; map && map->kind == TREE_MAP && i < map->count; i++)
        if (text_equal(map->entries[i].key, key))
            return map->entries[i].value;
    return NULL;
}

bool tree_flag(const Tree *map, const char *key)
{
    const Tree *value = tree_get(map, key);
    return value && value->kind == TREE_SCALAR && text_equal(value->text, "true");
}

Place tree_place(const Tree *map, const char *key)
{
    const Tree *value = tree_get(map, key);
    return value ? value->place : map->place;
}

Tree *tree_with(MemoryPool *pool, const Tree *map, const char *key, const Tree *value)
{
    Tree *copy = tree_new(pool, TREE_MAP, map->place);
    copy->was_missing = map->was_missing;
    for (size_t i = 0; i < map->count; i++) {
        TreeEntry entry = map->entries[i];
        if (text_equal(entry.key, key))
            entry.value = value;
        if (entry.value)
            POOL_PUSH(pool, copy->entries, copy->count, entry);
    }
    if (value && !tree_get(map, key))
        tree_add(pool, copy, key, value);
    return copy;
}
