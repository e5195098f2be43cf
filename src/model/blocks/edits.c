#include "model/blocks/edits.h"

#include <fnmatch.h>

#include "base/text/hint.h"
#include "layers/registry.h"
#include "model/model.h"

enum { MAX_EDITS = 256, MAX_PATH_BYTES = 300 };

typedef enum PatternMatch { MATCH_NONE, MATCH_ANCESTOR, MATCH_ITSELF } PatternMatch;

bool edits_read(MemoryPool *pool, const Tree *set, LayerEdits *edits, Error *error)
{
    *edits = (LayerEdits){.pool = pool};
    if (!set || set->kind == TREE_NULL)
        return true;
    if (set->kind != TREE_MAP || set->count > MAX_EDITS)
        return fail_at(error, set->place,
                       "set must map up to %d paths to values, as in {layer4.trainable: true}",
                       MAX_EDITS);
    for (size_t i = 0; i < set->count; i++) {
        const TreeEntry *entry = &set->entries[i];
        if (strlen(entry->key) > MAX_PATH_BYTES)
            return fail_at(error, entry->place, "a path has at most %d bytes", MAX_PATH_BYTES);
        POOL_PUSH(pool, edits->items, edits->count,
                  (LayerEdit){.path = entry->key, .place = entry->place, .value = entry->value});
    }
    return true;
}

/* The pattern is the first `length` bytes of `path`. */
static PatternMatch match_name(const char *path, size_t length, const char *name)
{
    char pattern[MAX_PATH_BYTES + sizeof ".*"];
    memcpy(pattern, path, length);
    pattern[length] = '\0';
    if (text_equal(pattern, name) || fnmatch(pattern, name, 0) == 0)
        return MATCH_ITSELF;
    memcpy(pattern + length, ".*", sizeof ".*");
    return fnmatch(pattern, name, 0) == 0 ? MATCH_ANCESTOR : MATCH_NONE;
}

static bool starts_with_key(const char *path, const char *key)
{
    size_t length = strcspn(path, ".");
    return strlen(key) == length && strncmp(path, key, length) == 0;
}

/* A plain value has no keys. That tells the option `activation` from a layer of the same name. */
static bool record_takes(const Record *record, const char *path)
{
    for (const Field *field = record->fields; field && field->name; field++)
        if (starts_with_key(path, field->name))
            return !strchr(path, '.') || field->kind > FIELD_CHOICE;
    return false;
}

static bool block_takes(const EditTarget *target, const char *path)
{
    const List *options = &target->block->options;
    for (size_t i = 0; i < options->count; i++) {
        if (!starts_with_key(path, options->keys[i]))
            continue;
        const Tree *given = tree_get(target->map, options->keys[i]);
        const Tree *value = given ? given : LIST_AT(*options, Tree *, i);
        return !strchr(path, '.') || value->kind != TREE_SCALAR;
    }
    return false;
}

static bool target_takes(const EditTarget *target, PatternMatch match, const char *path)
{
    static const char *const own_keys[] = {"type", "name", "from", "if", "repeat", "first", "each"};
    for (size_t i = 0; i < COUNT_OF(own_keys); i++)
        if (starts_with_key(path, own_keys[i]))
            return match == MATCH_ITSELF;
    if (text_equal(path, "trainable"))
        return !target->layer || !text_equal(target->layer->name, LAYER_SHARED);
    if (target->block)
        return block_takes(target, path);
    return target->layer && record_takes(&target->layer->options, path);
}

/* The end of the edit's path that is a key of the target, or null if it is not meant. */
static const char *find_key(LayerEdit *edit, const EditTarget *target)
{
    for (const char *dot = strchr(edit->path, '.'); dot; dot = strchr(dot + 1, '.')) {
        PatternMatch match = match_name(edit->path, (size_t)(dot - edit->path), target->name);
        if (match == MATCH_NONE)
            continue;
        if (target_takes(target, match, dot + 1))
            return dot + 1;
        edit->found_name |= !strchr(dot + 1, '.');
    }
    return NULL;
}

/* What an edit within a block's option, such as regularizer.l2, starts from. */
static const Tree *with_default(MemoryPool *pool, const EditTarget *target, const char *path)
{
    const List *options = target->block ? &target->block->options : &(List){0};
    for (size_t i = 0; i < options->count; i++)
        if (starts_with_key(path, options->keys[i]) && !tree_get(target->map, options->keys[i]))
            return tree_with(pool, target->map, options->keys[i], LIST_AT(*options, Tree *, i));
    return target->map;
}

/* Whether the target hands the key's value to what is inside it in its own way, as with
 * `$filters * 4`. Otherwise the edit goes on down: `trainable` does in Keras, and a value in `each`
 * would hide it. */
static bool passes_on(const EditTarget *target, const char *key)
{
    const Tree *each = tree_get(target->map, "each");
    for (size_t i = 0; each && each->kind == TREE_MAP && i < each->count; i++)
        if (starts_with_key(key, each->entries[i].key))
            return false;
    if (text_equal(key, "trainable"))
        return false;
    return target->block || each || tree_get(target->map, "repeat") || text_equal(key, "repeat");
}

const Tree *edits_apply(LayerEdits *edits, EditTarget target, Error *error)
{
    POOL_PUSH(edits->pool, edits->names, edits->name_count, target.name);
    for (size_t i = 0; target.map && i < edits->count; i++) {
        LayerEdit *edit = &edits->items[i];
        if (edit->taken_by && model_name_is_within(target.name, edit->taken_by))
            continue;
        const char *key = find_key(edit, &target);
        if (!key)
            continue;
        edit->was_applied = true;
        if (passes_on(&target, key))
            edit->taken_by = target.name;
        const Tree *map = with_default(edits->pool, &target, key);
        target.map = tree_set(edits->pool, map, key, edit->value, error);
    }
    return target.map;
}

static bool explain_unapplied(const LayerEdits *edits, const LayerEdit *edit, Error *error)
{
    const char *dot = strrchr(edit->path, '.');
    if (!dot)
        return fail_at(error, edit->place,
                       "'%s' is no position in the list of layers; a name needs a key after it, as "
                       "in %s.trainable",
                       edit->path, edit->path);
    const char *pattern = pool_printf(edits->pool, "%.*s", (int)(dot - edit->path), edit->path);
    if (edit->found_name)
        return fail_at(error, edit->place,
                       "nothing that '%s' matches has a key '%s'; cnet help LAYER lists the keys",
                       pattern, dot + 1);
    Hint hint = {.given = pattern};
    for (size_t i = 0; i < edits->name_count; i++)
        hint_offer(&hint, edits->names[i]);
    error_set_at(error, edit->place, "no layer matches '%s'", pattern);
    hint_explain(&hint, error);
    return false;
}

bool edits_check_applied(const LayerEdits *edits, Error *error)
{
    for (size_t i = 0; i < edits->count; i++)
        if (!edits->items[i].was_applied)
            return explain_unapplied(edits, &edits->items[i], error);
    return true;
}
