#include "layers/onnx.h"
#include "layers/weights/fields.h"
#include "ops/norm/batch_norm.h"

typedef struct BatchNormOptions {
    BatchNorm norm; /* first, so that its members' offsets hold for the whole */
    List axis;
    bool center, scale, training;
    WeightOptions beta, gamma, moving_mean, moving_variance;
} BatchNormOptions;

static bool check_clipping(void *record, const Tree *written, Error *error)
{
    const RenormClipping *bounds = record;
    if (bounds->rmin > bounds->rmax)
        return fail_at(error, tree_place(written, "rmin"), "rmin must not be above rmax");
    return true;
}

static const Field clipping_fields[] = {
    {FIELD(RenormClipping, rmin, NUMBER), .fallback = "null", .range = AT_LEAST(0),
     .help = "the least r"},
    {FIELD(RenormClipping, rmax, NUMBER), .fallback = "null", .range = ABOVE(0),
     .help = "the greatest r"},
    {FIELD(RenormClipping, dmax, NUMBER), .fallback = "null", .range = AT_LEAST(0),
     .help = "the greatest magnitude of d"},
    {0},
};

static const Record clipping_record = {
    .size = sizeof(RenormClipping), .fields = clipping_fields, .check = check_clipping};

static const Field fields[] = {
    {FIELD(BatchNormOptions, axis, LIST), .fallback = "-1",
     .item = &(const Field){.kind = FIELD_INT},
     .help = "the axis of the features, which must be the last"},
    {FIELD(BatchNorm, momentum, NUMBER), .fallback = "0.99", .range = BETWEEN(0, 1),
     .help = "how much of the moving statistics a step keeps"},
    {FIELD(BatchNorm, epsilon, NUMBER), .fallback = "0.001", .range = ABOVE(0),
     .help = "added to the variance"},
    {FIELD(BatchNormOptions, center, BOOL), .fallback = "true", .help = "add beta"},
    {FIELD(BatchNormOptions, scale, BOOL), .fallback = "true", .help = "multiply by gamma"},
    WEIGHT_FIELDS(BatchNormOptions, beta, "zeros"),
    WEIGHT_FIELDS(BatchNormOptions, gamma, "ones"),
    INITIALIZER_FIELD(BatchNormOptions, moving_mean, "zeros"),
    INITIALIZER_FIELD(BatchNormOptions, moving_variance, "ones"),
    {FIELD(BatchNorm, renorm, BOOL), .fallback = "false",
     .help = "correct the batch's statistics towards the moving ones"},
    {FIELD(BatchNorm, renorm_clipping, RECORD), .fallback = "{}", .record = &clipping_record,
     .help = "bounds on renorm's corrections"},
    {FIELD(BatchNorm, renorm_momentum, NUMBER), .fallback = "0.99", .range = BETWEEN(0, 1),
     .help = "how much of renorm's own statistics a step keeps"},
    {FIELD(BatchNorm, fused, BOOL), .fallback = "true", .null_is_default = true,
     .help = "on images, let the moving variance follow the unbiased estimate"},
    {FIELD(BatchNormOptions, training, BOOL), .fallback = "true", .null_is_default = true,
     .help = "if false, training too uses the moving statistics and leaves them as they are, "
             "while gamma and beta learn, as when Keras calls the layer with training=False"},
    {0},
};

static void add_state(Layer *layer, const char *role, WeightOptions options, float (*start)(float))
{
    layer_add_weight(layer, (Weight){.role = role,
                                     .shape = SHAPE(shape_last(layer->shape)),
                                     .options = options,
                                     .is_state = true,
                                     .start = start});
}

static bool build(Layer *layer, Error *error)
{
    const BatchNormOptions *options = layer->spec.options;
    layer->affine = true;
    layer->varies = layer->trainable && options->training;
    long axis = options->axis.count == 1 ? LIST_AT(options->axis, long, 0) : 0;
    if (axis != -1 && axis != (long)layer->shape.rank)
        return fail_layer(error, layer, "axis", "only the last axis can be normalized; use -1");

    Shape features = SHAPE(shape_last(layer->shape));
    if (options->scale)
        layer_add_weight(layer,
                         (Weight){.role = "gamma", .shape = features, .options = options->gamma});
    if (options->center)
        layer_add_weight(layer,
                         (Weight){.role = "beta", .shape = features, .options = options->beta});
    add_state(layer, "moving_mean", options->moving_mean, NULL);
    add_state(layer, "moving_variance", options->moving_variance, NULL);
    if (options->norm.renorm) {
        add_state(layer, "moving_stddev", options->moving_variance, sqrtf);
        add_state(layer, "renorm_mean", options->moving_mean, NULL);
        add_state(layer, "renorm_stddev", options->moving_variance, sqrtf);
    }
    layer->state_momentum = options->training ? options->norm.momentum : 0;
    return true;
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    const BatchNormOptions *options = layer->spec.options;
    BatchNormWeights weights = {
        .gamma = layer_weight_value(graph, layer, "gamma"),
        .beta = layer_weight_value(graph, layer, "beta"),
        .moving_mean = layer_weight_value(graph, layer, "moving_mean"),
        .moving_variance = layer_weight_value(graph, layer, "moving_variance"),
        .moving_stddev = layer_weight_value(graph, layer, "moving_stddev"),
        .renorm_mean = layer_weight_value(graph, layer, "renorm_mean"),
        .renorm_stddev = layer_weight_value(graph, layer, "renorm_stddev"),
    };
    Value *x = call->inputs[0];
    if (!graph->training || !layer->trainable)
        return emit_frozen_batch_norm(graph, &options->norm, x, weights);
    if (!options->training)
        return emit_fixed_batch_norm(graph, &options->norm, x, weights);
    if (call->mask && !batch_norm_is_fused(&options->norm, x->shape))
        return emit_masked_batch_norm(graph, &options->norm, x, call->mask, weights);
    return emit_batch_norm(graph, &options->norm, x, weights);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    const BatchNormOptions *options = layer->spec.options;
    Shape features = SHAPE(shape_last(layer->shape));
    OnnxValue *x = onnx_channels_first(onnx, inputs[0]);
    OnnxValue *gamma = onnx_weight_or(onnx, layer, "gamma", features, 1);
    OnnxValue *beta = onnx_weight_or(onnx, layer, "beta", features, 0);
    OnnxValue *mean = onnx_weight(onnx, layer, "moving_mean");
    OnnxValue *variance = onnx_weight(onnx, layer, "moving_variance");
    OnnxValue *y = ONNX_OP(onnx, "BatchNormalization", x, gamma, beta, mean, variance);
    onnx_set_float(onnx, "epsilon", options->norm.epsilon);
    return y;
}

const LayerType layer_batch_normalization = {
    .component = {.name = "BatchNormalization",
                  .help =
                      "Normalizes each feature by the batch's statistics in training, and by their "
                      "moving averages otherwise.",
                  .options = {.size = sizeof(BatchNormOptions), .fields = fields}},
    .prefix = "batch_normalization",
    .keeps_mask = true,
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
