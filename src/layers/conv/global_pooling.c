#include "ops/pool/global_pooling.h"
#include "layers/conv/window.h"
#include "ops/shape/broadcast.h"

typedef struct GlobalPoolingOptions {
    bool keepdims;
} GlobalPoolingOptions;

static const Field fields[] = {
    {FIELD(GlobalPoolingOptions, keepdims, BOOL), .fallback = "false",
     .help = "keep the pooled axes, with a length of 1"},
    {0},
};

static bool build(Layer *layer, Error *error)
{
    const GlobalPoolingOptions *options = layer->spec.options;
    if (!layer_check_spatial_axes(layer, error))
        return false;
    Shape channels = SHAPE(shape_last(layer->shape));
    layer->shape = shape_with_rank(channels, options->keepdims ? layer->shape.rank : 1);
    return true;
}

static bool build_average(Layer *layer, Error *error)
{
    layer->affine = true;
    return build(layer, error);
}

static Value *lower_max(Graph *graph, const Layer *layer, LayerCall *call)
{
    return emit_global_max(graph, call->inputs[0], layer->shape);
}

static Value *lower_average(Graph *graph, const Layer *layer, LayerCall *call)
{
    Value *x = call->inputs[0];
    size_t places = x->layout.rows;
    Repetition over_places = {.count = 1,
                              .levels = {{.copies = places, .length = x->layout.columns}}};
    return emit_reduce_sum(graph, x, over_places, 1 / (float)places, layer->shape);
}

/* As in Keras, no other global pooling looks at a mask. */
static Value *lower_masked_average(Graph *graph, const Layer *layer, LayerCall *call)
{
    if (!call->masks[0])
        return lower_average(graph, layer, call);
    return emit_masked_mean(graph, call->inputs[0], call->masks[0], layer->shape);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    const GlobalPoolingOptions *options = layer->spec.options;
    OnnxValue *y = ONNX_OP(onnx, layer->affine ? "GlobalAveragePool" : "GlobalMaxPool",
                           onnx_channels_first(onnx, inputs[0]));
    return options->keepdims ? y : ONNX_OP(onnx, "Flatten", y);
}

/* [1, steps] x [steps, channels], where each step that counts weighs 1 / their number. */
static OnnxValue *masked_average_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    OnnxValue *mask = inputs[0]->mask;
    if (!mask)
        return to_onnx(onnx, layer, inputs);
    OnnxValue *kept = ONNX_OP(onnx, "ReduceSum", mask, onnx_integers(onnx, INTEGERS(1)));
    kept = ONNX_OP(onnx, "Max", kept, onnx_scalar(onnx, 1));
    OnnxValue *shares = ONNX_OP(onnx, "Div", mask, kept);
    shares = onnx_reshape(onnx, shares, SHAPE(1, layer->inputs[0]->shape.dims[0]));
    OnnxValue *mean = ONNX_OP(onnx, "MatMul", shares, onnx_channels_last(onnx, inputs[0]));
    return onnx_reshape(onnx, mean, layer->shape);
}

const LayerType layer_global_average_pooling1d = {
    .component = {.name = "GlobalAveragePooling1D",
                  .aliases = "GlobalAvgPool1D",
                  .help =
                      "The mean of each channel over the steps that are not masked; 0 if all are.",
                  .options = {.size = sizeof(GlobalPoolingOptions), .fields = fields}},
    .prefix = "global_average_pooling1d",
    .spatial_axes = 1,
    .uses_mask = true,
    .keeps_range = true,
    .build = build_average,
    .lower = lower_masked_average,
    .onnx = masked_average_to_onnx,
};

const LayerType layer_global_average_pooling2d = {
    .component = {.name = "GlobalAveragePooling2D",
                  .aliases = "GlobalAvgPool2D",
                  .help = "The mean of each channel over the whole image.",
                  .options = {.size = sizeof(GlobalPoolingOptions), .fields = fields}},
    .prefix = "global_average_pooling2d",
    .spatial_axes = 2,
    .keeps_range = true,
    .build = build_average,
    .lower = lower_average,
    .onnx = to_onnx,
};

const LayerType layer_global_max_pooling1d = {
    .component = {.name = "GlobalMaxPooling1D",
                  .aliases = "GlobalMaxPool1D",
                  .help = "The largest value of each channel over all steps, masked or not.",
                  .options = {.size = sizeof(GlobalPoolingOptions), .fields = fields}},
    .prefix = "global_max_pooling1d",
    .spatial_axes = 1,
    .keeps_range = true,
    .build = build,
    .lower = lower_max,
    .onnx = to_onnx,
};

const LayerType layer_global_max_pooling2d = {
    .component = {.name = "GlobalMaxPooling2D",
                  .aliases = "GlobalMaxPool2D",
                  .help = "The largest value of each channel over the whole image.",
                  .options = {.size = sizeof(GlobalPoolingOptions), .fields = fields}},
    .prefix = "global_max_pooling2d",
    .spatial_axes = 2,
    .keeps_range = true,
    .build = build,
    .lower = lower_max,
    .onnx = to_onnx,
};
