/* The parts of a review, each in the file of its name. */
#pragma once

#include "train/advice/review.h"

/* Products with nothing non-linear between them. */
void review_linear_chains(Review *review);

/* Layers that do nothing, or harm. */
void review_layers(Review *review);

/* Masks that are dropped before something that would have used them. */
void review_lost_masks(Review *review);

/* A language model that can read its targets. */
void review_look_ahead(Review *review);

/* Each output against what its loss and metrics expect, and against its targets. */
void review_outputs(Review *review);

/* The settings of training: reductions, penalties, the number of steps and monitors. */
void review_training(Review *review);

/* Validation data on which a metric means nothing. */
void review_validation(Review *review);
