/* F1Score and MeanIoU: how well the samples predicted for each class overlap those that are in it.
 */
#include "layers/metrics/metric.h"

/* The counters of one class. */
enum { BOTH, PREDICTED, ACTUAL, CLASS_COUNTERS };

typedef enum F1Average { AVERAGE_NONE, AVERAGE_MICRO, AVERAGE_MACRO, AVERAGE_WEIGHTED } F1Average;

typedef struct F1Options {
    F1Average average;
    double threshold;
} F1Options;

static size_t f1_counters(const void *options, size_t width)
{
    (void)options;
    return CLASS_COUNTERS * width;
}

static size_t f1_parts(const void *options, size_t width)
{
    return ((const F1Options *)options)->average == AVERAGE_NONE ? width : 1;
}

/* Without a threshold, all units that tie for the largest mean yes, unless that is zero. */
static void f1_count(const ScoreRow *row, double *counters)
{
    const F1Options *options = row->options;
    float largest = row->prediction[row_argmax(row->prediction, row->width)];
    for (size_t unit = 0; unit < row->width; unit++, counters += CLASS_COUNTERS) {
        float p = row->prediction[unit], truth = row_target_at(row, unit);
        bool predicted = isnan(options->threshold) ? p >= largest && fabsf(p) > 1e-9F
                                                   : p > (float)options->threshold;
        counters[BOTH] += predicted ? truth : 0;
        counters[PREDICTED] += predicted;
        counters[ACTUAL] += truth;
    }
}

/* The harmonic mean of precision and recall. */
static double f1_of(const double *class)
{
    return divide_no_nan(2 * class[BOTH], class[PREDICTED] + class[ACTUAL]);
}

static double f1_result(const MetricCounts *counts)
{
    F1Average average = ((const F1Options *)counts->options)->average;
    if (average == AVERAGE_NONE)
        return f1_of(counts->counters + CLASS_COUNTERS * counts->part);

    double pooled[CLASS_COUNTERS] = {0}, sum = 0, weights = 0;
    for (size_t unit = 0; unit < counts->width; unit++) {
        const double *class = counts->counters + CLASS_COUNTERS * unit;
        for (size_t i = 0; i < CLASS_COUNTERS; i++)
            pooled[i] += class[i];
        double weight = average == AVERAGE_WEIGHTED ? class[ACTUAL] : 1;
        sum += weight * f1_of(class);
        weights += weight;
    }
    return average == AVERAGE_MICRO ? f1_of(pooled) : divide_no_nan(sum, weights);
}

static const Field f1_fields[] = {
    {FIELD(F1Options, average, CHOICE), .fallback = "null",
     .choices = (const char *const[]){"none", "micro", "macro", "weighted", NULL},
     .help = "over the units; without it, several give NAME_0, NAME_1, ..."},
    {FIELD(F1Options, threshold, NUMBER), .fallback = "null",
     .range = {.bounded = true, .above_min = true, .min = 0, .max = 1},
     .help = "an output above this means yes; by default, a row's largest does"},
    {0},
};

const MetricType metric_f1_score = {
    .component = {.name = "F1Score",
                  .aliases = "f1_score",
                  .help = "The harmonic mean of precision and recall, for each unit.",
                  .options = {.size = sizeof(F1Options), .fields = f1_fields}},
    .expects = {.compares_units = true, .thresholds = {"threshold"}},
    .higher_is_better = true,
    .counter = {.counters = f1_counters, .count = f1_count, .parts = f1_parts, .result = f1_result},
};

typedef struct IouOptions {
    long num_classes, ignore_class;
    bool sparse_y_true, sparse_y_pred;
} IouOptions;

static size_t iou_counters(const void *options, size_t width)
{
    (void)width;
    return CLASS_COUNTERS * (size_t)((const IouOptions *)options)->num_classes;
}

/* As in Keras, a fraction is cut down to a class number. One that is no class, which Keras refuses,
 * counts against the other. */
static void iou_count_pair(const IouOptions *options, float actual, float predicted,
                           double *counters)
{
    if (options->ignore_class != FIELD_NO_INT && actual == (float)options->ignore_class)
        return;
    bool has_actual = actual > -1 && actual < (float)options->num_classes;
    bool has_predicted = predicted > -1 && predicted < (float)options->num_classes;
    if (has_actual)
        counters[CLASS_COUNTERS * (size_t)(long)actual + ACTUAL]++;
    if (has_predicted)
        counters[CLASS_COUNTERS * (size_t)(long)predicted + PREDICTED]++;
    if (has_actual && has_predicted && (long)actual == (long)predicted)
        counters[CLASS_COUNTERS * (size_t)(long)actual + BOTH]++;
}

static void iou_count(const ScoreRow *row, double *counters)
{
    const IouOptions *options = row->options;
    if (options->sparse_y_pred) {
        for (size_t unit = 0; unit < row->width; unit++)
            iou_count_pair(options, row->target[unit], row->prediction[unit], counters);
        return;
    }
    size_t predicted = row_argmax(row->prediction, row->width);
    iou_count_pair(options, (float)row_class(row), (float)predicted, counters);
}

/* A class that neither occurs nor is predicted is left out of the mean. */
static double iou_result(const MetricCounts *counts)
{
    const IouOptions *options = counts->options;
    double sum = 0, seen = 0;
    for (long number = 0; number < options->num_classes; number++) {
        const double *class = counts->counters + CLASS_COUNTERS * number;
        double either = class[PREDICTED] + class[ACTUAL] - class[BOTH];
        sum += divide_no_nan(class[BOTH], either);
        seen += either > 0;
    }
    return divide_no_nan(sum, seen);
}

static bool iou_check(const Component *metric, const Port *target, Error *error)
{
    const IouOptions *options = metric->options;
    bool one_hot = target->kind != PORT_INDICES && target->classes > 1;
    if (options->sparse_y_pred && (target->kind == PORT_INDICES || !options->sparse_y_true))
        return fail_at(error, metric->written->place,
                       "MeanIoU expects class numbers of output '%s', which has a unit for each "
                       "class; set sparse_y_pred: false",
                       target->name);
    if (options->sparse_y_pred)
        return true;
    if (options->sparse_y_true == one_hot)
        return fail_at(error, metric->written->place,
                       "the targets of output '%s' are %s; set sparse_y_true: %s", target->name,
                       one_hot ? "one-hot" : "class numbers", one_hot ? "false" : "true");
    if ((size_t)options->num_classes < target->classes)
        return fail_at(error, tree_place(metric->written, "num_classes"),
                       "num_classes is %ld, but output '%s' has %zu units", options->num_classes,
                       target->name, target->classes);
    return true;
}

static const Field iou_fields[] = {
    {FIELD(IouOptions, num_classes, INT), .range = BETWEEN(1, 1000000),
     .help = "how many classes there are"},
    {FIELD(IouOptions, ignore_class, INT), .fallback = "null",
     .help = "leave out the positions whose target is this"},
    {FIELD(IouOptions, sparse_y_true, BOOL), .fallback = "true",
     .help = "the targets are class numbers, not one-hot"},
    {FIELD(IouOptions, sparse_y_pred, BOOL), .fallback = "true",
     .help = "the output is class numbers; if not, its largest unit is the class"},
    {0},
};

const MetricType metric_mean_iou = {
    .component = {.name = "MeanIoU",
                  .aliases = "mean_io_u mean_iou",
                  .help = "The intersection over the union of each class's predicted and true "
                          "positions, averaged over the classes.",
                  .options = {.size = sizeof(IouOptions), .fields = iou_fields}},
    .higher_is_better = true,
    .check = iou_check,
    .counter = {.counters = iou_counters, .count = iou_count, .result = iou_result},
};
