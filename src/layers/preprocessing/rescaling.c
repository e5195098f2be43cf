#include "layers/layer.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/shape/broadcast.h"

typedef struct RescalingOptions {
    List scale, offset; /* of double */
} RescalingOptions;

static const Field fields[] = {
    {FIELD(RescalingOptions, scale, LIST), .item = &(const Field){.kind = FIELD_NUMBER},
     .help = "the factor, such as 1/255, or one for each channel"},
    {FIELD(RescalingOptions, offset, LIST), .fallback = "0",
     .item = &(const Field){.kind = FIELD_NUMBER},
     .help = "added afterwards; one number, or one for each channel"},
    {0},
};

static size_t count_of(const RescalingOptions *options)
{
    return size_max(options->scale.count, options->offset.count);
}

static bool check_count(const Layer *layer, const char *key, List numbers, Error *error)
{
    size_t channels = shape_last(layer->shape);
    if (!numbers.count || (numbers.count != 1 && numbers.count != channels))
        return fail_layer(error, layer, key,
                          "%s has %zu numbers; give one, or one for each channel (%zu)", key,
                          numbers.count, channels);
    return true;
}

static Interval hull_of(List numbers)
{
    Interval hull = interval_point(LIST_AT(numbers, double, 0));
    for (size_t i = 1; i < numbers.count; i++)
        hull = interval_hull(hull, interval_point(LIST_AT(numbers, double, i)));
    return hull;
}

static bool build(Layer *layer, Error *error)
{
    const RescalingOptions *options = layer->spec.options;
    /* As in Keras, a lone channel is repeated to fit. */
    if (shape_last(layer->shape) == 1)
        layer->shape = shape_with_last(layer->shape, count_of(options));
    if (!check_count(layer, "scale", options->scale, error))
        return false;
    if (!check_count(layer, "offset", options->offset, error))
        return false;
    Interval scaled = interval_multiply(layer->inputs[0]->range, hull_of(options->scale));
    layer->range = interval_add(scaled, hull_of(options->offset));
    layer->affine = true;
    return true;
}

/* Fills `out`, repeating a lone number. */
static void spread(List numbers, float *out, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = (float)LIST_AT(numbers, double, i % numbers.count);
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    const RescalingOptions *options = layer->spec.options;
    size_t count = count_of(options);
    float *scales = pool_alloc(graph->pool, count, sizeof *scales);
    float *offsets = pool_alloc(graph->pool, count, sizeof *offsets);
    spread(options->scale, scales, count);
    spread(options->offset, offsets, count);
    if (count == 1)
        return emit_rescale(graph, call->inputs[0], scales[0], offsets[0]);
    Value *x = emit_broadcast(graph, call->inputs[0], layer->shape);
    return emit_rescale_channels(graph, x, scales, offsets);
}

static OnnxValue *apply_in_onnx(Onnx *onnx, const char *op_type, OnnxValue *x, List numbers)
{
    if (numbers.count == 1)
        return ONNX_OP(onnx, op_type, x, onnx_scalar(onnx, LIST_AT(numbers, double, 0)));
    float *elements;
    OnnxValue *constant = onnx_tensor(onnx, "constant", SHAPE(numbers.count), &elements);
    spread(numbers, elements, numbers.count);
    return ONNX_OP(onnx, op_type, onnx_channels_last(onnx, x), constant);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    const RescalingOptions *options = layer->spec.options;
    OnnxValue *y = apply_in_onnx(onnx, "Mul", inputs[0], options->scale);
    if (options->offset.count == 1 && LIST_AT(options->offset, double, 0) == 0)
        return y;
    return apply_in_onnx(onnx, "Add", y, options->offset);
}

const LayerType layer_rescaling = {
    .component = {.name = "Rescaling",
                  .help = "x * scale + offset. Given a number for each channel, it makes that many "
                          "of a lone one.",
                  .options = {.size = sizeof(RescalingOptions), .fields = fields}},
    .prefix = "rescaling",
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
