#include "spec/tree_json.h"

#include "base/text/float_text.h"

static json_t *scalar_to_json(const Tree *scalar)
{
    json_t *value = scalar->is_text ? NULL : json_loads(scalar->text, JSON_DECODE_ANY, NULL);
    if (json_is_number(value) || json_is_boolean(value))
        return value;
    json_decref(value);
    return json_text(scalar->text);
}

json_t *tree_to_json(const Tree *tree)
{
    if (!tree || tree->kind == TREE_NULL)
        return json_null();
    if (tree->kind == TREE_SCALAR)
        return scalar_to_json(tree);
    json_t *json = tree->kind == TREE_MAP ? json_object() : json_array();
    for (size_t i = 0; i < tree->count; i++) {
        const TreeEntry *entry = &tree->entries[i];
        if (tree->kind == TREE_MAP)
            json_object_set_new(json, entry->key, tree_to_json(entry->value));
        else
            json_array_append_new(json, tree_to_json(entry->value));
    }
    return json;
}

static const Tree *map_from_json(MemoryPool *pool, const json_t *object, Place place)
{
    Tree *map = tree_new(pool, TREE_MAP, place);
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value)
        tree_add(pool, map, pool_text(pool, key), tree_from_json(pool, value, place));
    return map;
}

static const Tree *list_from_json(MemoryPool *pool, const json_t *array, Place place)
{
    Tree *list = tree_new(pool, TREE_LIST, place);
    for (size_t i = 0; i < json_array_size(array); i++)
        tree_add(pool, list, NULL, tree_from_json(pool, json_array_get(array, i), place));
    return list;
}

const Tree *tree_from_json(MemoryPool *pool, const json_t *json, Place place)
{
    if (json_is_object(json))
        return map_from_json(pool, json, place);
    if (json_is_array(json))
        return list_from_json(pool, json, place);
    if (json_is_string(json))
        return tree_text(pool, json_string_value(json), place);
    if (json_is_number(json))
        return tree_scalar(pool, format_number(json_number_value(json)).text, place);
    if (json_is_boolean(json))
        return tree_scalar(pool, json_is_true(json) ? "true" : "false", place);
    return tree_new(pool, TREE_NULL, place);
}
