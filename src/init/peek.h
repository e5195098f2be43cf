/* Opens a source as training would, but before there is a model for it to fit. */
#pragma once

#include "data/sources/source.h"

typedef struct PeekRequest {
    const char *path;
    const char *key; /* of an npz file's array; may be null */
    SplitName split;
    bool is_target; /* then it is one label a sample */
} PeekRequest;

/* A source with one feed, in `pool`. Null on failure, as when it is not of the named `format`. */
DataSource *peek_open(MemoryPool *pool, PeekRequest request, const char *format, Error *error);
