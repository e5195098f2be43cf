/* Gathering what a report says about an output, in one pass over a dataset. */
#pragma once

#include "train/observe/output_pass.h"

/* The bounds on its time and memory. */
typedef struct AssessLimits {
    size_t samples; /* of more it takes so many, shuffled */
    size_t values;  /* the most predictions that it holds; of more it draws samples at random */
    size_t runs;    /* how many samples the model may be run on for the importance of columns */
} AssessLimits;

bool assess_applies(const Network *network, size_t output);
size_t assess_outputs(const Network *network);

/* Runs the model on `data` as at inference, in memory that it gives back. Samples whose output is
 * not finite are left out, so there may be none. Null on failure. */
Assessment *assess_dataset(const Network *network, size_t output, Dataset *data,
                           AssessLimits limits, Error *error);

/* The most memory that that takes for any output, for a dataset of so many samples. */
size_t assess_bytes(const Network *network, size_t samples, AssessLimits limits);
