/* A column of numbers: standardised, or spread over piecewise-linear bins (Gorishniy et al. 2022,
 * "On Embeddings for Numerical Features in Tabular Deep Learning"). */
#include "features/feature.h"

/* At most one training row in a hundred lies further from the mean (Chebyshev). */
enum { FAR_DEVIATIONS = 10 };

typedef struct NumberOptions {
    long bins;
    const char *unit;
} NumberOptions;

typedef struct NumberState {
    double mean, deviation, median;
    List edges;   /* of the bins, rising; empty without bins */
    List centres; /* the mean of each bin's element in training */
    bool flags_gaps;
} NumberState;

static bool read_number(const void *options, FeatureCell cell, double *value, Error *error)
{
    const NumberOptions *stated = options;
    CellNumber number = cell_parse_amount(bytes_of_text(cell.text), stated->unit, cell.decimal);
    *value = number.value;
    if (isfinite((float)number.value))
        return true;
    if (number.spelling == SPELLS_AMBIGUOUS)
        return fail(error, STATUS_DATA, CELL_AMBIGUITY "; " CELL_SET_DECIMAL);
    if (number.spelling == SPELLS_NUMBER)
        return fail(error, STATUS_DATA, "is too large for float32");
    return fail(error, STATUS_DATA,
                "is not a finite number; correct it, list it under missing if it stands for a gap, "
                "give the feature a unit such as \"$\", or make the column a Category");
}

/* 0 below the bin, 1 above it, and a straight line between. */
static double bin_fill(const double *edges, size_t bin, double value)
{
    if (value <= edges[bin])
        return 0;
    if (value >= edges[bin + 1])
        return 1;
    return (value - edges[bin]) / (edges[bin + 1] - edges[bin]);
}

/* Writes bins + 1 of the `sorted` numbers, from the least to the greatest. */
static void take_quantiles(const double *sorted, size_t count, size_t bins, double *out)
{
    for (size_t i = 0; i <= bins; i++)
        out[i] = sorted[(i * (count - 1) + bins / 2) / bins];
}

/* Quantiles of the values put edges where the rows are. Those of the distinct values also divide a
 * column that is mostly one value, such as an amount that is usually zero. */
static double *find_edges(MemoryPool *pool, const ColumnTally *tally, size_t bins, size_t *count)
{
    double *edges = pool_alloc(pool, 2 * (bins + 1), sizeof *edges);
    take_quantiles(tally->sample, tally->sample_count, bins, edges);
    double *distinct = pool_copy(pool, tally->sample, tally->sample_count * sizeof *distinct);
    size_t distinct_count = numbers_make_distinct(distinct, tally->sample_count);
    take_quantiles(distinct, distinct_count, bins, edges + bins + 1);
    *count = numbers_make_distinct(edges, 2 * (bins + 1));
    return edges;
}

static double mean_fill(const ColumnTally *tally, const double *edges, size_t bin)
{
    double sum = 0;
    for (size_t i = 0; i < tally->sample_count; i++)
        sum += bin_fill(edges, bin, tally->sample[i]);
    return sum / (double)tally->sample_count;
}

static void fit_bins(const ColumnTally *tally, size_t bins, json_t *state)
{
    MemoryPool pool = {0};
    size_t count;
    const double *edges = find_edges(&pool, tally, bins, &count);
    json_t *edge_list = json_array(), *centres = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(edge_list, json_real(edges[i]));
    for (size_t bin = 0; bin + 1 < count; bin++)
        json_array_append_new(centres, json_real(mean_fill(tally, edges, bin)));
    json_object_set_new(state, "edges", edge_list);
    json_object_set_new(state, "centres", centres);
    pool_free(&pool);
}

/* A flag that training never raised would add its untrained weights to a prediction. */
json_t *feature_number_fit(const void *options, const ColumnTally *tally, Error *error)
{
    (void)error;
    const NumberOptions *number = options;
    json_t *state =
        json_pack("{s:f, s:f, s:f, s:b}", "mean", tally->mean, "deviation", tally_deviation(tally),
                  "median", tally_median(tally), "flags_gaps", tally->gaps > 0);
    if (number->bins > 0 && tally->least < tally->most)
        fit_bins(tally, (size_t)number->bins, state);
    return state;
}

static void prepare(MemoryPool *pool, Feature *feature)
{
    (void)pool;
    const NumberState *state = feature->state;
    feature->width = size_max(state->centres.count, 1) + state->flags_gaps;
}

static void encode(const Feature *feature, double value, float *out)
{
    const NumberState *state = feature->state;
    if (isnan(value)) {
        value = state->median;
        if (state->flags_gaps)
            out[feature->width - 1] = 1;
    }
    if (!state->centres.count)
        out[0] = feature_standardize(value, state->mean, state->deviation);
    const double *edges = state->edges.items, *centres = state->centres.items;
    for (size_t bin = 0; bin < state->centres.count; bin++)
        out[bin] = (float)(bin_fill(edges, bin, value) - centres[bin]);
}

static bool is_unexpected(const Feature *feature, double value)
{
    const NumberState *state = feature->state;
    if (isnan(value))
        return !state->flags_gaps;
    return state->deviation > 0 && fabs(value - state->mean) > FAR_DEVIATIONS * state->deviation;
}

static bool check_state(void *record, const Tree *written, Error *error)
{
    const NumberState *state = record;
    if (state->centres.count && state->edges.count != state->centres.count + 1)
        return fail_at(error, written->place, "bins need one more edge than centres");
    return true;
}

static const Field number_item = {.kind = FIELD_NUMBER};

static const Field state_fields[] = {
    {FIELD(NumberState, mean, NUMBER)},
    {FIELD(NumberState, deviation, NUMBER)},
    {FIELD(NumberState, median, NUMBER)},
    {FIELD(NumberState, edges, LIST), .item = &number_item, .fallback = "null"},
    {FIELD(NumberState, centres, LIST), .item = &number_item, .fallback = "null"},
    {FIELD(NumberState, flags_gaps, BOOL)},
    {0},
};

static const Field fields[] = {
    {FIELD(NumberOptions, bins, INT), .range = BETWEEN(1, 1024), .fallback = "null",
     .help = "spread it over bins, with edges at so many quantiles of the values and so many of "
             "the distinct values"},
    {FIELD(NumberOptions, unit, TEXT), .fallback = "null",
     .help = "a sign or a word that may stand before or after the number, such as $, % or kg"},
    {0},
};

const FeatureType feature_number = {
    .component =
        {
            .name = "Number",
            .help = "A number, standardised or in piecewise-linear bins. A gap gets the median "
                    "and a flag.",
            .options = {.size = sizeof(NumberOptions), .fields = fields, .is_terse = true},
        },
    .state = {.size = sizeof(NumberState), .fields = state_fields, .check = check_state},
    .spelling = "unit",
    .read = read_number,
    .prepare = prepare,
    .encode = encode,
    .is_unexpected = is_unexpected,
};
