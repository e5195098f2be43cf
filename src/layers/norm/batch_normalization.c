#include "formats/onnx/builder.h"
#include "layers/weights/fields.h"
#include "ops/norm/batch_norm.h"

typedef struct Options {
    BatchNorm norm; /* first, so that its members' offsets hold for the whole */
    List axis;
    bool center, scale;
    WeightOptions beta, gamma, moving_mean, moving_variance;
} Options;

static bool check_clipping(void *record, const Tree *written, Error *error)
{
    const RenormClipping *bounds = record;
    return !(bounds->rmin > bounds->rmax) ||
           fail_at(error, tree_place(written, "rmin"), "rmin must not be above rmax");
}

static const Record clipping_record = {
    sizeof(RenormClipping),
    (const Field[]){
        {FIELD(RenormClipping, rmin, NUMBER), .fallback = "null", .range = AT_LEAST(0),
         .help = "the least r"},
        {FIELD(RenormClipping, rmax, NUMBER), .fallback = "null", .range = ABOVE(0),
         .help = "the greatest r"},
        {FIELD(RenormClipping, dmax, NUMBER), .fallback = "null", .range = AT_LEAST(0),
         .help = "the greatest magnitude of d"},
        {0},
    },
    .check = check_clipping,
};

static const Field fields[] = {
    {FIELD(Options, axis, LIST), .fallback = "-1", .item = &(const Field){.kind = FIELD_INT},
     .help = "the axis of the features, which must be the last"},
    {FIELD(BatchNorm, momentum, NUMBER), .fallback = "0.99", .range = BETWEEN(0, 1),
     .help = "how much of the moving statistics a step keeps"},
    {FIELD(BatchNorm, epsilon, NUMBER), .fallback = "0.001", .range = ABOVE(0),
     .help = "added to the variance"},
    {FIELD(Options, center, BOOL), .fallback = "true", .help = "add beta"},
    {FIELD(Options, scale, BOOL), .fallback = "true", .help = "multiply by gamma"},
    WEIGHT_FIELDS(Options, beta, "zeros"),
    WEIGHT_FIELDS(Options, gamma, "ones"),
    INITIALIZER_FIELD(Options, moving_mean, "zeros"),
    INITIALIZER_FIELD(Options, moving_variance, "ones"),
    {FIELD(BatchNorm, renorm, BOOL), .fallback = "false",
     .help = "correct the batch's statistics towards the moving ones"},
    {FIELD(BatchNorm, renorm_clipping, RECORD), .fallback = "{}", .record = &clipping_record,
     .help = "bounds on renorm's corrections"},
    {FIELD(BatchNorm, renorm_momentum, NUMBER), .fallback = "0.99", .range = BETWEEN(0, 1),
     .help = "how much of renorm's own statistics a step keeps"},
    {FIELD(BatchNorm, fused, BOOL), .fallback = "true", .null_is_default = true,
     .help = "on images, let the moving variance follow the unbiased estimate"},
    {0},
};

static void add_state(Layer *layer, const char *role, WeightOptions options, float (*start)(float))
{
    layer_add_weight(layer, (Weight){role, SHAPE(shape_last(layer->shape)), options,
                                     .is_state = true, .start = start});
}

static bool build(Layer *layer, Error *error)
{
    const Options *options = layer->spec.options;
    layer->affine = true;
    layer->varies = layer->trainable;
    long axis = options->axis.count == 1 ? LIST_AT(options->axis, long, 0) : 0;
    if (axis != -1 && axis != (long)layer->shape.rank)
        return fail_layer(error, layer, "axis", "only the last axis can be normalized; use -1");

    Shape features = SHAPE(shape_last(layer->shape));
    if (options->scale)
        layer_add_weight(layer, (Weight){"gamma", features, .options = options->gamma});
    if (options->center)
        layer_add_weight(layer, (Weight){"beta", features, .options = options->beta});
    add_state(layer, "moving_mean", options->moving_mean, NULL);
    add_state(layer, "moving_variance", options->moving_variance, NULL);
    if (options->norm.renorm) {
        add_state(layer, "moving_stddev", options->moving_variance, sqrtf);
        add_state(layer, "renorm_mean", options->moving_mean, NULL);
        add_state(layer, "renorm_stddev", options->moving_variance, sqrtf);
    }
    layer->state_momentum = options->norm.momentum;
    return true;
}

static Value *lower(Graph *graph, const Layer *layer, Value *const *inputs)
{
    const Options *options = layer->spec.options;
    if (graph->training && layer->trainable)
        return emit_batch_norm(graph, &options->norm, inputs[0]);
    return emit_frozen_batch_norm(graph, &options->norm, inputs[0]);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    const Options *options = layer->spec.options;
    Shape features = SHAPE(shape_last(layer->shape));
    OnnxValue *x = onnx_channels_first(onnx, inputs[0]);
    OnnxValue *gamma = onnx_weight_or(onnx, "gamma", features, 1);
    OnnxValue *beta = onnx_weight_or(onnx, "beta", features, 0);
    OnnxValue *mean = onnx_weight(onnx, "moving_mean");
    OnnxValue *variance = onnx_weight(onnx, "moving_variance");
    OnnxValue *y = ONNX_OP(onnx, "BatchNormalization", x, gamma, beta, mean, variance);
    onnx_set_float(onnx, "epsilon", options->norm.epsilon);
    return y;
}

const LayerType layer_batch_normalization = {
    .component = {"BatchNormalization",
                  NULL,
                  "Normalizes each feature by the batch's statistics in training, and by their "
                  "moving averages otherwise.",
                  {sizeof(Options), .fields = fields}},
    .prefix = "batch_normalization",
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
