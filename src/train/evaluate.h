/* One pass over a dataset as at inference. */
#pragma once

#include "train/network.h"

typedef struct Evaluation {
    const Network *network;
    Dataset *data;
    Program *program;
    Tally tally;
    /* Optional: sees each batch while the program's values hold its results. */
    void (*visit)(void *context, const Program *program, const Batch *batch);
    void *context;
} Evaluation;

/* Compiles for `data`, keeping the outputs of `fetches` for the visitor. */
bool evaluation_prepare(Evaluation *evaluation, Network *network, Dataset *data, Layers fetches,
                        Error *error);

/* Scores the weights as they are now, into the tally. */
bool evaluation_run(Evaluation *evaluation, Error *error);
