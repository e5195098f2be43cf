/* From the files of a split to a store. */
#pragma once

#include "data/pipeline/store.h"

typedef struct StoreRequest {
    const DataRequest *data;
    const SplitSpec *files;
    SplitName split;
    const char *dir;
    PipelineSpec pipeline;
    bool from_command_line;
    const List *texts; /* if not null, these are the samples, and `files` only names them */
    bool stratify;
} StoreRequest;

/* The store has one user. Null on failure. */
SampleStore *store_open(const StoreRequest *request, Error *error);

/* A store whose feeds say what the files hold, but which has no samples. Null on failure. */
SampleStore *store_peek(const StoreRequest *request, Error *error);

/* A store with the samples of `owner`, and the seed and the pipeline of `request`. */
SampleStore *store_borrow(SampleStore *owner, const StoreRequest *request);
