/* The losses and metrics of the mean of several networks' outputs. */
#pragma once

#include "predict/ensemble.h"
#include "train/evaluate.h"

/* Runs an ensemble whose members all hold every sample, with its targets, and fetch their models'
 * outputs. The first member's objective scores the mean, and is of no other use afterwards. */
bool average_evaluate(Ensemble *ensemble, Evaluation *evaluation, Error *error);
