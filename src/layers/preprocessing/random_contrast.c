#include "layers/axes.h"
#include "layers/onnx.h"
#include "layers/options.h"
#include "ops/image/contrast.h"

typedef struct ContrastOptions {
    List factor; /* of double */
    long seed;
} ContrastOptions;

static const Field fields[] = {
    {FIELD(ContrastOptions, factor, LIST),
     .item = &(const Field){.kind = FIELD_NUMBER, .range = AT_LEAST(0)},
     .help = "f for a gain in [1 - f, 1 + f], or [lower, upper] for [1 - lower, 1 + upper]"},
    SEED_FIELD(ContrastOptions),
    {0},
};

static bool build(Layer *layer, Error *error)
{
    const List *factor = &((const ContrastOptions *)layer->spec.options)->factor;
    layer->varies = layer->affine = true;
    if (factor->count < 1 || factor->count > 2 || LIST_AT(*factor, double, 0) > 1)
        return fail_layer(
            error, layer, "factor",
            "factor is a number up to 1, or a pair [lower, upper] with lower up to 1");
    return layer_reads_images(layer, error);
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    if (!graph->training)
        return call->inputs[0];
    const ContrastOptions *options = layer->spec.options;
    List factor = options->factor;
    RandomContrast contrast = {.least_gain = 1 - LIST_AT(factor, double, 0),
                               .greatest_gain = 1 + LIST_AT(factor, double, factor.count - 1),
                               .rng = layer_rng(call->name, options->seed)};
    return emit_random_contrast(graph, contrast, call->inputs[0]);
}

const LayerType layer_random_contrast = {
    .component = {.name = "RandomContrast",
                  .help = "In training, scales each channel about its mean, and clips to [0, 255].",
                  .options = {.size = sizeof(ContrastOptions), .fields = fields}},
    .prefix = "random_contrast",
    .build = build,
    .lower = lower,
    .onnx = onnx_identity,
};
