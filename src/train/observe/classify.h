/* Finding out which classes a model confuses. */
#pragma once

#include "data/data.h"
#include "report/classification/classification.h"
#include "runtime/network.h"

/* Whether the model's output of that number gives each sample one class, and how many do. */
bool classify_applies(const Network *network, size_t output);
size_t classify_outputs(const Network *network);

/* Runs the model on `data` as at inference, in memory that it gives back. Of more than `limit`
 * samples it takes so many, shuffled. Null on failure. */
Classification *classify_dataset(const Network *network, size_t output, Dataset *data, size_t limit,
                                 Error *error);

/* The most memory that that takes, for a dataset of so many samples. */
size_t classify_bytes(const Network *network, size_t samples);
