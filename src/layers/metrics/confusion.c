/* The four counts of a confusion matrix at given thresholds, and Precision and Recall from them.
 * Every unit of every row is one decision. */
#include "layers/metrics/metric.h"

typedef struct ConfusionOptions {
    List thresholds;      /* of double */
    long top_k, class_id; /* only Precision and Recall have these */
} ConfusionOptions;

/* The counters of one threshold: twice the prediction plus the truth. */
enum { TRUE_NEGATIVES, FALSE_NEGATIVES, FALSE_POSITIVES, TRUE_POSITIVES, OUTCOMES };

static size_t threshold_count(const void *options, size_t width)
{
    (void)width;
    return size_max(((const ConfusionOptions *)options)->thresholds.count, 1);
}

static size_t counter_count(const void *options, size_t width)
{
    return OUTCOMES * threshold_count(options, width);
}

static float threshold_at(const ConfusionOptions *options, size_t index)
{
    if (options->thresholds.count)
        return (float)LIST_AT(options->thresholds, double, index);
    return options->top_k > 0 ? -INFINITY : 0.5F;
}

/* Of equal units, the earlier come first. */
static bool is_in_top(const ScoreRow *row, size_t unit, long k)
{
    const float *p = row->prediction;
    for (size_t i = 0; i < row->width && k > 0; i++)
        k -= p[i] > p[unit] || (p[i] == p[unit] && i < unit);
    return k > 0;
}

static void count_unit(const ScoreRow *row, size_t unit, double *counters)
{
    const ConfusionOptions *options = row->options;
    bool eligible = options->top_k <= 0 || is_in_top(row, unit, options->top_k);
    bool truth = row_target_at(row, unit) != 0;
    for (size_t t = 0; t < threshold_count(options, row->width); t++) {
        bool predicted = eligible && row->prediction[unit] > threshold_at(options, t);
        counters[t * OUTCOMES + 2 * predicted + truth]++;
    }
}

static void count_all_units(const ScoreRow *row, double *counters)
{
    for (size_t unit = 0; unit < row->width; unit++)
        count_unit(row, unit, counters);
}

static void count_chosen_units(const ScoreRow *row, double *counters)
{
    const ConfusionOptions *options = row->options;
    if (options->class_id == FIELD_NO_INT)
        count_all_units(row, counters);
    else
        count_unit(row, (size_t)options->class_id, counters);
}

static double outcome(const MetricCounts *counts, size_t which)
{
    return counts->counters[counts->part * OUTCOMES + which];
}

static double true_positives(const MetricCounts *counts)
{
    return outcome(counts, TRUE_POSITIVES);
}

static double false_positives(const MetricCounts *counts)
{
    return outcome(counts, FALSE_POSITIVES);
}

static double true_negatives(const MetricCounts *counts)
{
    return outcome(counts, TRUE_NEGATIVES);
}

static double false_negatives(const MetricCounts *counts)
{
    return outcome(counts, FALSE_NEGATIVES);
}

static double precision(const MetricCounts *counts)
{
    return divide_no_nan(true_positives(counts), true_positives(counts) + false_positives(counts));
}

static double recall(const MetricCounts *counts)
{
    return divide_no_nan(true_positives(counts), true_positives(counts) + false_negatives(counts));
}

static bool check_units(const Component *metric, const Port *target, Error *error)
{
    const ConfusionOptions *options = metric->options;
    if (options->class_id >= (long)target->classes)
        return fail_at(error, tree_place(metric->written, "class_id"),
                       "class_id is %ld, but the units of output '%s' are 0 to %zu",
                       options->class_id, target->name, target->classes - 1);
    if (options->top_k > (long)target->classes)
        return fail_at(error, tree_place(metric->written, "top_k"),
                       "top_k is %ld, but output '%s' has only %zu units", options->top_k,
                       target->name, target->classes);
    return true;
}

#define THRESHOLDS_FIELD                                                                           \
    {                                                                                              \
        FIELD(ConfusionOptions, thresholds, LIST),                                                 \
            .fallback = "null",                                                                    \
            .item = &(const Field){.kind = FIELD_NUMBER, .range = BETWEEN(0, 1)},                  \
            .help =                                                                                \
                "an output above this means yes; by default 0.5. Several give NAME_0, NAME_1, ..." \
    }

static const Field count_fields[] = {THRESHOLDS_FIELD, {0}};

static const Field ratio_fields[] = {
    THRESHOLDS_FIELD,
    {FIELD(ConfusionOptions, top_k, INT), .fallback = "null", .range = AT_LEAST(1),
     .help = "only so many of a row's largest outputs can mean yes, by default whatever they are"},
    {FIELD(ConfusionOptions, class_id, INT), .fallback = "null", .range = AT_LEAST(0),
     .help = "count this unit alone"},
    {0},
};

/* clang-format off */
#define COUNT_METRIC(NAME, RESULT, HELP, HIGHER) \
    {.component = {.name = (NAME), .aliases = #RESULT, .help = (HELP), \
                   .options = {.size = sizeof(ConfusionOptions), .fields = count_fields}}, \
     .expects = {.output = NEEDS_HALF_AS_EVEN, .targets = NEEDS_YES_OR_NO, \
                 .thresholds = {"thresholds", "top_k"}}, \
     .higher_is_better = (HIGHER), \
     .counter = {.counters = counter_count, .count = count_all_units, \
                 .parts = threshold_count, .result = (RESULT)}}
#define RATIO_METRIC(NAME, RESULT, HELP) \
    {.component = {.name = (NAME), .aliases = #RESULT, .help = (HELP), \
                   .options = {.size = sizeof(ConfusionOptions), .fields = ratio_fields}}, \
     .expects = {.output = NEEDS_HALF_AS_EVEN, .targets = NEEDS_YES_OR_NO, \
                 .thresholds = {"thresholds", "top_k"}}, \
     .higher_is_better = true, \
     .check = check_units, \
     .counter = {.counters = counter_count, .count = count_chosen_units, \
                 .parts = threshold_count, .result = (RESULT)}}
/* clang-format on */

const MetricType metric_true_positives =
    COUNT_METRIC("TruePositives", true_positives, "How often yes was rightly predicted.", true);
const MetricType metric_true_negatives =
    COUNT_METRIC("TrueNegatives", true_negatives, "How often no was rightly predicted.", true);
const MetricType metric_false_positives =
    COUNT_METRIC("FalsePositives", false_positives, "How often yes was wrongly predicted.", false);
const MetricType metric_false_negatives =
    COUNT_METRIC("FalseNegatives", false_negatives, "How often no was wrongly predicted.", false);

const MetricType metric_precision =
    RATIO_METRIC("Precision", precision, "The share of the predictions of yes that were right.");
const MetricType metric_recall =
    RATIO_METRIC("Recall", recall, "The share of the true cases of yes that were found.");
