#include "runs/settings.h"

static bool is_leaf(const Tree *tree)
{
    for (size_t i = 0; i < tree->count; i++) {
        TreeKind kind = tree->entries[i].value->kind;
        if (tree->kind == TREE_MAP || kind == TREE_MAP || kind == TREE_LIST)
            return false;
    }
    return true;
}

static void flatten(MemoryPool *pool, const Tree *tree, const char *prefix, Settings *settings)
{
    for (size_t i = 0; i < tree->count; i++) {
        const TreeEntry *entry = &tree->entries[i];
        const char *path = entry->key ? pool_printf(pool, "%s%s", prefix, entry->key)
                                      : pool_printf(pool, "%s%zu", prefix, i);
        if (is_leaf(entry->value))
            POOL_PUSH(pool, settings->items, settings->count,
                      (Setting){.path = path,
                                .value = entry->value,
                                .text = tree_spell(pool, entry->value)});
        else
            flatten(pool, entry->value, pool_printf(pool, "%s.", path), settings);
    }
}

Settings settings_flatten(MemoryPool *pool, const Tree *spec)
{
    Settings settings = {0};
    if (spec)
        flatten(pool, spec, "", &settings);
    return settings;
}
