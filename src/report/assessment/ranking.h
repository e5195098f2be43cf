/* How well a probability puts the samples that have a label above those that lack it. Every
 * distinct probability is tried as the threshold, as scikit-learn does. */
#pragma once

#include "report/assessment/outcomes.h"
#include "report/assessment/sheet.h"

/* What comes of saying yes to the probabilities above a threshold. */
typedef struct OperatingPoint {
    double threshold, precision, recall, false_positive_rate, f1;
} OperatingPoint;

/* The columns of a curve's sheet. */
enum { CURVE_THRESHOLD, CURVE_PRECISION, CURVE_RECALL, CURVE_FALSE_POSITIVE_RATE, CURVE_F1 };

/* All but `prevalence` is NaN unless some samples have the label and some lack it. */
typedef struct Ranking {
    double prevalence; /* the share of the samples that have it */
    double roc_auc, average_precision;
    OperatingPoint best; /* by F1; of equals, that with the highest threshold */
} Ranking;

enum { RANKING_BYTES_A_ROW = 16 }; /* that it takes while it sorts */

/* Of one column. Unless `curve` is null, it becomes a sheet in `pool` of about 500 operating
 * points at most, the highest threshold first. */
Ranking ranking_of(const Outcomes *outcomes, size_t column, MemoryPool *pool, Sheet *curve);
