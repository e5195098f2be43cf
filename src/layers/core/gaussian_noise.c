#include "layers/onnx.h"
#include "layers/options.h"
#include "ops/elementwise/noise.h"
#include "ops/shape/reshape.h"

typedef struct GaussianNoiseOptions {
    double stddev;
    long seed;
} GaussianNoiseOptions;

static const Field fields[] = {
    {FIELD(GaussianNoiseOptions, stddev, NUMBER), .range = AT_LEAST(0),
     .help = "the standard deviation of the noise"},
    SEED_FIELD(GaussianNoiseOptions),
    {0},
};

static bool build(Layer *layer, Error *error)
{
    (void)error;
    const GaussianNoiseOptions *options = layer->spec.options;
    layer->affine = true;
    layer->varies = options->stddev > 0;
    return true;
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    const GaussianNoiseOptions *options = layer->spec.options;
    if (!graph->training || !layer->varies)
        return emit_reshape(graph, call->inputs[0], layer->shape);
    GaussianNoise noise = {.stddev = (float)options->stddev,
                           .rng = layer_rng(call->name, options->seed)};
    return emit_gaussian_noise(graph, noise, call->inputs[0]);
}

const LayerType layer_gaussian_noise = {
    .component = {.name = "GaussianNoise",
                  .help = "In training, adds normal noise to each element.",
                  .options = {.size = sizeof(GaussianNoiseOptions), .fields = fields}},
    .prefix = "gaussian_noise",
    .keeps_mask = true,
    .keeps_range = true,
    .build = build,
    .lower = lower,
    .onnx = onnx_identity,
};
