/* From the spec's list of layers to a graph: names, connections, order, shapes and weights. */
#include "model/model.h"

#include "layers/registry.h"
#include "layers/weights/constraints.h"
#include "layers/weights/initializers.h"
#include "layers/weights/regularizers.h"
#include "model/blocks/blocks.h"
#include "model/sharing.h"
#include "model/targets.h"

static const LayerCommon *common_of(const Component *layer)
{
    return layer->common;
}

static bool check_model(void *record, const Tree *written, Error *error)
{
    ModelSpec *spec = record;
    if (!spec->layers.count || spec->layers.count > MODEL_MAX_LAYERS)
        return fail_at(error, tree_place(written, "layers"),
                       "a model has from 1 to %d layers, not %zu", MODEL_MAX_LAYERS,
                       spec->layers.count);
    if (spec->inputs.count > MODEL_MAX_LAYERS)
        return fail_at(error, tree_place(written, "inputs"), "a model has at most %d inputs",
                       MODEL_MAX_LAYERS);
    if (spec->input_shape.rank && spec->inputs.count)
        return fail_at(error, tree_place(written, "inputs"),
                       "give either input_shape or inputs, not both");
    for (size_t i = 0; i < spec->layers.count; i++) {
        const Component *layer = &LIST_AT(spec->layers, Component, i);
        Shape shape = common_of(layer)->input_shape;
        if (!shape.rank)
            continue;
        if (i > 0 || spec->input_shape.rank || spec->inputs.count)
            return fail_at(error, tree_place(layer->written, "input_shape"),
                           "give input_shape once, on the model or on its first layer");
        spec->input_shape = shape;
    }
    spec->place = written->place;
    return true;
}

static const Field model_fields[] = {
    {FIELD(ModelSpec, input_shape, SHAPE), .fallback = "null",
     .help = "the shape of one sample, for a model with one input; by default the data's"},
    {FIELD(ModelSpec, inputs, MAP), .fallback = "null",
     .item = &(const Field){.kind = FIELD_SHAPE, .fallback = "null"},
     .help = "the name and shape of each input; null leaves a shape to the data"},
    {FIELD(ModelSpec, layers, LIST),
     .item = &(const Field){.kind = FIELD_COMPONENT, .family = &layer_family},
     .help = "the layers, each of which reads the one before unless it says otherwise"},
    {FIELD(ModelSpec, outputs, LIST), .fallback = "null",
     .item = &(const Field){.kind = FIELD_TEXT},
     .help = "the layers that losses apply to; by default, the last"},
    {FIELD(ModelSpec, blocks, MAP), .fallback = "null",
     .item = &(const Field){.kind = FIELD_RECORD, .record = &block_record},
     .help =
         "lists of layers, by the names under which they are used as types; see cnet-blocks(7)"},
    {FIELD(ModelSpec, import, LIST), .fallback = "null", .item = &(const Field){.kind = FIELD_TEXT},
     .help = "files of blocks, relative to the spec; a bare name is one that cnet ships"},
    {FIELD(ModelSpec, set, MAP), .fallback = "null", .item = &(const Field){.kind = FIELD_TREE},
     .help = "changes to layers by name or pattern, such as {layer4.trainable: true}"},
    {FIELD(ModelSpec, groups, MAP), .fallback = "null", .item = &(const Field){.kind = FIELD_TEXT},
     .help = "a label for each start of names that is drawn as one box; blocks fill it in"},
    {0},
};

const Record model_record = {
    .size = sizeof(ModelSpec), .fields = model_fields, .check = check_model};

static bool add_layer(MemoryPool *pool, Model *model, Layer layer, Error *error)
{
    if (!*layer.name || strlen(layer.name) > MODEL_MAX_NAME_BYTES)
        return fail_at(error, layer.place, "a name has from 1 to %d bytes", MODEL_MAX_NAME_BYTES);
    const Layer *twin = model_layer(model, layer.name);
    if (twin)
        return fail_at(error, layer.place,
                       "the name '%s' is already taken, at %s; give each layer its own", layer.name,
                       place_text(pool, twin->place));
    layer.pool = pool;
    layer.index = model->layer_count;
    POOL_PUSH(pool, model->layers, model->layer_count, pool_copy(pool, &layer, sizeof layer));
    return true;
}

/* As Keras does, this counts only the unnamed layers of the same kind. */
static const char *automatic_name(MemoryPool *pool, const List *layers, size_t index)
{
    const Component *all = layers->items;
    size_t before = 0;
    for (size_t i = 0; i < index; i++)
        before += all[i].type == all[index].type && !common_of(&all[i])->name;
    const char *prefix = ((const LayerType *)all[index].type)->prefix;
    return before ? pool_printf(pool, "%s_%zu", prefix, before) : prefix;
}

static bool add_inputs(MemoryPool *pool, const ModelSpec *spec, Model *model, Error *error)
{
    if (!spec->inputs.count) {
        if (!spec->input_shape.rank)
            return fail_at(error, spec->place,
                           "model needs 'input_shape', the shape of one sample, such as [28, 28]");
        Layer only = {
            .name = MODEL_ONLY_INPUT, .shape = spec->input_shape, .place = spec->layers.places[0]};
        return add_layer(pool, model, only, error);
    }
    for (size_t i = 0; i < spec->inputs.count; i++) {
        Layer input = {.name = spec->inputs.keys[i],
                       .shape = LIST_AT(spec->inputs, Shape, i),
                       .place = spec->inputs.places[i]};
        if (!input.shape.rank)
            return fail_at(error, input.place,
                           "input '%s' needs a shape, or training data that gives one", input.name);
        if (!add_layer(pool, model, input, error))
            return false;
    }
    return true;
}

static bool add_layers(MemoryPool *pool, const ModelSpec *spec, Model *model, Error *error)
{
    for (size_t i = 0; i < spec->layers.count; i++) {
        Component component = LIST_AT(spec->layers, Component, i);
        const LayerCommon *common = common_of(&component);
        Layer layer = {.type = (const LayerType *)component.type,
                       .name = common->name ? common->name : automatic_name(pool, &spec->layers, i),
                       .spec = component,
                       .place = spec->layers.places[i],
                       .trainable = common->trainable};
        *component.resolved =
            *tree_with(pool, component.resolved, "name", tree_text(pool, layer.name, layer.place));
        if (!add_layer(pool, model, layer, error))
            return false;
    }
    return true;
}

/* The only input answers to "input" even if the data gives it another name. */
static Layer *find_input(const Model *model, const char *name, Place place, Error *error)
{
    if (model->input_count == 1 && text_equal(name, MODEL_ONLY_INPUT) && !model_layer(model, name))
        return model->layers[0];
    return model_find(model, name, place, error);
}

static bool connect(const Model *model, Layer *layer, Error *error)
{
    if (!sharing_link(model, layer, error))
        return false;
    const List *from = &common_of(&layer->spec)->from;
    if (!from->count && layer->index == model->input_count && model->input_count > 1)
        return fail_layer(error, layer, NULL,
                          "the model has several inputs, so say which it reads with 'from'");
    layer->input_count = size_max(from->count, 1);
    layer->inputs = pool_alloc(layer->pool, layer->input_count, sizeof *layer->inputs);
    layer->inputs[0] = model->layers[layer->index - 1];
    for (size_t i = 0; i < from->count; i++) {
        layer->inputs[i] = find_input(model, LIST_AT(*from, char *, i), from->places[i], error);
        if (!layer->inputs[i])
            return false;
    }
    if (layer->type->merges && layer->input_count < 2)
        return fail_layer(error, layer, "from", "%s takes two or more inputs; write from: [a, b]",
                          layer_type_name(layer));
    size_t most = 1 + layer->type->optional_inputs;
    if (most > 1 && layer->input_count > most)
        return fail_layer(error, layer, "from", "%s takes at most %zu inputs; see cnet help %s",
                          layer_type_name(layer), most, layer_type_name(layer));
    if (!layer->type->merges && layer->input_count > most)
        return fail_layer(error, layer, "from", "%s takes one input; merge these first",
                          layer_type_name(layer));
    return true;
}

typedef struct TopologicalSort {
    enum { UNSEEN, OPEN, PLACED } * marks;
    Layer **sorted;
    size_t count;
    const Layer *cycle; /* where the cycle that is being reported began */
} TopologicalSort;

/* What must be built before a layer: its inputs, and then its original. Null after the last. */
static Layer *prerequisite(const Layer *layer, size_t index)
{
    if (index < layer->input_count)
        return layer->inputs[index];
    return index == layer->input_count ? layer->original : NULL;
}

/* Places a layer after all that it reads, so a spec that is already in order stays so. */
static bool sort_from(TopologicalSort *sorting, Layer *layer, Error *error)
{
    if (sorting->marks[layer->index] == OPEN) {
        sorting->cycle = layer;
        return fail_layer(error, layer, "from", "its output goes round in a cycle: %s",
                          layer->name);
    }
    if (sorting->marks[layer->index] == PLACED)
        return true;
    sorting->marks[layer->index] = OPEN;
    for (size_t i = 0; prerequisite(layer, i); i++) {
        if (sort_from(sorting, prerequisite(layer, i), error))
            continue;
        if (sorting->cycle)
            error_append(error, " -> %s%s", layer->name,
                         layer == sorting->cycle ? "; change a 'from' to break it" : "");
        if (layer == sorting->cycle)
            sorting->cycle = NULL;
        return false;
    }
    sorting->marks[layer->index] = PLACED;
    sorting->sorted[sorting->count++] = layer;
    return true;
}

static bool sort_layers(MemoryPool *pool, Model *model, Error *error)
{
    TopologicalSort sorting = {.marks = pool_alloc(pool, model->layer_count, sizeof *sorting.marks),
                               .sorted = pool_alloc(pool, model->layer_count, sizeof(Layer *))};
    for (size_t i = 0; i < model->layer_count; i++)
        if (!sort_from(&sorting, model->layers[i], error))
            return false;
    model->layers = sorting.sorted;
    for (size_t i = 0; i < sorting.count; i++)
        model->layers[i]->index = i;
    return true;
}

static bool add_output(MemoryPool *pool, Model *model, Layer *layer, Place place, Error *error)
{
    if (layer->used)
        return fail_at(error, place, "'%s' is an output twice", layer->name);
    if (!layer->type)
        return fail_at(error, place, "'%s' is an input; an output must be a layer", layer->name);
    if (text_equal(layer->name, "type") || text_equal(layer->name, "path"))
        return fail_at(error, place, "an output cannot be called '%s'; rename the layer",
                       layer->name);
    layer->used = true;
    POOL_PUSH(pool, model->outputs, model->output_count, layer);
    return true;
}

static bool choose_outputs(MemoryPool *pool, const List *names, Model *model, Error *error)
{
    if (!names->count) {
        Layer *last = model->layers[model->layer_count - 1];
        return add_output(pool, model, last, last->place, error);
    }
    for (size_t i = 0; i < names->count; i++) {
        Layer *layer = model_find(model, LIST_AT(*names, char *, i), names->places[i], error);
        if (!layer || !add_output(pool, model, layer, names->places[i], error))
            return false;
    }
    return true;
}

/* From the outputs back to all that they depend on. */
static void mark_used(const Model *model)
{
    for (size_t i = model->layer_count; i-- > 0;) {
        const Layer *layer = model->layers[i];
        for (size_t j = 0; prerequisite(layer, j); j++)
            prerequisite(layer, j)->used |= layer->used;
    }
}

static bool within_limit(const Layer *layer, const char *what, Shape shape, size_t size,
                         Error *error)
{
    if (size <= MODEL_MAX_ELEMENTS)
        return true;
    layer_error(error, layer, NULL,
                "its %s of shape %s would take %s of memory, past the limit of %s elements", what,
                format_shape(shape).text, format_bytes(size_mul(size, sizeof(float))).text,
                format_count(MODEL_MAX_ELEMENTS).text);
    error->status = STATUS_RESOURCE;
    return false;
}

static bool adopt_weight(Model *model, const Layer *layer, Weight *weight, bool packed,
                         Error *error)
{
    const Regularizer *penalty = weight->options.regularizer.options;
    weight->layer = layer;
    weight->name = pool_printf(layer->pool, "%s/%s", layer->name, weight->role);
    weight->index = model->weight_count;
    weight->trainable = layer->trainable && !weight->is_state;
    weight->l1 = penalty ? (float)penalty->l1 : 0;
    weight->l2 = penalty ? (float)penalty->l2 : 0;
    Shape matrix = weight_matrix_shape(weight);
    weight->layout = packed && weight->is_matrix ? layout_packed(matrix) : layout_plain(matrix);
    POOL_PUSH(layer->pool, model->weights, model->weight_count, weight);
    if (!within_limit(layer, weight->role, weight->shape, weight->layout.size, error))
        return false;
    return initializer_check(weight, error) && constraint_resolve(weight, error);
}

static bool shape_layer(Model *model, Layer *layer, bool packed, Error *error)
{
    layer->range = layer_default_range(layer);
    if (layer->type) {
        layer->shape = layer->inputs[0]->shape;
        layer->masked = layer->type->keeps_mask && layer->inputs[0]->masked;
        bool (*build)(Layer *, Error *) = layer->original ? sharing_build : layer->type->build;
        if (build && !build(layer, error))
            return false;
    }
    for (size_t i = 0; i < layer->weight_count; i++)
        if (!adopt_weight(model, layer, layer->weights[i], packed, error))
            return false;
    return within_limit(layer, "output", layer->shape, shape_size(layer->shape), error);
}

bool model_build(MemoryPool *pool, const ModelSpec *spec, bool packed, Model *model, Error *error)
{
    *model = (Model){.groups = spec->groups};
    if (!add_inputs(pool, spec, model, error))
        return false;
    model->input_count = model->layer_count;
    for (size_t i = 0; spec->index_counts && i < model->input_count; i++)
        model->layers[i]->index_count = spec->index_counts[i];
    if (!add_layers(pool, spec, model, error))
        return false;
    for (size_t i = model->input_count; i < model->layer_count; i++)
        if (!connect(model, model->layers[i], error))
            return false;
    if (!choose_outputs(pool, &spec->outputs, model, error))
        return false;
    if (!sort_layers(pool, model, error))
        return false;
    mark_used(model);
    for (size_t i = 0; i < model->layer_count; i++)
        if (!shape_layer(model, model->layers[i], packed, error))
            return false;
    return targets_check(model, error);
}
