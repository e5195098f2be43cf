/* Finding out which classes a model confuses. */
#pragma once

#include "train/observe/output_pass.h"

/* Whether the model's output of that number gives each sample one class, and how many do. */
bool classify_applies(const Network *network, size_t output);
size_t classify_outputs(const Network *network);

/* Runs the model on `data` as at inference, in memory that it gives back. Of more than `limit`
 * samples it takes so many, shuffled. Null on failure. */
Classification *classify_dataset(const Network *network, size_t output, Dataset *data, size_t limit,
                                 Error *error);

/* The same in parts, for a pass that gathers more. classify_sample is an OutputVisitor, and
 * classify_name_mistakes turns the ids of the worst samples into their rows and files. */
Classification *classify_begin(const OutputReader *reader, Error *error);
void classify_sample(void *classification, const OutputReader *reader, PassedSample sample);
void classify_name_mistakes(Classification *result, const Dataset *data);

/* The most memory that classify_dataset takes, for a dataset of so many samples. */
size_t classify_bytes(const Network *network, size_t samples);
