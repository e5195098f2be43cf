/* From instances to one list of plain layers, each with its full name and those of its inputs. */
#include "base/text/hint.h"
#include "base/text/json.h"
#include "layers/registry.h"
#include "model/blocks/instance.h"
#include "model/model.h"

/* Names are scalars here, for the sake of their places, and several of them a list. */

typedef struct NamedInstance {
    const char *name;
    Place place;
    const Tree *output;        /* the name that it stands for; null if it is a layer's */
    const Instance *original;  /* what a Shared of this name calls again, */
    const char *original_name; /* and what that was first called */
} NamedInstance;

typedef struct FlatLayer {
    const Tree *map; /* with its name */
    const Tree *from;
} FlatLayer;

typedef struct Flattener {
    MemoryPool *pool;
    Error *error;
    const Tree *model_inputs; /* may be null */
    NamedInstance *named;     /* those that are finished */
    size_t named_count;
    json_t *positions; /* of each name in `named` */
    FlatLayer *layers;
    size_t layer_count;
    Tree *groups;
    size_t calls;
} Flattener;

/* One call of an instance. */
typedef struct InstanceCall {
    const struct InstanceCall *outer;
    const Instance *instance;
    const char *name;          /* in full */
    const char *original_name; /* null unless it is made again for a Shared */
    const Tree *inputs;
    Place place;
} InstanceCall;

static NamedInstance *find_named(const Flattener *flattener, const char *name)
{
    const json_t *position = json_object_get(flattener->positions, name);
    return position ? &flattener->named[json_integer_value(position)] : NULL;
}

static bool add_named(Flattener *flattener, NamedInstance named)
{
    if (strlen(named.name) > MODEL_MAX_NAME_BYTES)
        return fail_at(flattener->error, named.place, "a name has from 1 to %d bytes",
                       MODEL_MAX_NAME_BYTES);
    const NamedInstance *twin = find_named(flattener, named.name);
    if (twin)
        return fail_at(flattener->error, named.place,
                       "the name '%s' is already taken, at %s; give each layer its own", named.name,
                       place_text(flattener->pool, twin->place));
    bool is_input = flattener->model_inputs ? tree_get(flattener->model_inputs, named.name) != NULL
                                            : text_equal(named.name, MODEL_ONLY_INPUT);
    if (is_input)
        return fail_at(flattener->error, named.place,
                       "'%s' is the name of an input; give each layer its own", named.name);
    json_object_set_new_nocheck(flattener->positions, named.name,
                                json_integer((json_int_t)flattener->named_count));
    POOL_PUSH(flattener->pool, flattener->named, flattener->named_count, named);
    return true;
}

static long find_input(const Instance *block, const char *name)
{
    for (size_t i = 0; i < block->inputs.count; i++)
        if (text_equal(LIST_AT(block->inputs, char *, i), name))
            return (long)i;
    return -1;
}

/* What `child` reads, in full. A repeat gets the output of the one before in place of the first of
 * the inputs, and the others as they are. */
static const Tree *inputs_of(MemoryPool *pool, const InstanceCall *parent, const Instance *child,
                             const Tree *previous)
{
    Tree *inputs = tree_new(pool, TREE_LIST, child->place);
    for (size_t i = 0; i < child->from.count; i++) {
        const char *name = LIST_AT(child->from, char *, i);
        long input = find_input(parent->instance, name);
        tree_add(pool, inputs, NULL,
                 input >= 0 ? parent->inputs->entries[input].value
                            : tree_text(pool, instance_join_names(pool, parent->name, name),
                                        child->from.places[i]));
    }
    if (inputs->count)
        return inputs;
    tree_add(pool, inputs, NULL, previous);
    for (size_t i = 1; parent->instance->kind == INSTANCE_REPEAT && i < parent->inputs->count; i++)
        tree_add(pool, inputs, NULL, parent->inputs->entries[i].value);
    return inputs;
}

/* Each flatten_ function returns the name of the call's output, or null after an error. */
static const Tree *flatten_call(Flattener *flattener, InstanceCall call);

static const Tree *flatten_children(Flattener *flattener, const InstanceCall *call)
{
    MemoryPool *pool = flattener->pool;
    const Instance *parent = call->instance;
    if (parent->inputs.count && parent->inputs.count != call->inputs->count) {
        error_set_at(flattener->error, call->place,
                     "the block %s takes %zu input%s, not %zu; change 'from', or its 'inputs'",
                     parent->type, parent->inputs.count, parent->inputs.count == 1 ? "" : "s",
                     call->inputs->count);
        return NULL;
    }
    const Tree *output = call->inputs->entries[0].value;
    for (size_t i = 0; output && i < parent->child_count; i++) {
        const Instance *child = &parent->children[i];
        if (find_input(parent, child->name) >= 0) {
            error_set_at(flattener->error, child->place,
                         "'%s' is the name of an input; give each layer its own", child->name);
            return NULL;
        }
        const char *original = call->original_name;
        InstanceCall inner = {
            .outer = call,
            .instance = child,
            .name = instance_join_names(pool, call->name, child->name),
            .original_name = original ? instance_join_names(pool, original, child->name) : NULL,
            .inputs = inputs_of(pool, call, child, output),
            .place = original ? call->place : child->place,
        };
        output = flatten_call(flattener, inner);
    }
    return output;
}

static const Tree *flatten_layer(Flattener *flattener, const InstanceCall *call)
{
    MemoryPool *pool = flattener->pool;
    if (flattener->layer_count == MODEL_MAX_LAYERS) {
        error_set_at(flattener->error, call->place,
                     "with its blocks expanded, the model is past the limit of %d layers",
                     MODEL_MAX_LAYERS);
        return NULL;
    }
    const Tree *map = call->instance->layer;
    if (call->original_name) {
        Tree *shared = tree_new(pool, TREE_MAP, call->place);
        tree_add(pool, shared, "type", tree_text(pool, LAYER_SHARED, call->place));
        tree_add(pool, shared, "layer", tree_text(pool, call->original_name, call->place));
        map = shared;
    }
    const Tree *name = tree_text(pool, call->name, call->place);
    POOL_PUSH(pool, flattener->layers, flattener->layer_count,
              (FlatLayer){.map = tree_with(pool, map, "name", name), .from = call->inputs});
    return name;
}

/* What a Shared names, which may lie in any block around it. */
static const NamedInstance *find_shared(const Flattener *flattener, const InstanceCall *call)
{
    Field field = {.name = "layers", .kind = FIELD_COMPONENT, .family = &layer_family};
    Component shared;
    if (!field_read(flattener->pool, &field, call->instance->layer, &shared, flattener->error))
        return NULL;
    const Tree *name = tree_get(shared.resolved, "layer");
    if (!tree_flag(shared.resolved, "trainable")) {
        error_set_at(flattener->error, tree_place(shared.written, "trainable"),
                     "its weights are those of '%s'; freeze that instead", name->text);
        return NULL;
    }
    for (const InstanceCall *outer = call->outer; outer; outer = outer->outer) {
        const NamedInstance *named =
            find_named(flattener, instance_join_names(flattener->pool, outer->name, name->text));
        if (named)
            return named;
    }
    Hint hint = {.given = name->text};
    const char *known;
    json_t *position;
    json_object_foreach (flattener->positions, known, position)
        hint_offer(&hint, known);
    error_set_at(flattener->error, tree_place(shared.written, "layer"),
                 "there is no earlier layer or block '%s' to share", name->text);
    hint_explain(&hint, flattener->error);
    return NULL;
}

/* Turns the call of a Shared into a further call of what it names. */
static bool redirect_shared(const Flattener *flattener, InstanceCall *call)
{
    if (call->instance->kind != INSTANCE_LAYER || !text_equal(call->instance->type, LAYER_SHARED))
        return true;
    const NamedInstance *named = call->original_name ? find_named(flattener, call->original_name)
                                                     : find_shared(flattener, call);
    if (!named)
        return false;
    call->instance = named->original;
    call->original_name = named->original_name;
    return true;
}

static void add_group(Flattener *flattener, const InstanceCall *call)
{
    MemoryPool *pool = flattener->pool;
    const Instance *instance = call->instance;
    const char *label = instance->type;
    if (instance->kind == INSTANCE_REPEAT)
        label = pool_printf(pool, "%zu x %.100s", instance->child_count, label);
    if (call->original_name)
        label = pool_printf(pool, "%.100s shared with %s", label, call->original_name);
    tree_add(pool, flattener->groups, call->name, tree_text(pool, label, call->place));
}

static const Tree *flatten_call(Flattener *flattener, InstanceCall call)
{
    flattener->calls += call.inputs->count;
    if (flattener->calls > 2 * MAX_INSTANCES) {
        error_set_at(flattener->error, call.place,
                     "with its blocks expanded, the model is past the limit of %d connections",
                     2 * MAX_INSTANCES);
        return NULL;
    }
    bool has_name = *call.instance->name != '\0';
    if (!redirect_shared(flattener, &call))
        return NULL;
    InstanceKind kind = call.instance->kind;
    size_t layers_before = flattener->layer_count;
    const Tree *output = kind == INSTANCE_LAYER ? flatten_layer(flattener, &call)
                                                : flatten_children(flattener, &call);
    if (!output || !has_name)
        return output;
    NamedInstance named = {
        .name = call.name,
        .place = call.place,
        .output = kind == INSTANCE_LAYER ? NULL : output,
        .original = call.instance,
        .original_name = call.original_name ? call.original_name : call.name,
    };
    if (kind != INSTANCE_LAYER && flattener->layer_count > layers_before)
        add_group(flattener, &call);
    return add_named(flattener, named) ? output : NULL;
}

/* The layer or input that a name stands for. A name may be used before it is defined, so this waits
 * until all are. Null after an error. */
static const Tree *resolve(const Flattener *flattener, const Tree *name)
{
    const Tree *end = name;
    NamedInstance *named;
    for (size_t steps = 0; (named = find_named(flattener, end->text)) && named->output; steps++) {
        if (steps == flattener->named_count) {
            error_set_at(flattener->error, name->place,
                         "'%s' goes round in a cycle; change a 'from' to break it", name->text);
            return NULL;
        }
        end = named->output;
    }
    /* Whatever lay on the way gets there in one step from now on. */
    for (const Tree *at = name; (named = find_named(flattener, at->text)) && named->output;) {
        at = named->output;
        named->output = end;
    }
    return end == name ? name : tree_text(flattener->pool, end->text, name->place);
}

static const Tree *resolve_all(const Flattener *flattener, const Tree *names)
{
    Tree *resolved = tree_new(flattener->pool, TREE_LIST, names->place);
    for (size_t i = 0; i < names->count; i++) {
        const Tree *name = resolve(flattener, names->entries[i].value);
        if (!name)
            return NULL;
        tree_add(flattener->pool, resolved, NULL, name);
    }
    return resolved;
}

/* `from` is written only where a layer does not just read the one before. */
static const Tree *connected_layers(const Flattener *flattener, const Tree *start)
{
    MemoryPool *pool = flattener->pool;
    Tree *layers = tree_new(pool, TREE_LIST, start->place);
    const char *previous = start->text;
    for (size_t i = 0; i < flattener->layer_count; i++) {
        const FlatLayer *layer = &flattener->layers[i];
        const Tree *from = resolve_all(flattener, layer->from);
        if (!from)
            return NULL;
        /* Of several inputs, the first layer must go on naming the one that it named. */
        const Tree *source = from->entries[0].value;
        bool follows =
            from->count == 1 && (i ? text_equal(source->text, previous) : source == start);
        tree_add(pool, layers, NULL, tree_with(pool, layer->map, "from", follows ? NULL : from));
        previous = tree_get(layer->map, "name")->text;
    }
    return layers;
}

static const Tree *with_outputs(const Flattener *flattener, const Tree *model, const Tree *last)
{
    static const Field item = {.kind = FIELD_TEXT};
    static const Field field = {
        .name = "outputs", .kind = FIELD_LIST, .fallback = "null", .item = &item};
    MemoryPool *pool = flattener->pool;
    const Tree *given = tree_get(model, "outputs");
    List names = {0};
    if (given && !field_read(pool, &field, given, &names, flattener->error))
        return NULL;
    Tree *outputs = tree_new(pool, TREE_LIST, last->place);
    for (size_t i = 0; i < names.count; i++)
        tree_add(pool, outputs, NULL, tree_text(pool, LIST_AT(names, char *, i), names.places[i]));
    if (!names.count) {
        size_t count = flattener->layer_count;
        if (!count || last == tree_get(flattener->layers[count - 1].map, "name"))
            return model;
        tree_add(pool, outputs, NULL, last);
    }
    const Tree *resolved = resolve_all(flattener, outputs);
    return resolved ? tree_with(pool, model, "outputs", resolved) : NULL;
}

static const Tree *flatten_model(Flattener *flattener, const Tree *model, const Instance *root)
{
    MemoryPool *pool = flattener->pool;
    const Tree *inputs = flattener->model_inputs;
    const char *only = inputs && inputs->count == 1 ? inputs->entries[0].key : MODEL_ONLY_INPUT;
    const Tree *start = tree_text(pool, only, root->place);
    Tree *from = tree_new(pool, TREE_LIST, root->place);
    tree_add(pool, from, NULL, start);

    InstanceCall call = {.instance = root, .name = "", .inputs = from, .place = root->place};
    const Tree *last = flatten_children(flattener, &call);
    const Tree *layers = last ? connected_layers(flattener, start) : NULL;
    if (!layers)
        return NULL;
    model = tree_with(pool, model, "layers", layers);
    if (flattener->groups->count)
        model = tree_with(pool, model, "groups", flattener->groups);
    return with_outputs(flattener, model, last);
}

static bool has_control_key(const Tree *item)
{
    for (size_t i = 0; item->kind == TREE_MAP && i < item->count; i++)
        if (blocks_is_control_key(item->entries[i].key))
            return true;
    return false;
}

static bool needs_expansion(const Tree *model)
{
    const Tree *layers = tree_get(model, "layers");
    if (!layers)
        return false;
    for (size_t i = 0; layers->kind == TREE_LIST && i < layers->count; i++)
        if (has_control_key(layers->entries[i].value))
            return true;
    return has_control_key(layers) || tree_get(model, "blocks") || tree_get(model, "set");
}

const Tree *blocks_expand(MemoryPool *pool, const Tree *model, Error *error)
{
    if (!needs_expansion(model))
        return model;
    Instance root;
    if (!instantiate(pool, model, &root, error))
        return NULL;
    const Tree *inputs = tree_get(model, "inputs");
    Flattener flattener = {
        .pool = pool,
        .error = error,
        .model_inputs = inputs && inputs->kind == TREE_MAP && inputs->count ? inputs : NULL,
        .positions = json_object(),
        .groups = tree_new(pool, TREE_MAP, model->place),
    };
    model = tree_with(pool, tree_with(pool, model, "blocks", NULL), "set", NULL);
    model = flatten_model(&flattener, model, &root);
    json_decref(flattener.positions);
    return model;
}
