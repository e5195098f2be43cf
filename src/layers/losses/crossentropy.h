/* The parts of the cross-entropies that the focal losses are made of too. A row's options must
 * begin with CrossentropyOptions. */
#pragma once

#include "ops/loss/score.h"

typedef struct CrossentropyOptions {
    bool from_logits;
    double label_smoothing;
} CrossentropyOptions;

/* clang-format off */
#define CROSSENTROPY_FIELDS \
    {FIELD(CrossentropyOptions, from_logits, BOOL), .fallback = "false", \
     .help = "the output is logits, not probabilities"}, \
    {FIELD(CrossentropyOptions, label_smoothing, NUMBER), .fallback = "0", .range = BETWEEN(0, 1), \
     .help = "the share of each target that is spread over all classes"}
/* clang-format on */

/* A function at one point, and its derivative there. */
typedef struct Differential {
    float value, slope;
} Differential;

/* Keras keeps probabilities 1e-7 from 0 and 1. */
float clip_probability(float p);

/* A unit's target, with label smoothing. */
float categorical_target_at(const ScoreRow *row, size_t unit);
float binary_target_at(const ScoreRow *row, size_t unit);

/* A unit's binary cross-entropy, as a function of its prediction. */
Differential binary_entropy_at(const ScoreRow *row, size_t unit);
