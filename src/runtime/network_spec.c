#include "runtime/network_spec.h"

static const Field fields[] = {
    NETWORK_NAME_FIELD(NetworkSpec),
    NETWORK_MODEL_FIELD(NetworkSpec),
    NETWORK_OBJECTIVE_FIELDS(NetworkSpec),
    NETWORK_BATCH_SIZE_FIELD(NetworkSpec),
    {0},
};

static const Record record = {.size = sizeof(NetworkSpec), .fields = fields};

static bool is_in_fit(const Field *field)
{
    return text_equal(field->name, "batch_size");
}

static const Tree *value_of(const Tree *tree, const Field *field)
{
    return tree_get(is_in_fit(field) ? tree_get(tree, "fit") : tree, field->name);
}

bool network_spec_read(MemoryPool *pool, const Tree *tree, NetworkSpec *spec, Error *error)
{
    Tree *parts = tree_new(pool, TREE_MAP, tree->place);
    for (const Field *field = fields; field->name; field++) {
        const Tree *value = value_of(tree, field);
        if (value)
            tree_add(pool, parts, field->name, value);
    }
    *spec = (NetworkSpec){0};
    return record_read(pool, &record, "the spec", parts, spec, error) != NULL;
}

const Tree *network_spec_sources(const Tree *tree)
{
    return tree_get(tree_get(tree_get(tree, "data"), "train"), "x");
}

static const Tree *map_of(MemoryPool *pool, const char *key, const Tree *value)
{
    Tree *map = tree_new(pool, TREE_MAP, value->place);
    tree_add(pool, map, key, value);
    return map;
}

const Tree *network_spec_excerpt(MemoryPool *pool, const Tree *tree)
{
    Tree *excerpt = tree_new(pool, TREE_MAP, tree->place);
    for (const Field *field = fields; field->name; field++) {
        const Tree *value = value_of(tree, field);
        if (value && is_in_fit(field))
            tree_add(pool, excerpt, "fit", map_of(pool, field->name, value));
        else if (value)
            tree_add(pool, excerpt, field->name, value);
    }
    const Tree *sources = network_spec_sources(tree);
    if (sources)
        tree_add(pool, excerpt, "data", map_of(pool, "train", map_of(pool, "x", sources)));
    return excerpt;
}

const char *network_default_name(MemoryPool *pool, const char *path)
{
    const char *name = path_name(path);
    const char *dot = strrchr(name, '.');
    size_t length = dot && dot != name ? (size_t)(dot - name) : strlen(name);
    return pool_printf(pool, "%.*s", (int)length, name);
}
