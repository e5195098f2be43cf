/* The samples of one split's files, checked, and either held in memory or ready to stream. The two
 * sides of a validation_split share one store. */
#pragma once

#include "data/pipeline/order.h"
#include "data/pipeline/queue.h"

/* What is known of the classes of the first target that has any. */
typedef struct Labels {
    const Feed *feed; /* null if there is none */
    size_t class_count;
    size_t *sizes; /* of each class */
    size_t runs;   /* of equal neighbours */
    uint32_t latest;
    uint32_t *of_row; /* only for a stratified split */
} Labels;

typedef struct Store {
    MemoryPool pool;
    size_t users;
    struct Store *lender;  /* if not null, it owns the sources and the samples */
    PipelineSpec pipeline; /* with its threads decided */
    uint64_t seed;
    Feed *feeds; /* one a column */
    size_t feed_count;
    Source **sources;
    size_t source_count;
    const char **names; /* of each row, or null */

    size_t rows;
    Selection sound; /* all but the corrupt rows */
    Labels labels;
    bool streams;
    size_t record_bytes; /* of a sample in the shuffle buffer */
    size_t window;       /* of a shuffled pass */
    Column *columns;     /* null unless the samples are in memory */
    bool cached;         /* the only source is now a file of decoded samples */
    bool hashed;
    uint64_t hash;
} Store;

typedef struct StoreRequest {
    const DataRequest *data;
    const SplitSpec *files;
    SplitName split;
    const char *dir;
    PipelineSpec pipeline;
    bool from_command_line;
    bool stratify;
} StoreRequest;

/* Null on failure. The store has one user, and is freed with its last. */
Store *store_open(const StoreRequest *request, Error *error);
void store_release(Store *store);

/* The two ways in which store_open (shelf.c) gets one: from the files, or as the samples of another
 * store with the seed and the pipeline of `request`. */
Store *store_read(const StoreRequest *request, Error *error);
Store *store_borrow(Store *lender, const StoreRequest *request);

/* A plan to decode the `wanted` columns (null: all) of every row, in the order of the files. */
QueuePlan store_plan(Store *store, const bool *wanted);

size_t store_sample_bytes(const Store *store);

/* Of all its samples. Computed once, on demand. */
uint64_t store_hash(Store *store);

/* The steps of store_read. */

/* bind.c: gives each port a feed, and each feed a source. */
bool store_bind(Store *store, const StoreRequest *request, Error *error);

/* decoding.c: what a feed takes over from training, and what training leaves for it. */
void decoding_inherit(MemoryPool *pool, const StoreRequest *request, Feed *feed);
void decoding_save(json_t *decoding, const Feed *feed);

/* scan.c: counts the records of a source, and gathers its class names if it learns them. */
bool source_scan(Source *source, size_t column_count, Error *error);

/* Sets source->names, if its first feed is a column of paths. */
bool source_name_rows(Source *source, size_t column_count, Error *error);

/* load.c: reads the samples into memory, or checks those that will stream. */
bool store_load(Store *store, Notices *notices, Error *error);
bool store_survey(Store *store, Notices *notices, Error *error);

/* Takes one sound sample of a delivery. */
typedef bool Visitor(Store *store, void *context, const Batch *batch, size_t sample, size_t row,
                     Error *error);

/* Decodes the `wanted` columns of every row. A corrupt one fails, or leaves store->sound. */
bool store_sweep(Store *store, const bool *wanted, Visitor *visit, void *context, Notices *notices,
                 Error *error);

/* cache.c: replaces the sources and feeds with a file of decoded samples, which it writes unless an
 * earlier run did. */
bool store_use_cache(Store *store, const StoreRequest *request, Error *error);

/* split.c */
void labels_begin(Store *store, bool stratify);
void labels_add(Labels *labels, size_t row, const void *sample);
bool store_split(Store *store, const DataSpec *spec, Notices *notices, Selection *train,
                 Selection *validation, Error *error);
void store_warn_of_small_window(const Store *store, size_t rows, Notices *notices);
