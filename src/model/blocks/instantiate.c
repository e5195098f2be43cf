/* From the items of `layers` to instances: what each item is, how often, and with which options. */
#include <ctype.h>

#include "base/text/hint.h"
#include "base/text/json.h"
#include "layers/registry.h"
#include "model/blocks/edits.h"
#include "model/blocks/instance.h"
#include "model/blocks/substitute.h"
#include "model/model.h"

enum { MAX_BLOCKS = 1000, MAX_OPTIONS = 100 };

static const Field name_item = {.kind = FIELD_TEXT};
static const Field any_item = {.kind = FIELD_TREE};

/* The keys that any item takes. */
typedef struct ItemKeys {
    const char *name;
    List from;
    bool trainable, is_present;
    long repeat;
    List first, each; /* of Tree *, by key */
} ItemKeys;

static const Field item_fields[] = {
    {FIELD(ItemKeys, name, TEXT), .fallback = "null"},
    {FIELD(ItemKeys, from, LIST), .fallback = "null", .item = &name_item},
    {FIELD(ItemKeys, trainable, BOOL), .fallback = "true"},
    {.name = "if",
     .offset = offsetof(ItemKeys, is_present),
     .kind = FIELD_BOOL,
     .fallback = "true"},
    {FIELD(ItemKeys, repeat, INT), .fallback = "null", .range = BETWEEN(0, MODEL_MAX_LAYERS)},
    {FIELD(ItemKeys, first, MAP), .fallback = "null", .item = &any_item},
    {FIELD(ItemKeys, each, MAP), .fallback = "null", .item = &any_item},
    {0},
};

static const char *const control_keys[] = {"if", "repeat", "first", "each"};

bool blocks_is_control_key(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(control_keys); i++)
        if (text_equal(key, control_keys[i]))
            return true;
    return false;
}

static bool is_item_key(const char *key)
{
    for (const Field *field = item_fields; field->name; field++)
        if (text_equal(key, field->name))
            return true;
    return text_equal(key, "type");
}

static bool check_block(void *record, const Tree *written, Error *error)
{
    const BlockSpec *block = record;
    if (block->layers->kind != TREE_LIST || !block->layers->count)
        return fail_at(error, block->layers->place, "a block's layers must be a list of some");
    if (!block->inputs.count || block->inputs.count > MAX_OPTIONS)
        return fail_at(error, tree_place(written, "inputs"), "a block has from 1 to %d inputs",
                       MAX_OPTIONS);
    if (block->options.count > MAX_OPTIONS)
        return fail_at(error, tree_place(written, "options"), "a block has at most %d options",
                       MAX_OPTIONS);
    for (size_t i = 0; i < block->options.count; i++)
        if (is_item_key(block->options.keys[i]))
            return fail_at(error, block->options.places[i],
                           "every use of a block takes '%s' already; rename the option",
                           block->options.keys[i]);
    return true;
}

static const Field block_fields[] = {
    {FIELD(BlockSpec, options, MAP), .fallback = "null", .item = &any_item,
     .help = "what a use may change, with the defaults; its layers say $name for the value"},
    {FIELD(BlockSpec, inputs, LIST), .fallback = "[input]", .item = &name_item,
     .help = "what its layers call the values that a use reads"},
    {FIELD(BlockSpec, layers, TREE), .help = "layers and other blocks; the last is its output"},
    {0},
};

const Record block_record = {
    .size = sizeof(BlockSpec), .fields = block_fields, .check = check_block};

typedef struct Instantiator {
    MemoryPool *pool;
    Error *error;
    List blocks; /* of BlockSpec, by name */
    LayerEdits edits;
    json_t *unnamed; /* how many automatic names have begun with each text */
    size_t instances, nodes;
} Instantiator;

/* What an item inherits from the use that it is inside. */
typedef struct Enclosure {
    const struct Enclosure *outer;
    const char *name;       /* in full */
    const BlockSpec *block; /* null for a repeat, and for the model */
    const Tree *trainable;  /* of the nearest use that says; may be null */
    size_t depth;
} Enclosure;

const char *instance_join_names(MemoryPool *pool, const char *outer, const char *inner)
{
    return pool_printf(pool, "%s%s%s", outer, *outer && *inner ? "." : "", inner);
}

static const ComponentType *find_layer_type(const char *name)
{
    for (const ComponentType *const *type = layer_family.types; *type; type++)
        if (text_equal((*type)->name, name))
            return *type;
    MemoryPool pool = {0};
    const ComponentType *found = NULL;
    for (const ComponentType *const *type = layer_family.types; *type; type++)
        for (const char **alias = component_aliases(&pool, *type); *alias; alias++)
            found = text_equal(*alias, name) ? *type : found;
    pool_free(&pool);
    return found;
}

/* For an item that is neither a layer nor a block. The reader of layers knows best what to say,
 * unless a block was meant. */
static bool explain_type(const Instantiator *maker, const Tree *item)
{
    const Tree *type = tree_get(item, "type");
    if (type && type->kind == TREE_SCALAR) {
        Hint hint = {.given = type->text};
        for (size_t i = 0; i < maker->blocks.count; i++)
            hint_offer(&hint, maker->blocks.keys[i]);
        if (hint_is_close(&hint)) {
            error_set_at(maker->error, type->place, "there is no layer or block '%s'", type->text);
            hint_explain(&hint, maker->error);
            return false;
        }
        hint_free(&hint);
    }
    Field field = {.name = "layers", .kind = FIELD_COMPONENT, .family = &layer_family};
    field_read(maker->pool, &field, item, &(Component){0}, maker->error);
    return false;
}

/* Fills in the target's `layer` or `block`, and `keys`, from its map. */
static bool read_item(const Instantiator *maker, EditTarget *target, ItemKeys *keys)
{
    static const Record record = {.size = sizeof(ItemKeys), .fields = item_fields};
    const Tree *type = tree_get(target->map, "type");
    if (!type || type->kind != TREE_SCALAR)
        return explain_type(maker, target->map);
    long block = maker->blocks.count ? list_find(&maker->blocks, type->text) : -1;
    target->block = block < 0 ? NULL : &LIST_AT(maker->blocks, BlockSpec, block);
    target->layer = block < 0 ? find_layer_type(type->text) : NULL;
    if (!target->block && !target->layer)
        return explain_type(maker, target->map);

    Tree *given = tree_new(maker->pool, TREE_MAP, target->map->place);
    for (const Field *field = item_fields; field->name; field++)
        if (tree_get(target->map, field->name))
            tree_add(maker->pool, given, field->name, tree_get(target->map, field->name));
    *keys = (ItemKeys){0};
    return record_read(maker->pool, &record, type->text, given, keys, maker->error) != NULL;
}

static const char *snake_case(MemoryPool *pool, const char *name)
{
    Text text = {0};
    for (const char *at = name; *at; at++) {
        if (at > name && isupper((unsigned char)*at) && islower((unsigned char)at[-1]))
            text_add(&text, "_");
        text_printf(&text, "%c", tolower((unsigned char)*at));
    }
    return text_finish(&text, pool);
}

/* Keras's names, counted anew in each use: dense, dense_1. */
static const char *automatic_name(const Instantiator *maker, const Enclosure *enclosure,
                                  const EditTarget *target)
{
    const char *stem = target->layer ? ((const LayerType *)target->layer)->prefix
                                     : snake_case(maker->pool, tree_get(target->map, "type")->text);
    const char *key = instance_join_names(maker->pool, enclosure->name, stem);
    json_int_t before = json_integer_value(json_object_get(maker->unnamed, key));
    json_object_set_new_nocheck(maker->unnamed, key, json_integer(before + 1));
    return before ? pool_printf(maker->pool, "%s_%lld", stem, before) : stem;
}

static bool make_instance(Instantiator *maker, const Enclosure *enclosure, const Tree *item,
                          Instance *instance);

static bool make_children(Instantiator *maker, const Enclosure *enclosure, const Tree *items,
                          Instance *parent)
{
    parent->child_count = items->count;
    parent->children = pool_alloc(maker->pool, items->count, sizeof *parent->children);
    for (size_t i = 0; i < items->count; i++)
        if (!make_instance(maker, enclosure, items->entries[i].value, &parent->children[i]))
            return false;
    return true;
}

static bool count_repeats(const ItemKeys *keys, size_t *count, Error *error)
{
    bool is_known = keys->repeat != FIELD_NO_INT;
    *count = is_known ? (size_t)keys->repeat : 0;
    for (size_t i = 0; i < keys->each.count; i++) {
        const Tree *values = LIST_AT(keys->each, Tree *, i);
        if (values->kind != TREE_LIST)
            return fail_at(error, values->place, "each.%s must list a value for each repeat",
                           keys->each.keys[i]);
        if (is_known && values->count != *count)
            return fail_at(error, values->place, "each.%s has %zu values for %zu repeats",
                           keys->each.keys[i], values->count, *count);
        *count = values->count;
        is_known = true;
    }
    return true;
}

/* The item as it is for one of its repeats. */
static const Tree *repeated_item(MemoryPool *pool, const Tree *map, const ItemKeys *keys,
                                 size_t index)
{
    map =
        tree_with(pool, map, "name", tree_text(pool, short_printf("%zu", index).text, map->place));
    for (size_t i = 0; i < keys->each.count; i++)
        map = tree_with(pool, map, keys->each.keys[i],
                        LIST_AT(keys->each, Tree *, i)->entries[index].value);
    for (size_t i = 0; index == 0 && i < keys->first.count; i++)
        map = tree_with(pool, map, keys->first.keys[i], LIST_AT(keys->first, Tree *, i));
    return map;
}

static const Tree *without_control_keys(MemoryPool *pool, const Tree *map)
{
    for (size_t i = 0; i < COUNT_OF(control_keys); i++)
        if (tree_get(map, control_keys[i]))
            map = tree_with(pool, map, control_keys[i], NULL);
    return map;
}

static bool make_repeats(Instantiator *maker, const Enclosure *inside, const Tree *map,
                         const ItemKeys *keys, Instance *instance)
{
    instance->kind = INSTANCE_REPEAT;
    if (!count_repeats(keys, &instance->child_count, maker->error))
        return false;
    instance->children = pool_alloc(maker->pool, instance->child_count, sizeof(Instance));
    map = tree_with(maker->pool, without_control_keys(maker->pool, map), "from", NULL);
    for (size_t i = 0; i < instance->child_count; i++) {
        const Tree *item = repeated_item(maker->pool, map, keys, i);
        if (!make_instance(maker, inside, item, &instance->children[i]))
            return false;
    }
    return true;
}

static bool check_options(const Instance *use, const BlockSpec *block, const Tree *map,
                          Error *error)
{
    for (size_t i = 0; i < map->count; i++) {
        const TreeEntry *entry = &map->entries[i];
        if (is_item_key(entry->key) || list_find(&block->options, entry->key) >= 0)
            continue;
        Hint hint = {.given = entry->key};
        for (size_t j = 0; j < block->options.count; j++)
            hint_offer(&hint, block->options.keys[j]);
        for (const Field *field = item_fields; field->name; field++)
            hint_offer(&hint, field->name);
        error_set_at(error, entry->place, "the block %s has no option '%s'", use->type, entry->key);
        hint_explain(&hint, error);
        return false;
    }
    return true;
}

static bool check_recursion(const Instance *use, const Enclosure *inside, Error *error)
{
    for (const Enclosure *outer = inside->outer; outer; outer = outer->outer)
        if (outer->block == inside->block)
            return fail_at(error, use->place, "the block %s uses itself; write 'repeat' instead",
                           use->type);
    return true;
}

static bool make_use(Instantiator *maker, const Enclosure *inside, const Tree *map, Instance *use)
{
    MemoryPool *pool = maker->pool;
    const BlockSpec *block = inside->block;
    use->kind = INSTANCE_BLOCK;
    use->inputs = block->inputs;
    if (!check_recursion(use, inside, maker->error) ||
        !check_options(use, block, map, maker->error))
        return false;

    Tree *options = tree_new(pool, TREE_MAP, use->place);
    const char *outer = use->place.within;
    Substitution substitution = {
        .pool = pool,
        .options = options,
        .within = pool_printf(pool, "in the %.100s at %.200s%s%.400s", use->type,
                              place_text(pool, use->place), outer ? ", " : "", outer ? outer : ""),
        .nodes = &maker->nodes,
        .error = maker->error,
    };
    for (size_t i = 0; i < block->options.count; i++) {
        const Tree *value = tree_get(map, block->options.keys[i]);
        if (!value) /* a default may name the options before it */
            value = substitute(&substitution, LIST_AT(block->options, Tree *, i));
        if (!value)
            return false;
        tree_add(pool, options, block->options.keys[i], value);
    }
    const Tree *items = substitute(&substitution, block->layers);
    return items && make_children(maker, inside, items, use);
}

static bool make_layer(const Instantiator *maker, const Enclosure *inside, const EditTarget *target,
                       Instance *instance)
{
    instance->kind = INSTANCE_LAYER;
    instance->layer = without_control_keys(maker->pool, target->map);
    if (inside->trainable && !text_equal(target->layer->name, LAYER_SHARED))
        instance->layer = tree_with(maker->pool, instance->layer, "trainable", inside->trainable);
    return true;
}

static bool check_size(Instantiator *maker, const Enclosure *enclosure, const Tree *item)
{
    if (enclosure->depth > TREE_MAX_DEPTH)
        return fail_at(maker->error, item->place,
                       "blocks and repeats are nested deeper than the limit of %d levels",
                       TREE_MAX_DEPTH);
    if (++maker->instances > MAX_INSTANCES)
        return fail_at(maker->error, item->place,
                       "with its blocks expanded, the model is far past the limit of %d layers",
                       MODEL_MAX_LAYERS);
    size_t most = MAX_OPTIONS + COUNT_OF(item_fields);
    size_t keys = item->kind == TREE_MAP ? item->count : 0;
    for (size_t i = 0; i < COUNT_OF(control_keys); i++) {
        const Tree *value = tree_get(item, control_keys[i]);
        keys = size_max(keys, value ? value->count : 0);
    }
    if (keys > most)
        return fail_at(maker->error, item->place, "nothing takes %zu keys; remove some", keys);
    return true;
}

static bool make_instance(Instantiator *maker, const Enclosure *enclosure, const Tree *item,
                          Instance *instance)
{
    MemoryPool *pool = maker->pool;
    if (!check_size(maker, enclosure, item))
        return false;
    EditTarget target = {.map = item};
    if (item->kind == TREE_SCALAR)
        target.map = tree_with(pool, tree_new(pool, TREE_MAP, item->place), "type", item);
    ItemKeys keys = {0};
    if (!read_item(maker, &target, &keys))
        return false;
    const char *name = keys.name ? keys.name : automatic_name(maker, enclosure, &target);
    target.name = instance_join_names(pool, enclosure->name, name);
    if (strlen(target.name) > MODEL_MAX_NAME_BYTES || (!*name && !target.block))
        return fail_at(maker->error, item->place, "a name has from 1 to %d bytes",
                       MODEL_MAX_NAME_BYTES);
    if (*name && maker->edits.count) {
        target.map = edits_apply(&maker->edits, target, maker->error);
        if (!target.map || !read_item(maker, &target, &keys))
            return false;
    }

    *instance = (Instance){
        .kind = INSTANCE_ABSENT,
        .name = keys.name ? keys.name : name,
        .type = tree_get(target.map, "type")->text,
        .place = item->place,
        .from = keys.from,
    };
    const Tree *trainable = tree_get(target.map, "trainable");
    Enclosure inside = {
        .outer = enclosure,
        .name = instance_join_names(pool, enclosure->name, instance->name),
        .trainable = trainable ? trainable : enclosure->trainable,
        .depth = enclosure->depth + 1,
    };
    if (!keys.is_present)
        return true;
    if (keys.repeat != FIELD_NO_INT || keys.each.count)
        return make_repeats(maker, &inside, target.map, &keys, instance);
    if (keys.first.count)
        return fail_at(maker->error, tree_place(target.map, "first"),
                       "'first' is for the first of several; add 'repeat'");
    inside.block = target.block;
    return target.block ? make_use(maker, &inside, target.map, instance)
                        : make_layer(maker, &inside, &target, instance);
}

static bool read_blocks(Instantiator *maker, const Tree *blocks)
{
    static const Field item = {.kind = FIELD_RECORD, .record = &block_record};
    static const Field field = {
        .name = "blocks", .kind = FIELD_MAP, .fallback = "null", .item = &item};
    if (!blocks)
        return true;
    if (blocks->count > MAX_BLOCKS)
        return fail_at(maker->error, blocks->place, "a model has at most %d blocks", MAX_BLOCKS);
    for (size_t i = 0; blocks->kind == TREE_MAP && i < blocks->count; i++)
        if (find_layer_type(blocks->entries[i].key))
            return fail_at(maker->error, blocks->entries[i].place,
                           "%s is a layer already; rename the block", blocks->entries[i].key);
    return field_read(maker->pool, &field, blocks, &maker->blocks, maker->error) != NULL;
}

bool instantiate(MemoryPool *pool, const Tree *model, Instance *root, Error *error)
{
    static const Field layers_field = {.name = "layers", .kind = FIELD_LIST, .item = &any_item};
    Instantiator maker = {.pool = pool, .error = error};
    if (!read_blocks(&maker, tree_get(model, "blocks")))
        return false;
    if (!edits_read(pool, tree_get(model, "set"), &maker.edits, error))
        return false;
    const Tree *items =
        field_read(pool, &layers_field, tree_get(model, "layers"), &(List){0}, error);
    *root = (Instance){.kind = INSTANCE_BLOCK, .name = "", .place = items->place};
    maker.unnamed = json_object();
    bool ok = make_children(&maker, &(Enclosure){.name = ""}, items, root);
    json_decref(maker.unnamed);
    return ok && edits_check_applied(&maker.edits, error);
}
