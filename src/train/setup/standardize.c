#include "train/setup/standardize.h"

#include "train/setup/masked_targets.h"

/* Welford's running moments, for each unit of a target's last axis. */
typedef struct UnitMoments {
    size_t units; /* fewer than the output has, if it is a window with its rows end to end */
    double count;
    double *mean, *squares; /* the second is the sum of the squared distances from the first */
} UnitMoments;

static void add_sample(void *context, const float *values, size_t count)
{
    UnitMoments *moments = context;
    moments->units = size_min(moments->units, count);
    for (size_t start = 0; start < count; start += moments->units) {
        moments->count++;
        for (size_t i = 0; i < moments->units; i++) {
            double value = values[start + i], distance = value - moments->mean[i];
            moments->mean[i] += distance / moments->count;
            moments->squares[i] += distance * (value - moments->mean[i]);
        }
    }
}

/* A unit that never varies is only centred. */
static Standardization finish(MemoryPool *pool, const UnitMoments *moments, size_t units)
{
    float *mean = pool_alloc(pool, units, sizeof *mean);
    float *deviation = pool_alloc(pool, units, sizeof *deviation);
    for (size_t i = 0; i < units; i++) {
        float spread = (float)sqrt(moments->squares[i % moments->units] / moments->count);
        mean[i] = (float)moments->mean[i % moments->units];
        deviation[i] = isnormal(spread) ? spread : 1;
    }
    return (Standardization){.units = units, .mean = mean, .deviation = deviation};
}

/* Targets and predictions are float32, so errors below its spacing at the mean are not seen. */
static void warn_of_coarse_units(const Port *port, const UnitMoments *moments, Notices *notices)
{
    enum { LEAST_STEPS = 100 }; /* in a deviation */
    for (size_t i = 0; i < moments->units; i++) {
        float mean = fabsf((float)moments->mean[i]), step = nextafterf(mean, INFINITY) - mean;
        double deviation = sqrt(moments->squares[i] / moments->count);
        if (deviation == 0 || deviation >= LEAST_STEPS * step)
            continue;
        notice_warn(notices,
                    "the targets of '%s' lie near %.9g, where float32 has steps of %g, but their "
                    "deviation is only %.3g, so predictions and metrics are coarse; subtract a "
                    "constant from them in the file",
                    port->name, moments->mean[i], step, deviation);
        return;
    }
}

static bool measure(Trainer *trainer, size_t column, Error *error)
{
    Network *network = &trainer->network;
    const Port *port = &network->objective.ports[column];
    MemoryPool scratch = {0};
    size_t units = shape_last(port->shape);
    UnitMoments moments = {
        .units = units,
        .mean = pool_alloc(&scratch, units, sizeof(double)),
        .squares = pool_alloc(&scratch, units, sizeof(double)),
    };
    size_t output = column - network->model.input_count;
    Dataset *train = trainer->train;
    bool ok = network->model.outputs[output]->masked
                  ? visit_masked_targets(network, train, output, add_sample, &moments, error)
                  : dataset_visit_target_rows(train, column, add_sample, &moments, error);
    if (ok) {
        warn_of_coarse_units(port, &moments, trainer->notices);
        decoding_set_standardization(network->decoding, port,
                                     finish(&network->pool, &moments, units));
    }
    pool_free(&scratch);
    return ok;
}

static bool have_same_columns(const PortDecoding *a, const PortDecoding *b)
{
    const List *left = &a->options.columns, *right = &b->options.columns;
    bool same = left->count == right->count;
    for (size_t i = 0; same && i < left->count; i++)
        same = text_equal(LIST_AT(*left, char *, i), LIST_AT(*right, char *, i));
    return same;
}

static bool standardize_output(Trainer *trainer, size_t output, Error *error)
{
    Network *network = &trainer->network;
    size_t column = network->model.input_count + output;
    const Port *port = &network->objective.ports[column];
    const PortDecoding *entry = decoding_find(network->decoding, port);
    if (!entry || !entry->options.standardize || entry->standardization.units)
        return true;
    const Component *loss = network->objective.scores[output].spec;
    if (((const LossType *)loss->type)->expects.targets == NEEDS_NO_ZEROS)
        return fail_at(error, loss->written->place,
                       "%s divides by the targets, and standardize centres those of '%s' on 0; use "
                       "the loss mae, or remove standardize",
                       loss->spelling, port->name);
    const PortDecoding *initial = decoding_find(trainer->initial_decoding, port);
    bool keeps_initial = initial && initial->standardization.units == shape_last(port->shape) &&
                         have_same_columns(initial, entry);
    if (!keeps_initial)
        return measure(trainer, column, error);
    decoding_set_standardization(network->decoding, port, initial->standardization);
    return true;
}

bool standardize_targets(Trainer *trainer, Error *error)
{
    Network *network = &trainer->network;
    for (size_t i = 0; i < network->model.output_count; i++)
        if (!standardize_output(trainer, i, error))
            return false;
    return network_apply_decoding(network, CHECKPOINT_LAST, error);
}
