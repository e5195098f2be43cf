/* A cache of the outputs of frozen layers: those whose output for a sample is the same in every
 * epoch, because they are deterministic and no trained weight lies behind them. They run once a
 * sample, in the order of the data, and training and validation start from what they gave.
 *
 * If their outputs do not fit in memory, the same two programs run one after the other on every
 * batch. One program for the whole model would be fused otherwise, and so round otherwise. */
#pragma once

#include "train/evaluate.h"

/* For each sample of a dataset, what the rest of the model is fed and then its targets. */
typedef struct FrozenTable {
    Dataset *data;
    char **memory; /* of each column */
    Column *columns;
    uint32_t *rows; /* by the sample's id */
    float *weights; /* of each row, if it is kept and the samples have any */
} FrozenTable;

/* Zero is none. It lives in the network's pool. */
typedef struct FrozenCache {
    Layers cut; /* the last frozen layers, whose outputs it holds */
    Layers fed; /* those, and then the inputs that other layers read: see ProgramRequest.fed */
    const Network *network;
    Program *program; /* of the layers up to the cut */
    bool is_kept;     /* the tables hold every sample; or else the training table, one batch */
    FrozenTable train, validation;
    uint32_t *index; /* of the latest batch */
} FrozenCache;

/* Finds the cut, and compiles the layers up to it. There is none without fusion, or if it would
 * save no matrix product. `validation` may be null. */
bool frozen_cache_cut(FrozenCache *frozen, Network *network, Dataset *train, Dataset *validation,
                      Error *error);

/* Takes memory for the outputs, once all else is in the network's budget. It computes nothing. */
bool frozen_cache_allocate(FrozenCache *frozen, Network *network, Notices *notices, Error *error);

/* The names of the cut. */
json_t *frozen_cache_to_json(const FrozenCache *frozen);

/* Runs the frozen layers over the data. It stops short, without failing, if an interrupt is
 * pending. */
bool frozen_cache_fill(FrozenCache *frozen, Error *error);

/* The training set's latest batch as a program that is fed from the cache takes it. Valid until the
 * next call. */
Batch frozen_cache_batch(const FrozenCache *frozen, Batch batch);

/* evaluation_prepare and evaluation_run on the validation set, from the cache if there is one. */
bool frozen_cache_prepare_evaluation(const FrozenCache *frozen, Evaluation *evaluation,
                                     Network *network, Dataset *validation, Error *error);
bool frozen_cache_evaluate(const FrozenCache *frozen, Evaluation *evaluation, Error *error);
