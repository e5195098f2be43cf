#include "predict/ensemble.h"

#include <float.h>

#include "ops/loss/score.h"

/* The mean of one layer's output for one sample. */
typedef struct LayerMean {
    const Classes *classes;
    size_t terms;  /* how many numbers are summed: the output's, or its classes if it is logits */
    double *sums;  /* zero between samples */
    float *values; /* the result, and until then room for probabilities */
} LayerMean;

static LayerMean *means_new(const Sink *sink)
{
    LayerMean *means = pool_alloc(sink->pool, sink->layers.count, sizeof *means);
    for (size_t i = 0; i < sink->layers.count; i++) {
        const Classes *classes = &sink->outputs[i].classes;
        size_t size = shape_size(sink->layers.items[i]->shape);
        size_t terms = classes->from_logits ? classes->count : size;
        means[i] = (LayerMean){
            .classes = classes,
            .terms = terms,
            .sums = pool_alloc(sink->pool, terms, sizeof(double)),
            .values = pool_alloc(sink->pool, terms, sizeof(float)),
        };
    }
    return means;
}

/* A classifier's logits are averaged as the probabilities that they stand for. */
static void mean_add(LayerMean *mean, const float *output)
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

static const float *mean_finish(LayerMean *mean, size_t count)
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

static bool holds(const Prediction *member, uint32_t id)
{
    return member->sample && member->sample->id == id;
}

/* The first of the members whose sample has the least id; null once all have ended. */
static const Prediction *earliest(const Ensemble *ensemble)
{
    const Prediction *first = NULL;
    for (size_t i = 0; i < ensemble->count; i++) {
        const Prediction *member = &ensemble->members[i];
        if (member->sample && (!first || member->sample->id < first->sample->id))
            first = member;
    }
    return first;
}

/* Puts the means in `values`, and gives those to the sample, if several members hold it. */
static void average(const Ensemble *ensemble, uint32_t id, LayerMean *means, const float **values,
                    SinkSample *sample)
{
    size_t holders = 0;
    for (size_t m = 0; m < ensemble->count; m++)
        holders += holds(&ensemble->members[m], id);
    if (holders == 1)
        return;
    for (size_t i = 0; i < ensemble->sink->layers.count; i++) {
        for (size_t m = 0; m < ensemble->count; m++)
            if (holds(&ensemble->members[m], id))
                mean_add(&means[i], ensemble->members[m].sample->values[i]);
        values[i] = mean_finish(&means[i], holders);
    }
    sample->values = values;
}

static void count_non_finite(Ensemble *ensemble, const SinkSample *sample)
{
    Layers layers = ensemble->sink->layers;
    bool finite = true;
    for (size_t i = 0; i < layers.count; i++)
        finite &= row_is_finite(sample->values[i], shape_size(layers.items[i]->shape));
    if (finite)
        return;
    if (!ensemble->non_finite)
        ensemble->first_non_finite = sample->position;
    ensemble->non_finite++;
}

static bool move_past(Ensemble *ensemble, uint32_t id, Error *error)
{
    for (size_t i = 0; i < ensemble->count; i++)
        if (holds(&ensemble->members[i], id) && !prediction_next(&ensemble->members[i], error))
            return false;
    return true;
}

static bool put_samples(Ensemble *ensemble, Error *error)
{
    Sink *sink = ensemble->sink;
    LayerMean *means = ensemble->count > 1 ? means_new(sink) : NULL;
    const float **values = pool_alloc(sink->pool, sink->layers.count, sizeof *values);
    const Prediction *first = earliest(ensemble);
    size_t position = 0;
    for (; first && position < sink->samples; position++) {
        uint32_t id = first->sample->id;
        if (!kept_cells_read(&ensemble->kept, id, error))
            return false;
        SinkSample sample = {
            .position = position,
            .row = dataset_source_row(first->data, id),
            .fold = (size_t)(first - ensemble->members),
            .file = first->sample->file,
            .kept = ensemble->kept.cells,
            .values = first->sample->values,
            .loss = first->sample->loss,
        };
        if (means)
            average(ensemble, id, means, values, &sample);
        count_non_finite(ensemble, &sample);
        if (!sink->format->put(sink, &sample, error))
            return false;
        if (!move_past(ensemble, id, error))
            return false;
        first = earliest(ensemble);
    }
    if (first || position < sink->samples)
        return fail(error, STATUS_DATA,
                    "the folds do not agree on which samples this data has; predict with the run "
                    "of one fold");
    return true;
}

bool ensemble_run(Ensemble *ensemble, Error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < ensemble->count; i++)
        ok = prediction_begin(&ensemble->members[i], error);
    if (ok)
        ok = put_samples(ensemble, error);
    for (size_t i = 0; i < ensemble->count; i++)
        prediction_close(&ensemble->members[i]);
    return ok;
}
