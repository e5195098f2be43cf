#include "train/setup/adapt.h"

#include "model/program.h"

enum { MOST_ROWS = 256, MOST_FLOATS = 1 << 20 }; /* of one batch */

/* Sums of the differences from the first values seen, so that a large mean costs no precision. */
typedef struct Moment {
    double origin, sum, squares;
} Moment;

typedef struct Moments {
    Moment *features;
    size_t width, count;
} Moments;

static void add_sample(Moments *moments, const float *sample, size_t size)
{
    for (const float *row = sample; row < sample + size; row += moments->width) {
        for (size_t j = 0; j < moments->width; j++) {
            Moment *moment = &moments->features[j];
            moment->origin = moments->count ? moment->origin : row[j];
            double difference = row[j] - moment->origin;
            moment->sum += difference;
            moment->squares += difference * difference;
        }
        moments->count++;
    }
}

static bool measure(const Program *program, Dataset *data, Moments *moments, Error *error)
{
    const Value *x = program->fetched[0];
    if (!dataset_begin(data, (Pass){.batch_size = program->graph.batch_size}, error))
        return false;
    Step step = {0};
    while (dataset_next(data, &step.batch, error)) {
        step.total_rows = step.batch.rows;
        if (!step.total_rows)
            return true;
        plan_run(program->plan, &step);
        for (size_t i = 0; i < step.batch.rows; i++)
            add_sample(moments, value_sample(x, i), shape_size(x->shape));
    }
    return false;
}

static void store(const Layer *layer, const Moments *moments)
{
    float *means = layer_weight(layer, "mean")->data;
    float *variances = layer_weight(layer, "variance")->data;
    double count = (double)moments->count;
    for (size_t j = 0; j < moments->width; j++) {
        Moment moment = moments->features[j];
        double offset = moment.sum / count;
        means[j] = (float)(moment.origin + offset);
        variances[j] = (float)fmax(moment.squares / count - offset * offset, 0);
    }
    *layer_weight(layer, "count")->data = (float)count;
}

static bool adapt(const Model *model, const Layer *layer, const Engine *engine, Dataset *data,
                  Error *error)
{
    size_t floats = 1;
    for (size_t i = 0; i < model->input_count; i++)
        floats += shape_size(model->layers[i]->shape);
    size_t rows = size_min(MOST_FLOATS / (floats + shape_size(layer->shape)) + 1, MOST_ROWS);
    ProgramRequest request = {MODE_PREDICT, rows, .fetches = {layer->inputs, 1}};
    MemoryPool pool = {0};
    Moments moments = {.width = shape_size(layer_weight(layer, "mean")->shape)};
    moments.features =
        pool_alloc_large(&pool, moments.width * sizeof(Moment), "the data's statistics", error);
    const Program *program =
        moments.features ? program_new(&pool, model, NULL, engine, request, error) : NULL;
    bool ok = program && measure(program, data, &moments, error);
    if (ok && moments.count)
        store(layer, &moments);
    pool_free(&pool);
    return ok;
}

bool model_adapt(const Model *model, const Engine *engine, Dataset *data, Error *error)
{
    for (size_t i = 0; i < model->layer_count; i++) {
        const Layer *layer = model->layers[i];
        if (layer->adapts && layer->used && *layer_weight(layer, "count")->data == 0 &&
            !adapt(model, layer, engine, data, error))
            return false;
    }
    return true;
}
