#include "predict/mean.h"

#include <float.h>

LayerMean *layer_means_new(MemoryPool *pool, Layers layers, const OutputMeaning *outputs)
{
    LayerMean *means = pool_alloc(pool, layers.count, sizeof *means);
    for (size_t i = 0; i < layers.count; i++) {
        const Classes *classes = &outputs[i].classes;
        size_t size = shape_size(layers.items[i]->shape);
        size_t terms = classes->from_logits ? classes->count : size;
        means[i] = (LayerMean){
            .classes = classes,
            .terms = terms,
            .sums = pool_alloc(pool, terms, sizeof(double)),
            .values = pool_alloc(pool, terms, sizeof(float)),
        };
    }
    return means;
}

void layer_mean_add(LayerMean *mean, const float *output)
{
    if (mean->classes->from_logits) {
        classes_decide(mean->classes, output, mean->values);
        output = mean->values;
    }
    for (size_t i = 0; i < mean->terms; i++)
        mean->sums[i] += output[i];
}

/* It stays finite for a probability of 0, and NaN for NaN. */
static float log_probability(float probability)
{
    return logf(probability < FLT_MIN ? FLT_MIN : probability);
}

const float *layer_mean_finish(LayerMean *mean, size_t count)
{
    bool logits = mean->classes->from_logits;
    for (size_t i = 0; i < mean->terms; i++) {
        float value = (float)(mean->sums[i] / (double)count);
        mean->values[i] = logits ? log_probability(value) : value;
        mean->sums[i] = 0;
    }
    if (logits && mean->classes->binary)
        mean->values[0] = mean->values[1] - mean->values[0];
    return mean->values;
}
