/* What a classifier gets right and wrong, gathered one sample at a time. Its memory grows with the
 * number of classes, not with its square, and is bounded whatever the number of samples. */
#pragma once

#include "base/batch.h"
#include "base/shape.h"

enum {
    SCORE_BUCKETS = 201,
    CLASSIFICATION_MAX_CURVES = 100,    /* with more classes there is only the pooled curve */
    CLASSIFICATION_MAX_PAIRS = 1 << 20, /* kinds of confusion that are told apart */
    CLASSIFICATION_WORST = 24,
};

typedef struct ClassCounts {
    size_t samples, predicted, correct;
} ClassCounts;

/* How often a probability p, in bucket floor(p * 200), went to the true class and to another. */
typedef struct ScoreCounts {
    size_t positives[SCORE_BUCKETS], negatives[SCORE_BUCKETS];
} ScoreCounts;

typedef struct Confusion {
    uint32_t truth, predicted;
    size_t count;
} Confusion;

typedef struct Mistake {
    size_t index, truth, predicted;
    float truth_probability, predicted_probability;
    float *pixels;    /* of shape `image`; null if there are none */
    const char *file; /* that the sample came from, or null */
} Mistake;

/* Callers only read it, but for each mistake's index and file. */
typedef struct Classification {
    MemoryPool pool;
    size_t outputs, classes;
    const char **names; /* [classes] */
    Shape image;        /* as gallery_shown_shape gives it */
    size_t samples, correct;
    ClassCounts *counts; /* [classes] */
    ScoreCounts pooled;
    ScoreCounts *curves;                 /* [classes], or null */
    Mistake worst[CLASSIFICATION_WORST]; /* the least probability for the truth first */
    size_t worst_count;
    Confusion *pairs; /* a hash table of the mistakes */
    size_t pair_count, pair_slots;
    size_t unlisted; /* mistakes past CLASSIFICATION_MAX_PAIRS */
} Classification;

/* One output is the probability of the second of two classes. `names` is copied; classes past
 * `name_count` go by their numbers. `sample` is the shape of what classification_add will get as
 * pixels, or rank 0. */
Classification *classification_new(size_t outputs, const char *const *names, size_t name_count,
                                   Shape sample, Error *error);

/* Null is allowed. */
void classification_free(Classification *classification);

/* `probabilities` is [outputs], and `truth` is less than `classes`. `index` names the sample in
 * reports. `pixels` may be null; it is read only if the sample is among the worst so far. */
void classification_add(Classification *classification, size_t index, size_t truth,
                        const float *probabilities, const void *pixels, Dtype dtype);

/* NaN where there is nothing to divide by. */
double class_precision(ClassCounts counts);
double class_recall(ClassCounts counts);
double class_f1(ClassCounts counts);

/* One cell of the confusion matrix. */
size_t classification_count(const Classification *classification, size_t truth, size_t predicted);

/* Its `pair_count` kinds of mistake, the most frequent first. */
Confusion *classification_confusions(MemoryPool *pool, const Classification *classification);

/* The classes to show where only `limit` fit, in order: all of them, or else those of the most
 * frequent confusions. Returns how many. */
size_t classification_choose(const Classification *classification, size_t *chosen, size_t limit);
