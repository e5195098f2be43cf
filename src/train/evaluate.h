/* One pass over a dataset as at inference. */
#pragma once

#include "data/data.h"
#include "runtime/network.h"

typedef struct Evaluation {
    const Network *network;
    Dataset *data;
    Program *program;
    Tally tally;
    double penalty;
    bool under_way;    /* some batch has run since evaluation_begin */
    size_t non_finite; /* this rank's samples with an output or a loss that is NaN or infinite */
    /* By output, for a loss that is a mean over the steps that count, and else null: its sum in
     * each of the spec's batches. Those may be split between runs of the plan, and between ranks.
     */
    ScoreSum **batch_losses;
} Evaluation;

/* Compiles for this rank's share of `data`. The evaluation lives in the network's pool. */
bool evaluation_prepare(Evaluation *evaluation, Network *network, Dataset *data, Error *error);

/* The same for batches of up to `rows` samples that hold the outputs of the layers `fed`. */
bool evaluation_prepare_fed(Evaluation *evaluation, Network *network, Dataset *data, size_t rows,
                            Layers fed, Error *error);

/* Scores the weights as they are now: on several ranks, by this one's share of the data. */
bool evaluation_run(Evaluation *evaluation, Error *error);

/* The same in parts, for batches that come from elsewhere than the dataset. */
void evaluation_begin(Evaluation *evaluation);
void evaluation_add(Evaluation *evaluation, Batch batch);

/* After either, makes the tally that of all the data. Collective. */
void evaluation_end(Evaluation *evaluation);

/* What evaluation_prepare takes for a dataset of so many samples. */
size_t evaluation_bytes(const Network *network, size_t samples);
