/* A frozen trunk: the layers whose output for a sample is the same in every epoch, because they are
 * deterministic and no trained weight lies behind them. It runs once a sample, in the order of the
 * data, and training and validation start from what it gave. */
#pragma once

#include "train/evaluate.h"

/* For each sample of a dataset, what the rest of the model is fed and then its targets. */
typedef struct TrunkTable {
    Dataset *data;
    char **memory; /* of each column */
    Column *columns;
    uint32_t *rows; /* by the sample's id */
} TrunkTable;

/* Zero is none. It lives in the network's pool. */
typedef struct Trunk {
    Layers cut; /* its last layers */
    Layers fed; /* those, and then the inputs that other layers read: see Request.fed */
    size_t bytes;
    TrunkTable train, validation;
    uint32_t *index; /* of the latest batch */
} Trunk;

/* Finds the trunk and takes its memory, but computes nothing. There is none without fusion, if it
 * has no product to save, or if it would take over half of the free memory. `validation` may be
 * null. */
bool trunk_prepare(Trunk *trunk, Network *network, Dataset *train, Dataset *validation,
                   Notices *notices, Error *error);

/* The names of the cut. */
json_t *trunk_to_json(const Trunk *trunk);

/* Runs it over the data. It stops short, without failing, if an interrupt is pending. */
bool trunk_fill(Trunk *trunk, const Network *network, Error *error);

/* The training set's latest batch as a program that is fed from the trunk takes it. Valid until the
 * next call. */
Batch trunk_batch(const Trunk *trunk, Batch batch);

/* evaluation_prepare and evaluation_run on the validation set, from the trunk if there is one. */
bool trunk_prepare_evaluation(const Trunk *trunk, Evaluation *evaluation, Network *network,
                              Dataset *validation, Error *error);
bool trunk_evaluate(const Trunk *trunk, Evaluation *evaluation, Error *error);
