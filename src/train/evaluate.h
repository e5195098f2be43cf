/* One pass over a dataset as at inference. */
#pragma once

#include "runtime/network.h"

typedef struct Evaluation {
    const Network *network;
    Dataset *data;
    Program *program;
    Tally tally;
    double penalty;
    /* Optional: sees each batch while the program's values hold its results. */
    void (*visit)(void *context, const Program *program, const Batch *batch);
    void *context;
} Evaluation;

/* Compiles for `data`, keeping the outputs of `fetches` for the visitor. */
bool evaluation_prepare(Evaluation *evaluation, Network *network, Dataset *data, Layers fetches,
                        Error *error);

/* Scores the weights as they are now, into the tally: on several ranks, by this one's share of the
 * data. */
bool evaluation_run(Evaluation *evaluation, Error *error);

/* The same in parts, for batches that come from elsewhere than the dataset. */
void evaluation_begin(Evaluation *evaluation);
void evaluation_add(Evaluation *evaluation, Batch batch);
