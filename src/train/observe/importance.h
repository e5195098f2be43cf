/* Permutation importance: how much worse an output gets when one column of a table is shuffled
 * among the samples. All the elements that a column gives move together. */
#pragma once

#include "train/observe/output_pass.h"

typedef struct Importance Importance;

/* For a pass over so many `samples`, after which the model may be run on `runs` samples more. Null
 * if no input is a table, or if that is too few to tell. It lives in `pool`. */
Importance *importance_new(MemoryPool *pool, const Network *network, size_t output, size_t samples,
                           size_t runs);

/* Takes each sample of the pass, and keeps a random part of them. */
void importance_offer(Importance *importance, PassedSample sample);

/* Fills in the assessment's importance. */
void importance_measure(Importance *importance, OutputReader *reader, Assessment *assessment);

/* The most that all this takes. */
size_t importance_bytes(const Network *network, size_t output, size_t samples);
