/* What a dataset's targets are like, to hold against the model that is to learn them. */
#pragma once

#include "data/data.h"
#include "layers/interval.h"

/* An element of an input that equals a target's in every sample. */
typedef struct TargetCopy {
    const Port *input; /* null if there is none */
    size_t element;
} TargetCopy;

/* A row is a target's last axis. A unit is set if it is above a half. */
typedef struct TargetSummary {
    size_t samples;   /* that were looked at; if none, the rest means nothing */
    bool is_complete; /* those are all that the dataset has */
    Interval range;
    double mean, deviation;
    bool varies; /* from sample to sample */
    size_t values, zeros, ones;
    size_t rows, rows_none_set, rows_several_set;
    size_t rows_of_shares; /* with nothing negative, and a sum of 1 */
    TargetCopy copy;
} TargetSummary;

/* One summary for each port; those of the inputs are empty. It looks at a bounded number of
 * samples, the same on every rank: spread over the data if that is in memory, and else the first.
 * It begins a pass, and stops at a sample that cannot be read, which training will report. */
TargetSummary *dataset_summarize(MemoryPool *pool, Dataset *dataset, const Port *ports,
                                 size_t port_count, const Decoding *decoding);
