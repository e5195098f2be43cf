/* --set KEY=VALUE. The path to the key is copied and the rest of the tree shared. */
#include "spec/tree.h"

#include <stdlib.h>

typedef struct Override {
    MemoryPool *pool;
    const char *path;
    const Tree *value;
    Error *error;
} Override;

static const Tree *set_below(const Override *override, const Tree *tree, const char *rest);

static bool is_index(const char *key)
{
    return strspn(key, "0123456789") == strlen(key);
}

/* An index equal to the list's length appends. */
static const Tree *set_item(const Override *override, const Tree *list, const char *key,
                            const char *rest)
{
    size_t index = strtoul(key, NULL, 10);
    if (!is_index(key) || index > list->count || (index == list->count && rest)) {
        error_set_at(override->error, override->value->place,
                     "'%s' is no position in a list of %zu; lists count from 0", key, list->count);
        return NULL;
    }
    Tree *copy = tree_new(override->pool, TREE_LIST, list->place);
    for (size_t i = 0; i < list->count; i++)
        POOL_PUSH(override->pool, copy->entries, copy->count, list->entries[i]);
    if (index == list->count)
        tree_add(override->pool, copy, NULL, override->value);
    copy->entries[index].value = set_below(override, copy->entries[index].value, rest);
    return copy->entries[index].value ? copy : NULL;
}

/* What `tree` stands for, in a form that can be indexed by `key`. */
static const Tree *as_container(const Override *override, const Tree *tree, const char *key,
                                const char *rest)
{
    if (!tree || tree->kind == TREE_NULL) {
        Tree *parent = tree_new(override->pool, TREE_MAP, override->value->place);
        parent->was_missing = true;
        return parent;
    }
    bool enters_first =
        text_equal(key, "0") && rest && tree->kind != TREE_LIST && !tree_get(tree, "0");
    bool adds_second = text_equal(key, "1") && tree->kind == TREE_SCALAR;
    bool list_of_one = enters_first || adds_second;
    if (!list_of_one && tree->kind != TREE_SCALAR)
        return tree;

    /* One value stands for a list of one, and a bare Name for {type: Name}. */
    Tree *inside = pool_copy(override->pool, tree, sizeof *tree);
    inside->was_bare = !list_of_one;
    Tree *wrapper =
        tree_new(override->pool, list_of_one ? TREE_LIST : TREE_MAP, override->value->place);
    tree_add(override->pool, wrapper, list_of_one ? NULL : "type", inside);
    return wrapper;
}

/* A copy of `tree` with the value at `rest`, the part of the path that is left; null at its end. */
static const Tree *set_below(const Override *override, const Tree *tree, const char *rest)
{
    if (!rest)
        return override->value;
    size_t length = strcspn(rest, ".");
    const char *key = pool_printf(override->pool, "%.*s", (int)length, rest);
    rest = rest[length] ? rest + length + 1 : NULL;
    if (!length) {
        error_set_at(override->error, override->value->place,
                     "'%s' has an empty key; write a path such as optimizer.learning_rate",
                     override->path);
        return NULL;
    }
    tree = as_container(override, tree, key, rest);
    if (tree->kind == TREE_LIST)
        return set_item(override, tree, key, rest);
    const Tree *child = set_below(override, tree_get(tree, key), rest);
    return child ? tree_with(override->pool, tree, key, child) : NULL;
}

/* Names are known only once blocks are expanded, so a change by name waits in model.set, after any
 * earlier ones. Null if `path` names no layer. */
static const Tree *set_by_name(MemoryPool *pool, const Tree *root, const char *path,
                               const Tree *value)
{
    static const char prefix[] = "model.layers.";
    const Tree *model = tree_get(root, "model"), *layers = tree_get(model, "layers");
    if (!text_starts_with(path, prefix) || !layers || layers->kind != TREE_LIST)
        return NULL;
    path = pool_text(pool, path + strlen(prefix));
    if (strspn(path, "0123456789") == strcspn(path, "."))
        return NULL;
    const Tree *set = tree_get(model, "set");
    if (!set || set->kind == TREE_NULL)
        set = tree_new(pool, TREE_MAP, value->place);
    if (set->kind == TREE_MAP)
        set = tree_with(pool, tree_with(pool, set, path, NULL), path, value);
    return tree_with(pool, root, "model", tree_with(pool, model, "set", set));
}

const Tree *tree_set(MemoryPool *pool, const Tree *root, const char *path, const Tree *value,
                     Error *error)
{
    size_t depth = 1;
    for (const char *at = path; *at; at++)
        depth += *at == '.';
    if (depth > TREE_MAX_DEPTH) {
        error_set_at(error, value->place, "nested deeper than the limit of %d levels",
                     TREE_MAX_DEPTH);
        return NULL;
    }
    const Tree *changed = set_by_name(pool, root, path, value);
    if (changed)
        return changed;
    Override override = {.pool = pool, .path = path, .value = value, .error = error};
    return set_below(&override, root, path);
}

/* Lines and columns within an option's value would only confuse. */
static void forget_lines(const Tree *fresh)
{
    ((Tree *)fresh)->place.line = 0;
    for (size_t i = 0; i < fresh->count; i++) {
        fresh->entries[i].place.line = 0;
        forget_lines(fresh->entries[i].value);
    }
}

const Tree *tree_assign(MemoryPool *pool, const Tree *root, const char *assignment, Error *error)
{
    const char *equals = strchr(assignment, '=');
    if (!equals) {
        error_set(error, STATUS_USAGE, "--set %s: expected KEY=VALUE, as in fit.batch_size=64",
                  assignment);
        return NULL;
    }
    const char *path = pool_printf(pool, "%.*s", (int)(equals - assignment), assignment);
    const Tree *value = tree_parse(pool, (Bytes){equals + 1, strlen(equals + 1)},
                                   pool_printf(pool, "--set %.200s", path), error);
    if (!value)
        return NULL;
    forget_lines(value);
    return tree_set(pool, root, path, value, error);
}
