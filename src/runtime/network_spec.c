#include "runtime/network_spec.h"

static const Field fields[] = {
    NETWORK_NAME_FIELD(NetworkSpec),
    NETWORK_MODEL_FIELD(NetworkSpec),
    NETWORK_OBJECTIVE_FIELDS(NetworkSpec),
    NETWORK_BATCH_SIZE_FIELD(NetworkSpec),
    {0},
};

static const Record record = {.size = sizeof(NetworkSpec), .fields = fields};

bool network_spec_read(MemoryPool *pool, const Tree *tree, NetworkSpec *spec, Error *error)
{
    Tree *parts = tree_new(pool, TREE_MAP, tree->place);
    for (const Field *field = fields; field->name; field++) {
        const Tree *section = text_equal(field->name, "batch_size") ? tree_get(tree, "fit") : tree;
        const Tree *value = tree_get(section, field->name);
        if (value)
            tree_add(pool, parts, field->name, value);
    }
    *spec = (NetworkSpec){0};
    return record_read(pool, &record, "the spec", parts, spec, error) != NULL;
}

const char *network_default_name(MemoryPool *pool, const char *path)
{
    const char *name = path_name(path);
    const char *dot = strrchr(name, '.');
    size_t length = dot && dot != name ? (size_t)(dot - name) : strlen(name);
    return pool_printf(pool, "%.*s", (int)length, name);
}
