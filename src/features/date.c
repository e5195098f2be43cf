/* A column of dates. A cell's value is its seconds since 1970, and the model sees a trend, and a
 * sine and a cosine for each cycle, so that the end of one turn lies beside the start of the next.
 */
#include "formats/text/date.h"

#include "features/feature.h"

typedef struct DateOptions {
    const char *format;
    DateOrder order;
} DateOptions;

typedef struct DateState {
    double mean, deviation;
    List periods; /* of the cycles, in days */
    bool flags_gaps;
} DateState;

static const char *const orders[] = {"auto", "day_first", "month_first", NULL};

static bool sniff(MemoryPool *pool, const void *options, FeatureCell cell, const Tree **resolved)
{
    const DateOptions *stated = options;
    if (stated->format || stated->order != DATE_ORDER_UNKNOWN)
        return true;
    ParsedDate date = date_parse(cell.text, DATE_ORDER_UNKNOWN);
    if (date.proven_order != DATE_ORDER_UNKNOWN) {
        const Tree *order = tree_text(pool, orders[date.proven_order], (*resolved)->place);
        *resolved = tree_with(pool, *resolved, "order", order);
    }
    return date.spelling == DATE_CERTAIN;
}

static bool read_date(const void *options, FeatureCell cell, double *value, Error *error)
{
    const DateOptions *stated = options;
    ParsedDate date = stated->format ? date_parse_format(cell.text, stated->format)
                                     : date_parse(cell.text, stated->order);
    *value = date.seconds;
    if (date.spelling == DATE_AMBIGUOUS)
        return fail(error, STATUS_DATA,
                    "could have the day or the month first; write the feature as {type: Date, "
                    "order: day_first} or month_first, or give a format such as \"%%d/%%m/%%Y\"");
    if (date.spelling != DATE_NONE)
        return true;
    if (stated->format)
        return fail(error, STATUS_DATA, "is not a date in the format '%s'", stated->format);
    if (date_parse(cell.text, DATE_ORDER_UNKNOWN).spelling != DATE_NONE)
        return fail(error, STATUS_DATA,
                    "is not a date in the column's order, which is %s; write all its dates one way",
                    orders[stated->order]);
    return fail(error, STATUS_DATA,
                "is not a date in a usual spelling; correct it, list it under missing, or give the "
                "feature a format, as in {type: Date, format: \"%%d/%%m/%%y\"}");
}

/* From 0 up to 1. */
static double phase_of(double seconds, double days)
{
    double period = days * SECONDS_A_DAY;
    return (seconds - floor(seconds / period) * period) / period;
}

static bool phase_varies(const ColumnTally *tally, double days)
{
    for (size_t i = 1; i < tally->sample_count; i++)
        if (phase_of(tally->sample[i], days) != phase_of(tally->sample[0], days))
            return true;
    return false;
}

/* A cycle that stood still in training, as the day does if there are no times, is left out. */
json_t *feature_date_fit(const void *options, const ColumnTally *tally, Error *error)
{
    (void)options, (void)error;
    static const double day_week_year[] = {1, 7, 365.2425};
    json_t *periods = json_array();
    for (size_t i = 0; i < COUNT_OF(day_week_year); i++)
        if (phase_varies(tally, day_week_year[i]))
            json_array_append_new(periods, json_real(day_week_year[i]));
    return json_pack("{s:f, s:f, s:o, s:b}", "mean", tally->mean, "deviation",
                     tally_deviation(tally), "periods", periods, "flags_gaps", tally->gaps > 0);
}

static void prepare(MemoryPool *pool, Feature *feature)
{
    (void)pool;
    const DateState *state = feature->state;
    feature->width = 1 + 2 * state->periods.count + state->flags_gaps;
}

static void encode(const Feature *feature, double value, float *out)
{
    const DateState *state = feature->state;
    if (isnan(value)) {
        if (state->flags_gaps)
            out[feature->width - 1] = 1;
        return;
    }
    out[0] = feature_standardize(value, state->mean, state->deviation);
    for (size_t i = 0; i < state->periods.count; i++) {
        double angle = 2 * M_PI * phase_of(value, LIST_AT(state->periods, double, i));
        out[1 + 2 * i] = (float)sin(angle);
        out[2 + 2 * i] = (float)cos(angle);
    }
}

static bool is_unexpected(const Feature *feature, double value)
{
    const DateState *state = feature->state;
    return isnan(value) && !state->flags_gaps;
}

static bool check_options(void *record, const Tree *written, Error *error)
{
    const DateOptions *options = record;
    if (options->format && options->order != DATE_ORDER_UNKNOWN)
        return fail_at(error, tree_place(written, "order"),
                       "give either format or order, not both");
    if (options->format && !strchr(options->format, '%'))
        return fail_at(error, tree_place(written, "format"),
                       "format is one of strptime's, such as \"%%d/%%m/%%Y %%H:%%M\"");
    return true;
}

static const Field state_fields[] = {
    {FIELD(DateState, mean, NUMBER)},
    {FIELD(DateState, deviation, NUMBER)},
    {FIELD(DateState, periods, LIST),
     .item = &(const Field){.kind = FIELD_NUMBER, .range = ABOVE(0)}},
    {FIELD(DateState, flags_gaps, BOOL)},
    {0},
};

static const Field fields[] = {
    {FIELD(DateOptions, format, TEXT), .fallback = "null",
     .help = "as for strptime; by default any usual spelling"},
    {FIELD(DateOptions, order, CHOICE), .choices = orders, .fallback = "auto",
     .help = "how to read 03/04/2024; by default as other dates in the training file show"},
    {0},
};

const FeatureType feature_date = {
    .component =
        {
            .name = "Date",
            .help = "A date, with or without a time: a trend, and cycles of the day, the week and "
                    "the year.",
            .options = {.size = sizeof(DateOptions),
                        .fields = fields,
                        .check = check_options,
                        .is_terse = true},
        },
    .state = {.size = sizeof(DateState), .fields = state_fields},
    .spelling = "format order",
    .sniff = sniff,
    .read = read_date,
    .prepare = prepare,
    .encode = encode,
    .is_unexpected = is_unexpected,
};
