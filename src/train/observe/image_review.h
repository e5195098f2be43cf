/* Gathering the strips and the scores of an output that is an image. */
#pragma once

#include "report/assessment/pixels.h"
#include "train/observe/output_pass.h"

typedef struct ImageReview ImageReview;

/* Null if the reader's output is no image. The strips that it fills, which are the first samples
 * and the worst, live in `pool` as it does. `worst` may be null. */
ImageReview *image_review_new(MemoryPool *pool, const OutputReader *reader, Strips *first,
                              Strips *worst);

/* An OutputVisitor, whose context is the review. */
void image_review_add(void *context, const OutputReader *reader, PassedSample sample);

const PixelTally *image_review_tally(const ImageReview *review);

/* Turns the ids in its strips into rows and files. */
void image_review_name(ImageReview *review, const Dataset *data);

/* What a review of that output takes, with its pictures; 0 if it is no image. */
size_t image_review_bytes(const Network *network, size_t output);
