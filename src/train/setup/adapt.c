#include "train/setup/adapt.h"

#include "train/setup/sample_pass.h"

enum { MOST_ROWS = 256, MOST_FLOATS = 1 << 20 }; /* of one batch */

/* Sums of the differences from the first values seen, so that a large mean costs no precision. */
typedef struct FeatureSums {
    double origin, sum, squares;
} FeatureSums;

typedef struct LayerSums {
    const Value *x;
    FeatureSums *features;
    size_t width, count;
} LayerSums;

static void add_sample(void *context, const Batch *batch, size_t index)
{
    (void)batch;
    LayerSums *sums = context;
    const float *sample = value_sample(sums->x, index);
    const size_t size = shape_size(sums->x->shape);
    for (const float *row = sample; row < sample + size; row += sums->width) {
        for (size_t j = 0; j < sums->width; j++) {
            FeatureSums *feature = &sums->features[j];
            if (sums->count == 0)
                feature->origin = row[j];
            double difference = row[j] - feature->origin;
            feature->sum += difference;
            feature->squares += difference * difference;
        }
        sums->count++;
    }
}

static void store(const Layer *layer, const LayerSums *sums)
{
    float *means = layer_weight(layer, "mean")->data;
    float *variances = layer_weight(layer, "variance")->data;
    double count = (double)sums->count;
    for (size_t j = 0; j < sums->width; j++) {
        FeatureSums feature = sums->features[j];
        double offset = feature.sum / count;
        means[j] = (float)(feature.origin + offset);
        variances[j] = (float)fmax(feature.squares / count - offset * offset, 0);
    }
    *layer_weight(layer, "count")->data = (float)count;
}

static bool adapt_layer(MemoryPool *pool, const Model *model, const Layer *layer,
                        const Engine *engine, Dataset *data, Error *error)
{
    LayerSums sums = {.width = shape_size(layer_weight(layer, "mean")->shape)};
    sums.features =
        pool_alloc_large(pool, sums.width * sizeof(FeatureSums), "the data's statistics", error);
    if (!sums.features)
        return false;

    size_t sample_floats = 1 + shape_size(layer->shape);
    for (size_t i = 0; i < model->input_count; i++)
        sample_floats += shape_size(model->layers[i]->shape);
    ProgramRequest request = {
        .mode = MODE_PREDICT,
        .batch_size = size_min(MOST_FLOATS / sample_floats + 1, MOST_ROWS),
        .fetches = {layer->inputs, 1},
        .fetches_raw = true,
    };
    const Program *program = program_new(pool, model, NULL, engine, request, error);
    if (!program)
        return false;
    sums.x = program->fetched[0];
    if (!visit_results(program, data, add_sample, &sums, error))
        return false;
    if (sums.count)
        store(layer, &sums);
    return true;
}

bool adapt_model(const Model *model, const Engine *engine, Dataset *data, Error *error)
{
    for (size_t i = 0; i < model->layer_count; i++) {
        const Layer *layer = model->layers[i];
        if (!layer->adapts || !layer->used || *layer_weight(layer, "count")->data != 0)
            continue;
        MemoryPool pool = {0};
        bool ok = adapt_layer(&pool, model, layer, engine, data, error);
        pool_free(&pool);
        if (!ok)
            return false;
    }
    return true;
}
