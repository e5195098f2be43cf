#include "report/assessment/ranking.h"

#include <stdlib.h>

/* A curve gets a point whenever recall and the false positive rate have risen by this together. */
#define CURVE_STEP (1.0 / 250)

typedef struct RankedSample {
    float probability;
    bool is_positive;
} RankedSample;

static int likeliest_first(const void *first, const void *second)
{
    const RankedSample *a = first, *b = second;
    return (a->probability < b->probability) - (a->probability > b->probability);
}

/* The number with the fewest decimals that parts two probabilities. It is easy to type, and it
 * equals neither unless they are neighbouring floats. */
static double threshold_between(float low, float high)
{
    enum { MAX_DECIMALS = 22 }; /* the last power of ten that a double holds exactly */
    double middle = ((double)low + high) / 2, scale = 1;
    for (int decimals = 1; decimals <= MAX_DECIMALS; decimals++) {
        scale *= 10;
        double rounded = round(middle * scale) / scale;
        if ((float)rounded > low && (float)rounded < high)
            return rounded;
    }
    return low;
}

/* `count` of the `rows` samples are above the threshold, and `hits` of those are positive. */
static OperatingPoint point_at(const RankedSample *samples, size_t rows, size_t positives,
                               size_t count, size_t hits)
{
    float below = count < rows ? samples[count].probability : 0;
    return (OperatingPoint){
        .threshold = threshold_between(below, samples[count - 1].probability),
        .precision = (double)hits / (double)count,
        .recall = (double)hits / (double)positives,
        .false_positive_rate = (double)(count - hits) / (double)(rows - positives),
        .f1 = 2.0 * (double)hits / (double)(count + positives),
    };
}

static void add_point(Sheet *curve, OperatingPoint point)
{
    sheet_add_number(curve, point.threshold);
    sheet_add_number(curve, point.precision);
    sheet_add_number(curve, point.recall);
    sheet_add_number(curve, point.false_positive_rate);
    sheet_add_number(curve, point.f1);
}

/* Lowers the threshold past one group of equal probabilities at a time. */
static void sweep(const RankedSample *samples, size_t rows, size_t positives, Ranking *ranking,
                  Sheet *curve)
{
    OperatingPoint last = {0};
    double next_drawn = 0;
    size_t hits = 0;
    for (size_t count = 1; count <= rows; count++) {
        hits += samples[count - 1].is_positive;
        if (count < rows && samples[count].probability == samples[count - 1].probability)
            continue;
        OperatingPoint point = point_at(samples, rows, positives, count, hits);
        ranking->roc_auc += (point.false_positive_rate - last.false_positive_rate) *
                            (point.recall + last.recall) / 2;
        ranking->average_precision += (point.recall - last.recall) * point.precision;
        if (point.f1 > ranking->best.f1)
            ranking->best = point;
        double progress = point.recall + point.false_positive_rate;
        if (curve && (progress >= next_drawn || count == rows)) {
            add_point(curve, point);
            next_drawn = progress + CURVE_STEP;
        }
        last = point;
    }
}

Ranking ranking_of(const Outcomes *outcomes, size_t column, MemoryPool *pool, Sheet *curve)
{
    size_t rows = outcomes->rows, positives = 0;
    RankedSample *samples = memory_new(rows, sizeof *samples);
    for (size_t i = 0; i < rows; i++) {
        size_t at = i * outcomes->width + column;
        samples[i] = (RankedSample){.probability = outcomes->predicted[at],
                                    .is_positive = outcomes->actual[at] != 0};
        positives += samples[i].is_positive;
    }
    if (curve)
        *curve = SHEET_NEW(pool, "threshold", "precision", "recall", "false_positive_rate", "f1");
    Ranking ranking = {.prevalence = (double)positives / (double)rows};
    if (positives && positives < rows) {
        qsort(samples, rows, sizeof *samples, likeliest_first);
        sweep(samples, rows, positives, &ranking, curve);
    } else {
        ranking.roc_auc = ranking.average_precision = NAN;
        ranking.best = (OperatingPoint){.threshold = NAN,
                                        .precision = NAN,
                                        .recall = NAN,
                                        .false_positive_rate = NAN,
                                        .f1 = NAN};
    }
    free(samples);
    return ranking;
}
