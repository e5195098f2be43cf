/* The samples of one split's files, checked, and either held in memory or ready to stream. The
 * splits of the training files share one store. open.h makes one from files. */
#pragma once

#include "data/pipeline/labels.h"
#include "data/pipeline/queue.h"
#include "data/pipeline/watch.h"

typedef struct SampleStore {
    MemoryPool pool;
    size_t users;
    struct SampleStore *owner; /* if not null, it owns the sources and the samples */
    PipelineSpec pipeline;     /* with its threads decided */
    uint64_t seed;
    PortFeed *feeds;            /* one a column */
    const PortFeed *file_feeds; /* the same, until a cache takes their place */
    size_t feed_count;
    bool has_weights; /* its last column is sample_weight, which no port asked for */
    DataSource **sources;
    size_t source_count;
    FileWatch watch;    /* the files that passes read again */
    const char **names; /* of each row, or null */

    size_t rows;
    size_t first_row; /* of its first source */
    RowSet valid;     /* all but the corrupt rows */
    RowSet samples;   /* the same, unless they are windows: see windows.h */
    LabelStats labels;
    bool streams;
    size_t stored_bytes; /* of a sample in its files, on average */
    size_t record_bytes; /* of a sample in the shuffle buffer */
    size_t held_bytes;   /* of all the decoded samples in memory */
    size_t table_bytes;  /* all that it holds besides decoded samples */
    size_t buffer_size;  /* samples in the shuffle buffer */
    Column *columns;     /* null unless the samples are in memory */
    bool cached;         /* its only source is a file of decoded samples */
    bool hashed;
    uint64_t hash;
} SampleStore;

/* Whether it has its samples in memory, or will once they are loaded. */
static inline bool store_holds_samples(const SampleStore *store)
{
    return !store->streams ||
           (store->pipeline.cache && text_equal(store->pipeline.cache, "memory"));
}

/* A store is freed with its last user. */
void store_release(SampleStore *store);

size_t store_sample_bytes(const SampleStore *store);

/* Of all its samples. Computed once, on demand. */
uint64_t store_hash(SampleStore *store);

/* A plan to decode the `wanted` columns (null: all) of every row, in the order of the files. */
QueuePlan store_plan(SampleStore *store, const bool *wanted);

/* Takes `sample` of `batch`, which is the store's `row`. */
typedef bool SampleVisitor(SampleStore *store, void *context, const Batch *batch, size_t sample,
                           size_t row, Error *error);

/* Decodes the `wanted` columns of every row, and visits those that are not corrupt. */
bool store_for_each(SampleStore *store, const bool *wanted, SampleVisitor *visit, void *context,
                    Notices *notices, Error *error);

/* Takes a corrupt row out of store->valid if the pipeline skips such rows, and fails if not. */
bool store_skip_or_fail(SampleStore *store, size_t row, const SampleFault *fault, Notices *notices,
                        Error *error);
