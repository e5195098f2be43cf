#include "ops/shape/concatenate.h"
#include "layers/axes.h"
#include "layers/masks.h"
#include "layers/onnx.h"

typedef struct ConcatenateOptions {
    long axis;
} ConcatenateOptions;

static const Field fields[] = {
    {FIELD(ConcatenateOptions, axis, INT), .fallback = "-1", .help = "the axis to join along"},
    {0},
};

static bool build(Layer *layer, Error *error)
{
    const ConcatenateOptions *options = layer->spec.options;
    const Layer *first = layer->inputs[0];
    size_t axis;
    if (!layer_find_axis(layer, options->axis, &axis, error))
        return false;
    for (size_t i = 1; i < layer->input_count; i++) {
        const Layer *input = layer->inputs[i];
        Shape fitting = first->shape;
        fitting.dims[axis] = input->shape.dims[axis];
        if (!shape_equal(fitting, input->shape))
            return fail_layer(error, layer, "from",
                              "'%s' is %s, but '%s' is %s; they may differ only on axis %ld",
                              first->name, format_shape(first->shape).text, input->name,
                              format_shape(input->shape).text, options->axis);
        layer->shape.dims[axis] += input->shape.dims[axis];
    }
    layer->affine = true;
    layer->masked = layer_reads_mask(layer);
    return true;
}

/* The axis is the one that grew. */
static size_t joined_axis(const Layer *layer)
{
    size_t axis = 0;
    while (layer->shape.dims[axis] == layer->inputs[0]->shape.dims[axis])
        axis++;
    return axis;
}

static bool joins_masks(const Layer *layer)
{
    return layer->masked && joined_axis(layer) + 1 < layer->shape.rank;
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    if (joins_masks(layer))
        call->mask = emit_joined_mask(graph, layer, call, joined_axis(layer));
    else
        call->mask = emit_common_mask(graph, layer, call);
    return emit_concatenate(graph, (Values){call->inputs, layer->input_count}, joined_axis(layer));
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    OnnxValue **alike = pool_alloc(layer->pool, layer->input_count, sizeof *alike);
    for (size_t i = 0; i < layer->input_count; i++)
        alike[i] = onnx_like(onnx, inputs[i], inputs[0]);
    OnnxValue *y = onnx_node(onnx, "Concat", (OnnxValues){alike, layer->input_count});
    onnx_set_int(onnx, "axis", onnx_axis(y, joined_axis(layer)));
    if (joins_masks(layer))
        return onnx_with_mask(layer, y, onnx_joined_mask(onnx, layer, inputs, joined_axis(layer)));
    return onnx_with_common_mask(onnx, layer, inputs, y);
}

const LayerType layer_concatenate = {
    .component = {.name = "Concatenate",
                  .help = "Joins its inputs along one axis.",
                  .options = {.size = sizeof(ConcatenateOptions), .fields = fields}},
    .prefix = "concatenate",
    .merges = true,
    .keeps_range = true,
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
