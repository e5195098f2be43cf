#include "layers/axes.h"
#include "layers/onnx.h"
#include "layers/options.h"
#include "ops/image/brightness.h"

typedef struct BrightnessOptions {
    List factor, value_range; /* of double */
    long seed;
} BrightnessOptions;

static const Field fields[] = {
    {FIELD(BrightnessOptions, factor, LIST),
     .item = &(const Field){.kind = FIELD_NUMBER, .range = BETWEEN(-1, 1)},
     .help = "f for a shift in [-f, f], or [lower, upper], as shares of value_range"},
    {FIELD(BrightnessOptions, value_range, LIST), .fallback = "[0, 255]",
     .item = &(const Field){.kind = FIELD_NUMBER},
     .help = "the values of black and white; [0, 1] after a Rescaling by 1/255"},
    SEED_FIELD(BrightnessOptions),
    {0},
};

static bool build(Layer *layer, Error *error)
{
    const BrightnessOptions *options = layer->spec.options;
    layer->varies = layer->affine = true;
    if (options->factor.count < 1 || options->factor.count > 2)
        return fail_layer(error, layer, "factor", "factor is a number, or a pair [lower, upper]");
    if (options->value_range.count != 2)
        return fail_layer(error, layer, "value_range", "value_range is a pair, such as [0, 255]");
    return layer_reads_images(layer, error);
}

/* As in Keras, a pair may be in either order, and a lone f is [-f, f]. */
static Interval between(List ends)
{
    double first = LIST_AT(ends, double, 0);
    double second = ends.count == 2 ? LIST_AT(ends, double, 1) : -first;
    return interval_hull(interval_point(first), interval_point(second));
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    if (!graph->training)
        return call->inputs[0];
    const BrightnessOptions *options = layer->spec.options;
    Interval values = between(options->value_range);
    Interval shifts = interval_scale(between(options->factor), values.high - values.low);
    RandomBrightness brightness = {.least_shift = shifts.low,
                                   .greatest_shift = shifts.high,
                                   .black = (float)values.low,
                                   .white = (float)values.high,
                                   .rng = layer_rng(call->name, options->seed)};
    return emit_random_brightness(graph, brightness, call->inputs[0]);
}

const LayerType layer_random_brightness = {
    .component = {.name = "RandomBrightness",
                  .help = "In training, adds one number to each image, and clips to value_range.",
                  .options = {.size = sizeof(BrightnessOptions), .fields = fields}},
    .prefix = "random_brightness",
    .build = build,
    .lower = lower,
    .onnx = onnx_identity,
};
