/* The share of the targets' variance that the predictions explain. */
#include "layers/metrics/metric.h"

typedef enum R2Aggregation { R2_UNIFORM, R2_VARIANCE_WEIGHTED, R2_NONE } R2Aggregation;

typedef struct R2Options {
    R2Aggregation class_aggregation;
    long num_regressors;
} R2Options;

/* The counters of one unit. In double, the variance survives any mean that a float can tell it
 * from.
 */
enum { ROWS, SUM, SQUARES, SQUARED_ERRORS, UNIT_COUNTERS };

static size_t counter_count(const void *options, size_t width)
{
    (void)options;
    return UNIT_COUNTERS * width;
}

static size_t part_count(const void *options, size_t width)
{
    return ((const R2Options *)options)->class_aggregation == R2_NONE ? width : 1;
}

static void count(const ScoreRow *row, double *counters)
{
    for (size_t unit = 0; unit < row->width; unit++, counters += UNIT_COUNTERS) {
        double y = row->target[unit], error = y - row->prediction[unit];
        counters[ROWS]++;
        counters[SUM] += y;
        counters[SQUARES] += y * y;
        counters[SQUARED_ERRORS] += error * error;
    }
}

/* The sum of the squared distances from the mean. What rounding alone can leave counts as none. */
static double spread_of(const double *unit)
{
    double spread = unit[SQUARES] - unit[SUM] * unit[SUM] / unit[ROWS];
    return spread > 1e-14 * unit[SQUARES] ? spread : 0;
}

/* As in Keras, a target that never varies scores 0. */
static double score_of(const double *unit)
{
    double score = 1 - unit[SQUARED_ERRORS] / spread_of(unit);
    return isinf(score) ? 0 : score;
}

static double aggregate(const MetricCounts *counts, R2Aggregation aggregation)
{
    if (aggregation == R2_NONE)
        return score_of(counts->counters + UNIT_COUNTERS * counts->part);
    double sum = 0, weights = 0;
    for (size_t i = 0; i < counts->width; i++) {
        const double *unit = counts->counters + UNIT_COUNTERS * i;
        double weight = aggregation == R2_VARIANCE_WEIGHTED ? spread_of(unit) : 1;
        sum += weight * score_of(unit);
        weights += weight;
    }
    return sum / weights;
}

/* Keras takes each unit of each row for a sample, and adjusts only if there are enough. */
static double result(const MetricCounts *counts)
{
    const R2Options *options = counts->options;
    double score = aggregate(counts, options->class_aggregation);
    double freedom = counts->counters[ROWS] * (double)counts->width - 1;
    double regressors = (double)options->num_regressors;
    if (regressors == 0 || regressors >= freedom)
        return score;
    return 1 - (1 - score) * freedom / (freedom - regressors);
}

static const Field fields[] = {
    {FIELD(R2Options, class_aggregation, CHOICE), .fallback = "uniform_average",
     .choices = (const char *const[]){"uniform_average", "variance_weighted_average", "none", NULL},
     .help = "over the units; with none, several give NAME_0, NAME_1, ..."},
    {FIELD(R2Options, num_regressors, INT), .fallback = "0", .range = AT_LEAST(0),
     .help = "if not 0, give the score adjusted for so many inputs"},
    {0},
};

const MetricType metric_r2_score = {
    .component = {.name = "R2Score",
                  .aliases = "r2_score r2",
                  .help = "The share of the targets' variance that is explained: 1 is perfect, and "
                          "0 is no better than their mean.",
                  .options = {.size = sizeof(R2Options), .fields = fields}},
    .expects = {.output = NEEDS_TARGET_UNITS},
    .higher_is_better = true,
    .elementwise = true,
    .counter = {.counters = counter_count, .count = count, .parts = part_count, .result = result},
};
