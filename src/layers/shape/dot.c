#include "layers/layer.h"
#include "ops/dense/batch_dot.h"

typedef struct DotOptions {
    List axes; /* of long */
    bool normalize;
} DotOptions;

static const Field fields[] = {
    {FIELD(DotOptions, axes, LIST),
     .item = &(const Field){.kind = FIELD_INT, .range = BETWEEN(-MAX_RANK, MAX_RANK)},
     .help = "the axis to multiply along, or one for each input; 1 is the first after the batch"},
    {FIELD(DotOptions, normalize, BOOL), .fallback = "false",
     .help = "scale the vectors to a length of 1 first, which gives their cosine"},
    {0},
};

/* The axis of input `side` within a sample. It is out of range if the spec's is. */
static size_t axis_of(const Layer *layer, size_t side)
{
    List axes = ((const DotOptions *)layer->spec.options)->axes;
    long axis = LIST_AT(axes, long, side % axes.count);
    return (size_t)(axis < 0 ? axis + (long)layer->inputs[side]->shape.rank : axis - 1);
}

static bool check_axes(const Layer *layer, Error *error)
{
    size_t count = ((const DotOptions *)layer->spec.options)->axes.count;
    if (count < 1 || count > 2)
        return fail_layer(error, layer, "axes", "axes is one axis, such as -1, or a pair");
    for (size_t side = 0; side < 2; side++) {
        const Layer *input = layer->inputs[side];
        if (axis_of(layer, side) >= input->shape.rank)
            return fail_layer(error, layer, "axes",
                              "'%s' is %s, which has no such axis; count from 1 (0 is the batch), "
                              "or back from -1",
                              input->name, format_shape(input->shape).text);
    }
    const Layer *a = layer->inputs[0], *b = layer->inputs[1];
    size_t a_length = a->shape.dims[axis_of(layer, 0)], b_length = b->shape.dims[axis_of(layer, 1)];
    if (a_length != b_length)
        return fail_layer(error, layer, "axes",
                          "'%s' has %zu elements along its axis, but '%s' has %zu; give them one "
                          "length",
                          a->name, a_length, b->name, b_length);
    return true;
}

static bool build(Layer *layer, Error *error)
{
    if (layer->input_count != 2)
        return fail_layer(error, layer, "from", "Dot takes exactly two inputs");
    if (!check_axes(layer, error))
        return false;
    if (layer->inputs[0]->shape.rank + layer->inputs[1]->shape.rank - 2 > MAX_RANK)
        return fail_layer(error, layer, NULL, "its output would have more than %d axes", MAX_RANK);
    Shape shape = {0};
    for (size_t side = 0; side < 2; side++) {
        Shape in = layer->inputs[side]->shape;
        for (size_t axis = 0; axis < in.rank; axis++)
            if (axis != axis_of(layer, side))
                shape.dims[shape.rank++] = in.dims[axis];
    }
    layer->shape = shape.rank ? shape : SHAPE(1);
    return true;
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    const DotOptions *options = layer->spec.options;
    Value *a = call->inputs[0], *b = call->inputs[1];
    if (options->normalize) {
        a = emit_l2_normalize(graph, a, axis_of(layer, 0));
        b = emit_l2_normalize(graph, b, axis_of(layer, 1));
    }
    return emit_batch_dot(graph, a, axis_of(layer, 0), b, axis_of(layer, 1), layer->shape);
}

static OnnxValue *normalize_in_onnx(Onnx *onnx, OnnxValue *x, size_t axis)
{
    OnnxValue *length = ONNX_OP(onnx, "ReduceSumSquare", x);
    onnx_set_ints(onnx, "axes", INTEGERS(onnx_axis(x, axis)));
    length = ONNX_OP(onnx, "Max", length, onnx_scalar(onnx, L2_NORMALIZE_EPSILON));
    return ONNX_OP(onnx, "Div", x, ONNX_OP(onnx, "Sqrt", length));
}

/* An Einsum such as "zay,zyb->zab", where z is the batch and y the axis that is summed over. */
static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    const DotOptions *options = layer->spec.options;
    OnnxValue *sides[2];
    char indices[2][MAX_RANK + 1] = {0}, kept[MAX_RANK + 1] = {0};
    size_t kept_count = 0;
    for (size_t side = 0; side < 2; side++) {
        sides[side] = onnx_channels_last(onnx, inputs[side]);
        if (options->normalize)
            sides[side] = normalize_in_onnx(onnx, sides[side], axis_of(layer, side));
        for (size_t axis = 0; axis < layer->inputs[side]->shape.rank; axis++) {
            bool summed = axis == axis_of(layer, side);
            indices[side][axis] = (char)(summed ? 'y' : 'a' + kept_count);
            if (!summed)
                kept[kept_count++] = indices[side][axis];
        }
    }
    OnnxValue *y = ONNX_OP(onnx, "Einsum", sides[0], sides[1]);
    onnx_set_text(onnx, "equation",
                  short_printf("z%s,z%s->z%s", indices[0], indices[1], kept).text);
    return kept_count ? y : onnx_reshape(onnx, y, layer->shape);
}

const LayerType layer_dot = {
    .component = {.name = "Dot",
                  .help = "The dot products of two inputs' vectors along an axis.",
                  .options = {.size = sizeof(DotOptions), .fields = fields}},
    .prefix = "dot",
    .merges = true,
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
