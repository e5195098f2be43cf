/* What the files of this folder share: the model under review, and what they find in it. */
#pragma once

#include "train/spec.h"

enum { SUBJECTS_SHOWN = 4 };

/* One kind of mistake, however often it is made. */
typedef struct Finding {
    const char *kind;    /* the format of its message */
    const char *message; /* about the first subject */
    bool is_note;
    const char *subjects[SUBJECTS_SHOWN];
    size_t subject_count; /* of all, shown or not */
} Finding;

/* The model's first batch of training data, at inference. */
typedef struct FirstBatch {
    const Program *program; /* with its outputs fetched; null if the batch could not be had */
    size_t rows;
    bool tried;
} FirstBatch;

typedef struct Review {
    MemoryPool pool;
    const Spec *spec;
    const Network *network;
    const Model *model;
    Dataset *train, *validation; /* the second may be null */
    size_t batch_size;
    FirstBatch first_batch;
    Finding *findings;
    size_t finding_count;
} Review;

/* Records a mistake of the layer, output or score named `subject`. Mistakes with the same `format`
 * are of one kind. */
void review_warn(Review *review, const char *subject, Place place, const char *format, ...)
    PRINTF_LIKE(4);

/* The same for what may well be meant. */
void review_note(Review *review, const char *subject, Place place, const char *format, ...)
    PRINTF_LIKE(4);

/* Runs it when it is first asked for. */
FirstBatch review_first_batch(Review *review);

/* "column 'age'" if the data had a name for this element of the input, or else "feature 3". */
const char *review_feature_name(Review *review, const Port *input, size_t element);

/* Back through the layers that only move or scale values, to the one that made them. */
const Layer *review_producer(const Layer *layer);
