#include "ops/shape/permute.h"
#include "layers/layer.h"

typedef struct PermuteOptions {
    List dims; /* of long */
} PermuteOptions;

static const Field fields[] = {
    {FIELD(PermuteOptions, dims, LIST),
     .item = &(const Field){.kind = FIELD_INT, .range = BETWEEN(1, MAX_RANK)},
     .help = "the input's axes in their new order; 1 is the first after the batch"},
    {0},
};

static bool names_each_axis_once(List dims, size_t rank)
{
    unsigned named = 0;
    for (size_t i = 0; i < dims.count; i++)
        named |= 1U << (LIST_AT(dims, long, i) - 1);
    return dims.count == rank && named == (1U << rank) - 1;
}

static Permutation permutation_of(const Layer *layer)
{
    List dims = ((const PermuteOptions *)layer->spec.options)->dims;
    Permutation permutation = {0};
    for (size_t i = 0; i < dims.count; i++)
        permutation.sources[i] = (size_t)LIST_AT(dims, long, i) - 1;
    return permutation;
}

static bool build(Layer *layer, Error *error)
{
    const PermuteOptions *options = layer->spec.options;
    if (!names_each_axis_once(options->dims, layer->shape.rank))
        return fail_layer(
            error, layer, "dims", "'%s' is %s, so dims must name each axis from 1 to %zu once",
            layer->inputs[0]->name, format_shape(layer->shape).text, layer->shape.rank);
    layer->shape = shape_permuted(layer->shape, permutation_of(layer));
    return true;
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    return emit_permute(graph, call->inputs[0], permutation_of(layer));
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    Permutation permutation = permutation_of(layer);
    int64_t sources[1 + MAX_RANK] = {0};
    for (size_t axis = 0; axis < layer->shape.rank; axis++)
        sources[1 + axis] = onnx_axis(inputs[0], permutation.sources[axis]);
    OnnxValue *y = ONNX_OP(onnx, "Transpose", inputs[0]);
    onnx_set_ints(onnx, "perm", (OnnxIntegers){sources, 1 + layer->shape.rank});
    y->channels_first = false;
    return y;
}

const LayerType layer_permute = {
    .component = {.name = "Permute",
                  .help = "Puts each sample's axes in another order.",
                  .options = {.size = sizeof(PermuteOptions), .fields = fields}},
    .prefix = "permute",
    .keeps_range = true,
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
