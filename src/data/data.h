/* From a spec's `data` section to batches that fit a model. */
#pragma once

#include "base/batch.h"
#include "base/budget.h"
#include "features/decoding.h"

/* One split's `x` and `y`: each a source, or a map from input or output name to a source. */
typedef struct SplitSpec {
    List x, y;                /* a split that is absent has no x */
    SourceSpec sample_weight; /* no path if there is none */
} SplitSpec;

typedef struct PipelineSpec {
    bool stream, stream_is_set;                       /* if not set, memory decides */
    long threads, shuffle_buffer, capacity, prefetch; /* automatic unless positive */
    const char *cache;                                /* "memory", a path, or null */
    bool cache_is_read_only; /* its path came from a checkpoint or a run, not from the user */
    bool skip_corrupt;
} PipelineSpec;

/* One of `of` equal parts of the training rows, counted from 0. Zero is none. */
typedef struct FoldSpec {
    long index, of;
} FoldSpec;

typedef struct DataSpec {
    const char *dir; /* the caller makes it absolute before opening anything */
    SplitSpec train, validation, test;
    double validation_split, test_split;
    FoldSpec fold; /* validates in place of validation_split */
    bool random_split, stratify;
    long split_seed;
    PipelineSpec pipeline;
} DataSpec;

extern const Record data_record;

typedef enum SplitName { SPLIT_TRAIN, SPLIT_VALIDATION, SPLIT_TEST } SplitName;
enum { SPLIT_COUNT = SPLIT_TEST + 1 };

/* Whether the spec provides a split, be it as a part of the training files. */
bool data_has(const DataSpec *spec, SplitName split);

/* Keeps the files of every split from being replaced or removed: see base/os/inputs.h. */
void data_add_inputs(const DataSpec *spec);

/* For a single pass, which gains nothing from `stream: false`. A run's spec may say that only
 * because of the memory that the run had. */
static inline DataSpec data_free_to_stream(DataSpec spec)
{
    spec.pipeline.stream_is_set &= spec.pipeline.stream;
    return spec;
}

/* Samples that stay loaded. Datasets that are opened through one cache, and differ only in their
 * seed, their threads or how they are split and shuffled, share one reading of the files, as do
 * those of a forked child. For one thread at a time. */
typedef struct DatasetCache DatasetCache;

/* Its readings have these `notices` in place of their DataRequest's. */
DatasetCache *dataset_cache_new(Notices *notices);

/* How many readings it holds. A spec whose opening raised this must outlive the cache. */
size_t dataset_cache_count(const DatasetCache *cache);

/* Accepts null. */
void dataset_cache_free(DatasetCache *cache);

/* Of the rules by which files become samples. Runs and sweeps record it. */
enum { DATA_READING_VERSION = 2 };

/* What the caller will need besides the data, once it knows how many samples there are. */
typedef struct MemoryForecast {
    size_t (*bytes)(const void *context, size_t samples); /* null for nothing */
    const void *context;
} MemoryForecast;

typedef struct DataRequest {
    const Port *ports; /* inputs, then targets, in the order of a batch's columns */
    size_t port_count;
    uint64_t seed;
    size_t threads;
    /* Opening enters what it holds. Unless the spec decides, the samples stream if they do not fit
     * beside the forecast. Without a budget they have all that is free. */
    MemoryBudget *budget;
    MemoryForecast forecast;
    bool must_stream;  /* as if they did not fit */
    bool sizes_inputs; /* it is opened to learn the width of its features, which need not fit */
    /* Filled by opening the training split if it is empty, and obeyed if not. May be null. */
    Decoding *decoding;
    /* That of the initial weights, which the training split follows where it can. May be null. */
    const Decoding *initial_decoding;
    /* For a run that began before DATA_READING_VERSION was recorded, and must go on with the same
     * samples: its validation split inherits no change of values, and sources pair by order. */
    bool reads_as_version_1;
    Notices *notices;            /* must outlive the dataset, whose passes may warn */
    DatasetCache *dataset_cache; /* may be null */
} DataRequest;

/* The spec that opened it must outlive it; the request need not. For one thread at a time. */
typedef struct Dataset Dataset;

/* Opens the training split and the validation split, or sets *validation to null. */
bool data_open_training(const DataSpec *spec, const DataRequest *request, Dataset **train,
                        Dataset **validation, Error *error);

/* Opens one split. Null on failure. Which rows of the training files a split has depends on their
 * targets, so for such a split the request must have those ports. */
Dataset *data_open(const DataSpec *spec, SplitName split, const DataRequest *request, Error *error);

/* Opens the values of --x and --y: each PATH, or NAME=PATH if the model has several inputs or
 * outputs, where PATH may also be a source with options, "{path: ..., columns: ...}". With no `y`,
 * targets come from `x` if it carries them and the request has any. */
Dataset *data_open_files(const char *const *x, size_t x_count, const char *const *y, size_t y_count,
                         const DataRequest *request, Error *error);

/* Opens the values of --text, which must outlive it, for a request without targets. */
Dataset *data_open_texts(const char *const *texts, size_t count, const DataRequest *request,
                         Error *error);

/* Accepts null. */
void dataset_close(Dataset *dataset);

size_t dataset_count(const Dataset *dataset);

/* Whether its split has a sample_weight, which its batches then carry. */
bool dataset_has_weights(const Dataset *dataset);

/* Changes whenever the samples or their order do. */
uint64_t dataset_hash(Dataset *dataset);

/* Whether its samples are windows over rows, each known by the last row of its first input. */
bool dataset_has_windows(const Dataset *dataset);

/* Calls `visit` with the values that each sample has for one target, in the order of the files, and
 * a window's a row at a time. It decodes nothing else. No pass may be under way. */
typedef void TargetVisitor(void *context, const float *values, size_t count);
bool dataset_visit_target(Dataset *dataset, size_t port, TargetVisitor *visit, void *context,
                          Error *error);

/* The same, but once for each row that its samples read, however many windows share it. */
bool dataset_visit_target_rows(Dataset *dataset, size_t port, TargetVisitor *visit, void *context,
                               Error *error);

/* One pass over every sample. */
typedef struct DataPass {
    size_t batch_size;
    bool shuffle; /* in an order that depends only on the seed and `epoch` */
    size_t epoch;
    size_t skip; /* samples of this pass that were already seen, on resume */
    /* Of each batch of n samples, yield only [n * part / parts, n * (part + 1) / parts). Zero parts
     * are one. `batch_size` and `skip` count the samples of all parts. */
    size_t part, parts;
} DataPass;

/* Enters what a stream takes during such a pass. A shuffle buffer that the budget has no room for
 * is from then on held a part at a time, in the same order, by reading the files more often. */
void dataset_budget_pass(Dataset *dataset, DataPass pass, MemoryBudget *budget);

/* Abandons any pass under way. */
bool dataset_begin(Dataset *dataset, DataPass pass, Error *error);

/* The batch is valid until the next call, and has no rows at the end of the pass. One part of a
 * batch may have none earlier: then ask dataset_batch_rows. */
bool dataset_next(Dataset *dataset, Batch *batch, Error *error);

/* The rows of the latest batch in all its parts together; 0 at the end of the pass. */
size_t dataset_batch_rows(const Dataset *dataset);

/* Which samples the latest batch holds, as numbers below dataset_id_limit that rise with their
 * rows, and that the splits of one file do not share. */
const uint32_t *dataset_batch_ids(const Dataset *dataset);
size_t dataset_id_limit(const Dataset *dataset);

/* A sample's place, from 0, among all the records of its first source, as `rows` counts them. */
size_t dataset_source_row(const Dataset *dataset, uint32_t id);

/* The file that a sample came from, if the first input has a file a sample; or else null. */
const char *dataset_sample_name(const Dataset *dataset, uint32_t id);

/* The files of some samples, or with null `ids` of all ids below `count`, by the first input that
 * has a file a sample. Null if none has. It may read a table of paths once more. */
const char **dataset_sample_files(MemoryPool *pool, const Dataset *dataset, const uint32_t *ids,
                                  size_t count);

/* What the samples are read from, with the first input's source first. */
struct DataSource *const *dataset_sources(const Dataset *dataset, size_t *count);

/* Fails if a file of its samples has been replaced, rewritten or removed since it was opened. */
bool dataset_check_unchanged(const Dataset *dataset, Error *error);

typedef struct DataStats {
    bool streams;          /* what a run's spec should record as data.pipeline.stream */
    size_t shuffle_buffer; /* likewise, if it differs from the default for `streams`; or else 0 */
    size_t readings;       /* of the files in a shuffled pass, if there are several; or else 0 */
    size_t skipped;        /* corrupt samples left out; a validation_split counts none again */
    double fraction_full;  /* of the queue, when the latest batch was asked for; 1 in memory */
    double seconds_waited; /* in dataset_next, over all passes */
} DataStats;

DataStats dataset_stats(const Dataset *dataset);

/* Which setting to change if training waits for this dataset: "set data.pipeline.cache ...". */
const char *dataset_advice(const Dataset *dataset);
