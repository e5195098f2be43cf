#include "ops/shape/reshape.h"
#include "layers/layer.h"

typedef struct ReshapeOptions {
    List target_shape; /* of long */
} ReshapeOptions;

static const Field fields[] = {
    {FIELD(ReshapeOptions, target_shape, LIST),
     .item = &(const Field){.kind = FIELD_INT, .range = AT_LEAST(-1)},
     .help = "the shape of one sample, in which one extent may be -1 for whatever fits"},
    {0},
};

static bool build(Layer *layer, Error *error)
{
    const List *target = &((const ReshapeOptions *)layer->spec.options)->target_shape;
    if (!target->count || target->count > MAX_RANK)
        return fail_layer(error, layer, "target_shape", "a shape has from 1 to %d axes", MAX_RANK);
    Shape shape = {.rank = target->count};
    size_t *open = NULL, size = shape_size(layer->shape);
    for (size_t i = 0; i < shape.rank; i++) {
        long extent = LIST_AT(*target, long, i);
        if (extent == 0 || (extent < 0 && open))
            return fail_layer(error, layer, "target_shape",
                              "each extent must be positive, except that one may be -1");
        shape.dims[i] = extent < 0 ? 1 : (size_t)extent;
        if (extent < 0)
            open = &shape.dims[i];
    }
    size_t fixed = shape_size(shape);
    if (open)
        *open = size / fixed;
    if (shape_size(shape) != size)
        return fail_layer(error, layer, "target_shape",
                          "'%s' is %s, which is %zu elements, but target_shape holds %s%zu; leave "
                          "out the batch axis, and make the sizes agree",
                          layer->inputs[0]->name, format_shape(layer->shape).text, size,
                          open ? "a multiple of " : "", fixed);
    layer->shape = shape;
    layer->affine = true;
    return true;
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    return emit_reshape(graph, call->inputs[0], layer->shape);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    return onnx_reshape(onnx, inputs[0], layer->shape);
}

const LayerType layer_reshape = {
    .component = {.name = "Reshape",
                  .help = "Gives each sample another shape, in row-major order.",
                  .options = {.size = sizeof(ReshapeOptions), .fields = fields}},
    .prefix = "reshape",
    .keeps_range = true,
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
