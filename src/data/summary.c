#include "data/summary.h"

#include "features/units.h"

enum {
    MOST_VALUES = 1 << 22, /* that are looked at, or decoded from a stream */
    MOST_STREAMED = 4096,  /* samples */
    LEAST_SAMPLES = 16,    /* however large they are */
    BATCH_SIZE = 16,
    MOST_COPIED = 8,       /* elements of a target whose copies are looked for */
    MOST_COMPARED = 16384, /* elements of an input that may be such a copy */
    LEAST_MATCHES = 8,     /* samples, before a match is more than chance */
};

#define SHARE_TOLERANCE 0.01 /* of a sum of 1, for shares that a file has rounded */
#define COPY_TOLERANCE 1e-6  /* relative, for the rounding of a scale */

/* A pair of elements that have been equal so far. */
typedef struct CopyCandidate {
    size_t input, input_element, target_element;
    size_t changes; /* the samples in which the value was not that of the first */
} CopyCandidate;

typedef struct TargetSums {
    float *first;        /* the first sample */
    double sum, squares; /* of the differences from its first value */
    CopyCandidate *candidates;
    size_t candidate_count;
} TargetSums;

typedef struct Survey {
    MemoryPool pool;
    const Port *ports;
    size_t port_count;
    size_t input_values, target_values; /* of one sample */

    /* By port. */
    Units *units;
    TargetSums *sums;
    TargetSummary *summaries;
} Survey;

/* One sample of a batch. */
typedef struct SampleView {
    const Batch *batch;
    size_t index;
} SampleView;

static float element_of(SampleView sample, size_t port, size_t element)
{
    return batch_element(sample.batch, port, sample.index, element);
}

static bool still_matches(const Survey *survey, SampleView sample, size_t port, CopyCandidate pair)
{
    Units from = survey->units[pair.input], to = survey->units[port];
    double in_file =
        (element_of(sample, pair.input, pair.input_element) - from.offset) / from.scale;
    double target = element_of(sample, port, pair.target_element);
    double size = fabs(target) + fabs(to.offset) + fabs(from.offset * to.scale / from.scale);
    return fabs(in_file * to.scale + to.offset - target) <= COPY_TOLERANCE * size;
}

/* A model that is to give back most of its inputs is an autoencoder, and its copies are meant. */
static bool may_leak(const Survey *survey, const Port *target)
{
    bool reconstructs = survey->target_values > size_max(survey->input_values / 2, 1);
    return target->kind == PORT_VALUES && shape_size(target->shape) <= MOST_COPIED && !reconstructs;
}

static void find_candidates(Survey *survey, SampleView sample, size_t port)
{
    TargetSums *sums = &survey->sums[port];
    size_t target_size = shape_size(survey->ports[port].shape);
    for (size_t input = 0; !survey->ports[input].is_target; input++) {
        size_t input_size = shape_size(survey->ports[input].shape);
        if (input_size > MOST_COMPARED)
            continue;
        for (size_t i = 0; i < input_size * target_size; i++) {
            CopyCandidate pair = {
                .input = input,
                .input_element = i / target_size,
                .target_element = i % target_size,
            };
            if (still_matches(survey, sample, port, pair))
                POOL_PUSH(&survey->pool, sums->candidates, sums->candidate_count, pair);
        }
    }
}

static void narrow_candidates(Survey *survey, SampleView sample, size_t port)
{
    TargetSums *sums = &survey->sums[port];
    size_t kept = 0;
    for (size_t i = 0; i < sums->candidate_count; i++) {
        CopyCandidate pair = sums->candidates[i];
        float target = element_of(sample, port, pair.target_element);
        pair.changes += target != sums->first[pair.target_element];
        if (still_matches(survey, sample, port, pair))
            sums->candidates[kept++] = pair;
    }
    sums->candidate_count = kept;
}

static void add_row(Survey *survey, SampleView sample, size_t port, size_t start)
{
    TargetSummary *summary = &survey->summaries[port];
    TargetSums *sums = &survey->sums[port];
    size_t width = shape_last(survey->ports[port].shape), set = 0;
    double total = 0;
    bool has_negative = false;
    for (size_t i = start; i < start + width; i++) {
        float value = element_of(sample, port, i);
        double difference = (double)value - sums->first[0];
        sums->sum += difference;
        sums->squares += difference * difference;
        if (value < summary->range.low)
            summary->range.low = value;
        if (value > summary->range.high)
            summary->range.high = value;
        summary->varies |= value != sums->first[i];
        summary->zeros += value == 0;
        summary->ones += value == 1;
        set += value > 0.5F;
        total += value;
        has_negative |= value < 0;
    }
    summary->values += width;
    summary->rows++;
    summary->rows_none_set += set == 0;
    summary->rows_several_set += set > 1;
    summary->rows_of_shares += !has_negative && fabs(total - 1) <= SHARE_TOLERANCE;
}

static void add_first(Survey *survey, SampleView sample, size_t port)
{
    size_t size = shape_size(survey->ports[port].shape);
    float *first = pool_alloc(&survey->pool, size, sizeof *first);
    for (size_t i = 0; i < size; i++)
        first[i] = element_of(sample, port, i);
    survey->sums[port].first = first;
    survey->summaries[port].range = interval_point(first[0]);
    if (may_leak(survey, &survey->ports[port]))
        find_candidates(survey, sample, port);
}

static void add_sample(Survey *survey, SampleView sample)
{
    for (size_t port = 0; port < survey->port_count; port++) {
        Shape shape = survey->ports[port].shape;
        if (!survey->ports[port].is_target)
            continue;
        if (survey->summaries[port].samples == 0)
            add_first(survey, sample, port);
        narrow_candidates(survey, sample, port);
        size_t size = shape_size(shape);
        for (size_t start = 0; start < size; start += shape_last(shape))
            add_row(survey, sample, port, start);
        survey->summaries[port].samples++;
    }
}

/* Passing over samples in memory costs nothing, but a stream decodes all of each, inputs too. */
static void add_samples(Survey *survey, Dataset *dataset)
{
    size_t end = dataset_count(dataset), stride = 1;
    if (dataset_stats(dataset).streams) {
        size_t affordable = MOST_VALUES / (survey->input_values + survey->target_values);
        end = size_min(size_max(affordable, LEAST_SAMPLES), MOST_STREAMED);
    } else {
        stride = divide_up(end, size_max(MOST_VALUES / survey->target_values, LEAST_SAMPLES));
    }
    Error error;
    Batch batch;
    if (!dataset_begin(dataset, (DataPass){.batch_size = BATCH_SIZE}, &error))
        return;
    for (size_t position = 0; position < end; position += batch.rows) {
        if (!dataset_next(dataset, &batch, &error) || batch.rows == 0)
            return;
        for (size_t i = 0; i < batch.rows; i++)
            if ((position + i) % stride == 0)
                add_sample(survey, (SampleView){.batch = &batch, .index = i});
    }
}

static void finish(const Survey *survey, size_t port, size_t all_samples)
{
    TargetSummary *summary = &survey->summaries[port];
    const TargetSums *sums = &survey->sums[port];
    double shift = sums->sum / (double)summary->values;
    summary->mean = sums->first[0] + shift;
    summary->deviation = sqrt(fmax(sums->squares / (double)summary->values - shift * shift, 0));
    summary->is_complete = summary->samples == all_samples;
    for (size_t i = 0; summary->samples >= LEAST_MATCHES && i < sums->candidate_count; i++) {
        CopyCandidate pair = sums->candidates[i];
        if (pair.changes >= LEAST_MATCHES / 2) {
            summary->copy.input = &survey->ports[pair.input];
            summary->copy.element = pair.input_element;
            return;
        }
    }
}

TargetSummary *dataset_summarize(MemoryPool *pool, Dataset *dataset, const Port *ports,
                                 size_t port_count, const Decoding *decoding)
{
    Survey survey = {
        .ports = ports,
        .port_count = port_count,
        .summaries = pool_alloc(pool, port_count, sizeof(TargetSummary)),
    };
    survey.units = pool_alloc(&survey.pool, port_count, sizeof(Units));
    survey.sums = pool_alloc(&survey.pool, port_count, sizeof(TargetSums));
    for (size_t i = 0; i < port_count; i++) {
        survey.units[i] = units_of_port(decoding, &ports[i]);
        if (ports[i].is_target)
            survey.target_values += shape_size(ports[i].shape);
        else
            survey.input_values += shape_size(ports[i].shape);
    }
    if (survey.target_values)
        add_samples(&survey, dataset);
    for (size_t i = 0; i < port_count; i++)
        if (survey.summaries[i].samples)
            finish(&survey, i, dataset_count(dataset));
    pool_free(&survey.pool);
    return survey.summaries;
}
