/* The area under the ROC or the precision-recall curve, as Keras approximates it: from a histogram
 * of the predictions for each truth, with a bucket between each two thresholds. */
#include "layers/metrics/metric.h"
#include "ops/elementwise/activation.h"

typedef enum AucCurve { AUC_ROC, AUC_PR } AucCurve;
typedef enum AucSummation { AUC_INTERPOLATION, AUC_MINORING, AUC_MAJORING } AucSummation;

typedef struct AucOptions {
    long num_thresholds, num_labels;
    AucCurve curve;
    AucSummation summation_method;
    List thresholds, label_weights; /* of double */
    bool multi_label, from_logits;
} AucOptions;

enum { NEGATIVES, POSITIVES, TRUTHS };

/* The outermost thresholds lie just below 0 and just above 1. */
static size_t bucket_count(const AucOptions *options)
{
    if (options->thresholds.count)
        return options->thresholds.count + 1;
    return (size_t)options->num_thresholds - 1;
}

static size_t counter_count(const void *given, size_t width)
{
    const AucOptions *options = given;
    return size_mul(TRUTHS * bucket_count(options), options->multi_label ? width : 1);
}

/* How many of the inner thresholds a prediction is above. */
static size_t bucket_of(const AucOptions *options, float prediction)
{
    if (options->from_logits)
        prediction = sigmoid(prediction);
    if (!options->thresholds.count) {
        float buckets = (float)bucket_count(options);
        return (size_t)fminf(fmaxf(ceilf(prediction * buckets), 1), buckets) - 1;
    }
    size_t bucket = 0;
    for (size_t t = 0; t < options->thresholds.count; t++)
        bucket += prediction > (float)LIST_AT(options->thresholds, double, t);
    return bucket;
}

static double label_weight(const AucOptions *options, size_t label)
{
    return options->label_weights.count ? LIST_AT(options->label_weights, double, label) : 1;
}

static void count(const ScoreRow *row, double *counters)
{
    const AucOptions *options = row->options;
    for (size_t unit = 0; unit < row->width; unit++) {
        size_t truth = row_target_at(row, unit) != 0 ? POSITIVES : NEGATIVES;
        size_t at = TRUTHS * bucket_of(options, row->prediction[unit]) + truth;
        if (options->multi_label)
            counters[unit * TRUTHS * bucket_count(options) + at]++;
        else
            counters[at] += label_weight(options, unit);
    }
}

/* What lies above a threshold. */
typedef struct CurvePoint {
    double true_positives, false_positives;
} CurvePoint;

static double precision_at(CurvePoint point)
{
    return divide_no_nan(point.true_positives, point.true_positives + point.false_positives);
}

/* Precision is not linear between two points, but both counts are (Davis and Goadrich, 2006). This
 * is its integral over the true positives. */
static double interpolated_precision(CurvePoint from, CurvePoint to)
{
    double predicted_from = from.true_positives + from.false_positives;
    double predicted_to = to.true_positives + to.false_positives;
    double gained = to.true_positives - from.true_positives;
    double slope = divide_no_nan(gained, predicted_to - predicted_from);
    double intercept = from.true_positives - slope * predicted_from;
    double growth = predicted_from > 0 ? predicted_to / predicted_from : 1;
    return slope * (gained + intercept * log(growth));
}

static double height_between(AucSummation method, double a, double b)
{
    if (method == AUC_INTERPOLATION)
        return (a + b) / 2;
    return method == AUC_MINORING ? fmin(a, b) : fmax(a, b);
}

/* The area between two neighbouring thresholds. `all` lies above the lowest. */
static double strip_area(const AucOptions *options, CurvePoint from, CurvePoint to, CurvePoint all)
{
    AucSummation method = options->summation_method;
    if (options->curve == AUC_ROC) {
        double height = height_between(method, from.true_positives, to.true_positives);
        return divide_no_nan((to.false_positives - from.false_positives) * height,
                             all.false_positives * all.true_positives);
    }
    if (method == AUC_INTERPOLATION)
        return divide_no_nan(interpolated_precision(from, to), all.true_positives);
    double height = height_between(method, precision_at(from), precision_at(to));
    return divide_no_nan((to.true_positives - from.true_positives) * height, all.true_positives);
}

static CurvePoint with_bucket(CurvePoint point, const double *histogram, size_t bucket)
{
    point.true_positives += histogram[TRUTHS * bucket + POSITIVES];
    point.false_positives += histogram[TRUTHS * bucket + NEGATIVES];
    return point;
}

static double area_under_curve(const AucOptions *options, const double *histogram)
{
    CurvePoint all = {0}, from = {0};
    for (size_t bucket = bucket_count(options); bucket-- > 0;)
        all = with_bucket(all, histogram, bucket);
    double area = 0;
    for (size_t bucket = bucket_count(options); bucket-- > 0;) {
        CurvePoint to = with_bucket(from, histogram, bucket);
        area += strip_area(options, from, to, all);
        from = to;
    }
    return area;
}

static double result(const MetricCounts *counts)
{
    const AucOptions *options = counts->options;
    if (!options->multi_label)
        return area_under_curve(options, counts->counters);
    double sum = 0, weights = 0;
    for (size_t label = 0; label < counts->width; label++) {
        const double *histogram = counts->counters + label * TRUTHS * bucket_count(options);
        sum += label_weight(options, label) * area_under_curve(options, histogram);
        weights += label_weight(options, label);
    }
    return divide_no_nan(sum, weights);
}

static bool check_labels(const Component *metric, const Port *target, Error *error)
{
    const AucOptions *options = metric->options;
    if (options->num_labels != FIELD_NO_INT && (size_t)options->num_labels != target->classes)
        return fail_at(error, tree_place(metric->written, "num_labels"),
                       "num_labels is %ld, but output '%s' has %zu units; leave it out",
                       options->num_labels, target->name, target->classes);
    size_t weights = options->label_weights.count;
    if (weights && weights != target->classes)
        return fail_at(error, tree_place(metric->written, "label_weights"),
                       "label_weights has %zu numbers, but output '%s' has %zu units", weights,
                       target->name, target->classes);
    return true;
}

static const Field fields[] = {
    {FIELD(AucOptions, num_thresholds, INT), .fallback = "200", .range = BETWEEN(2, 1000000),
     .help = "how many evenly spaced thresholds draw the curve"},
    {FIELD(AucOptions, curve, CHOICE), .fallback = "ROC",
     .choices = (const char *const[]){[AUC_ROC] = "ROC", [AUC_PR] = "PR", NULL},
     .help = "recall against false alarms, or precision against recall"},
    {FIELD(AucOptions, summation_method, CHOICE), .fallback = "interpolation",
     .choices = (const char *const[]){"interpolation", "minoring", "majoring", NULL},
     .help = "the curve between two thresholds: interpolated, or at its lower or its higher end"},
    {FIELD(AucOptions, thresholds, LIST), .fallback = "null",
     .item = &(const Field){.kind = FIELD_NUMBER, .range = BETWEEN(0, 1)},
     .help = "in place of the evenly spaced ones"},
    {FIELD(AucOptions, multi_label, BOOL), .fallback = "false",
     .help = "take the mean of each unit's own area, rather than pool the units"},
    {FIELD(AucOptions, num_labels, INT), .fallback = "null", .range = AT_LEAST(1),
     .help = "if given, the number of units that the output must have"},
    {FIELD(AucOptions, label_weights, LIST), .fallback = "null",
     .item = &(const Field){.kind = FIELD_NUMBER, .range = AT_LEAST(0)},
     .help = "how much each unit counts"},
    {FIELD(AucOptions, from_logits, BOOL), .fallback = "false",
     .help = "the output is logits, not probabilities"},
    {0},
};

const MetricType metric_auc = {
    .component = {.name = "AUC",
                  .aliases = "auc",
                  .help = "The area under the ROC curve, or under the precision-recall curve.",
                  .options = {.size = sizeof(AucOptions), .fields = fields}},
    .expects = {.output = NEEDS_PROBABILITIES, .targets = NEEDS_YES_OR_NO},
    .higher_is_better = true,
    .check = check_labels,
    .counter = {.counters = counter_count, .count = count, .result = result},
};
