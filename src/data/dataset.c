/* Passes over some of a store's rows. */
#include <assert.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/os/machine.h"
#include "data/batch_encoder.h"
#include "data/dataset_cache.h"
#include "data/feature_fit.h"
#include "data/pipeline/footprint.h"
#include "data/pipeline/shuffle_buffer.h"
#include "data/pipeline/visit.h"
#include "data/pipeline/windows.h"
#include "data/sources/arguments.h"
#include "data/sources/image_log.h"
#include "data/sources/row_files.h"
#include "data/split.h"
#include "data/split_targets.h"

/* For a queue whose size the spec leaves open. */
enum {
    DEFAULT_PREFETCH = 8,   /* batches */
    MIN_AHEAD = 256,        /* samples */
    QUEUE_BYTES = 32 << 20, /* at most, unless one batch is more */
};

enum { WATCH_SECONDS = 1 };

struct Dataset {
    MemoryPool pool;
    MemoryPool arguments; /* the sources that --x and --y gave, which the store refers to */
    SampleStore *store;
    BatchEncoder *encoder; /* null without features or windows */
    DataStats stats;
    SampleOrder order;
    size_t most_held; /* in a shuffled pass: see SampleOrder */
    size_t position, batch_rows;
    const uint32_t *ids;
    float *weights;  /* of the latest batch, if the samples have any */
    uint32_t *index; /* in memory: the rows of this pass, in order */
    QueuePlan plan;  /* streamed: how to read this pass */
    SampleQueue *queue;
    double watched_at; /* when the files were last checked for changes */
};

static Dataset *dataset_new(SampleStore *store, RowSet rows, size_t skipped)
{
    Dataset *dataset = memory_new(1, sizeof *dataset);
    *dataset =
        (Dataset){.store = store,
                  .stats = {.streams = store->streams, .skipped = skipped, .fraction_full = 1}};
    if (store->buffer_size != store_usual_buffer_size(store))
        dataset->stats.shuffle_buffer = store->buffer_size;
    dataset->order.rows = rows;
    dataset->position = rows.count;
    store->users++;
    if (store->columns)
        dataset->index = pool_alloc(&dataset->pool, rows.count, sizeof *dataset->index);
    else
        dataset->plan = store_plan(store, NULL);
    return dataset;
}

/* A stream's images are decoded as they are used, so only a pass finds what they lose. */
static void report_images(const Dataset *dataset)
{
    for (size_t i = 0; dataset->queue && i < dataset->store->feed_count; i++)
        image_log_report(dataset->store->feeds[i].image_log);
}

void dataset_close(Dataset *dataset)
{
    if (!dataset)
        return;
    report_images(dataset);
    queue_stop(dataset->queue);
    store_release(dataset->store);
    pool_free(&dataset->pool);
    pool_free(&dataset->arguments);
    free(dataset->weights);
    free(dataset);
}

/* Returns the dataset, or closes it and returns null. Its features must have been fitted. */
static Dataset *with_encoder(Dataset *dataset, const DataRequest *request, Error *error)
{
    if (batch_encoder_new(&dataset->pool, dataset->store, &dataset->order.rows, request,
                          &dataset->encoder, error))
        return dataset;
    dataset_close(dataset);
    return NULL;
}

/* `spec` is null for the files of a command line. */
static Dataset *open_whole(const DataSpec *spec, const StoreRequest *request, Error *error)
{
    SampleStore *store = dataset_cache_open(request, error);
    if (!store)
        return NULL;
    Dataset *dataset = NULL;
    RowSet samples = store->samples;
    bool ok = !spec || split_drop_shared_targets(store, spec, request, &samples, error);
    if (ok && request->split == SPLIT_TRAIN)
        ok = features_fit(store, &samples, request->data, error);
    if (ok)
        dataset = dataset_new(store, samples, store->rows - store->valid.count);
    store_release(store);
    return dataset ? with_encoder(dataset, request->data, error) : NULL;
}

static StoreRequest request_split(const DataSpec *spec, SplitName split, const DataRequest *request)
{
    const SplitSpec *files[] = {&spec->train, &spec->validation, &spec->test};
    return (StoreRequest){.data = request,
                          .files = files[split],
                          .split = split,
                          .dir = spec->dir ? spec->dir : ".",
                          .pipeline = spec->pipeline,
                          .stratify = split_needs_classes(spec) && split == SPLIT_TRAIN};
}

/* Opens each of the splits of the training files that `wanted` has a place for. */
static bool open_carved(const DataSpec *spec, const DataRequest *request, Notices *notices,
                        Dataset **wanted[SPLIT_COUNT], Error *error)
{
    assert(!spec->fold.of || request->ports[request->port_count - 1].is_target);
    StoreRequest files = request_split(spec, SPLIT_TRAIN, request);
    SampleStore *store = dataset_cache_open(&files, error);
    if (!store)
        return false;
    RowSet sets[SPLIT_COUNT];
    bool ok = split_rows(store, spec, notices, sets, error);
    if (ok)
        ok = features_fit(store, &sets[SPLIT_TRAIN], request, error);
    for (size_t split = 0; ok && split < SPLIT_COUNT; split++) {
        if (!wanted[split])
            continue;
        size_t skipped = split == SPLIT_TRAIN ? store->rows - store->valid.count : 0;
        *wanted[split] = with_encoder(dataset_new(store, sets[split], skipped), request, error);
        ok = *wanted[split] != NULL;
    }
    for (size_t split = 0; !ok && split < SPLIT_COUNT; split++) {
        if (!wanted[split])
            continue;
        dataset_close(*wanted[split]);
        *wanted[split] = NULL;
    }
    store_release(store);
    return ok;
}

static Dataset *open_split(const DataSpec *spec, SplitName split, const DataRequest *request,
                           Notices *notices, Error *error)
{
    if (!split_is_carved(spec, split)) {
        StoreRequest files = request_split(spec, split, request);
        return open_whole(spec, &files, error);
    }
    Dataset *dataset = NULL, **wanted[SPLIT_COUNT] = {0};
    wanted[split] = &dataset;
    open_carved(spec, request, notices, wanted, error);
    return dataset;
}

static bool check_has(const DataSpec *spec, SplitName split, Error *error)
{
    static const char *const names[] = {"train", "validation", "test"};
    if (data_has(spec, split))
        return true;
    return fail(error, STATUS_USAGE, "the spec has no %s data; add data.%s: {x: FILE, y: FILE}",
                names[split], names[split]);
}

Dataset *data_open(const DataSpec *spec, SplitName split, const DataRequest *request, Error *error)
{
    if (!check_has(spec, split, error))
        return NULL;
    return open_split(spec, split, request, NULL, error);
}

/* A run's spec records one choice of whether to stream, so the validation data follows a stream. */
static bool open_separate_splits(const DataSpec *spec, const DataRequest *request, Dataset **train,
                                 Dataset **validation, Error *error)
{
    *train = open_split(spec, SPLIT_TRAIN, request, request->notices, error);
    if (!*train)
        return false;
    DataRequest alike = *request;
    alike.must_stream = (*train)->stats.streams;
    *validation = data_open(spec, SPLIT_VALIDATION, &alike, error);
    if (*validation)
        return true;
    dataset_close(*train);
    *train = NULL;
    return false;
}

/* If only the validation data finds no room, the training data has to make way and stream too. */
static bool open_splits_alike(const DataSpec *spec, const DataRequest *request, Dataset **train,
                              Dataset **validation, Error *error)
{
    MemoryBudget before = request->budget ? *request->budget : (MemoryBudget){0};
    if (!open_separate_splits(spec, request, train, validation, error))
        return false;
    if ((*train)->stats.streams == (*validation)->stats.streams)
        return true;
    dataset_close(*train);
    dataset_close(*validation);
    *validation = NULL;
    if (request->budget)
        *request->budget = before;
    DataRequest again = *request;
    again.must_stream = true;
    again.notices = NULL; /* it has all been said */
    return open_separate_splits(spec, &again, train, validation, error);
}

bool data_open_training(const DataSpec *spec, const DataRequest *request, Dataset **train,
                        Dataset **validation, Error *error)
{
    *train = *validation = NULL;
    if (!check_has(spec, SPLIT_TRAIN, error))
        return false;
    Dataset **both[SPLIT_COUNT] = {[SPLIT_TRAIN] = train, [SPLIT_VALIDATION] = validation};
    if (split_is_carved(spec, SPLIT_VALIDATION))
        open_carved(spec, request, request->notices, both, error);
    else if (spec->validation.x.count)
        open_splits_alike(spec, request, train, validation, error);
    else
        *train = open_split(spec, SPLIT_TRAIN, request, request->notices, error);
    if (!*train)
        return false;
    split_warn_of_small_buffer((*train)->store, dataset_count(*train), request->notices);
    return true;
}

static bool read_arguments(MemoryPool *pool, const char *const *x, size_t x_count,
                           const char *const *y, size_t y_count, SplitSpec *files, Error *error)
{
    if (!x_count)
        return fail(error, STATUS_USAGE, "the inputs are missing; add --x FILE");
    if (!source_specs_from_arguments(pool, "--x", x, x_count, &files->x, error))
        return false;
    return source_specs_from_arguments(pool, "--y", y, y_count, &files->y, error);
}

Dataset *data_open_files(const char *const *x, size_t x_count, const char *const *y, size_t y_count,
                         const DataRequest *request, Error *error)
{
    MemoryPool pool = {0};
    SplitSpec files = {0};
    StoreRequest store = {.data = request,
                          .files = &files,
                          .split = SPLIT_TEST,
                          .dir = ".",
                          .from_command_line = true};
    Dataset *dataset = NULL;
    if (read_arguments(&pool, x, x_count, y, y_count, &files, error))
        dataset = open_whole(NULL, &store, error);
    if (dataset)
        dataset->arguments = pool;
    else
        pool_free(&pool);
    return dataset;
}

Dataset *data_open_texts(const char *const *texts, size_t count, const DataRequest *request,
                         Error *error)
{
    MemoryPool pool = {0};
    Place place = {.file = "--text"};
    SourceSpec source = source_spec_of_path(&pool, place.file, place);
    StoreRequest store = {.data = request,
                          .files =
                              &(SplitSpec){.x = {.items = &source, .count = 1, .places = &place}},
                          .split = SPLIT_TEST,
                          .dir = ".",
                          .from_command_line = true,
                          .texts = &(List){.items = texts, .count = count}};
    Dataset *dataset = open_whole(NULL, &store, error);
    if (dataset)
        dataset->arguments = pool;
    else
        pool_free(&pool);
    return dataset;
}

size_t dataset_count(const Dataset *dataset)
{
    return dataset->order.rows.count;
}

bool dataset_has_weights(const Dataset *dataset)
{
    return dataset->store->has_weights;
}

uint64_t dataset_hash(Dataset *dataset)
{
    const RowSet *rows = &dataset->order.rows;
    uint64_t range[] = {rows->first, rows->end};
    uint64_t hash = hash_bytes(range, sizeof range, store_hash(dataset->store));
    return rows->bits ? hash_bytes(rows->bits, row_set_bytes(rows), hash) : hash;
}

bool dataset_has_windows(const Dataset *dataset)
{
    return store_has_windows(dataset->store);
}

bool dataset_visit_target(Dataset *dataset, size_t port, TargetVisitor *visit, void *context,
                          Error *error)
{
    if (!dataset_has_windows(dataset))
        return dataset_visit_target_rows(dataset, port, visit, context, error);
    store_visit_windows(dataset->store, &dataset->order.rows, port, visit, context);
    return true;
}

bool dataset_visit_target_rows(Dataset *dataset, size_t port, TargetVisitor *visit, void *context,
                               Error *error)
{
    RowSet rows = windows_rows(&dataset->pool, dataset->store, &dataset->order.rows);
    return store_visit_column(dataset->store, &rows, port, visit, context, error);
}

/* How many decoded samples may wait in the queue. */
static size_t samples_ahead(const SampleStore *store, size_t batch)
{
    const PipelineSpec *pipeline = &store->pipeline;
    if (pipeline->capacity <= 0 && pipeline->prefetch <= 0) {
        size_t ample = size_max(size_mul(DEFAULT_PREFETCH, batch), MIN_AHEAD);
        return size_max(size_min(ample, QUEUE_BYTES / store_sample_bytes(store)), batch);
    }
    size_t ahead = SIZE_MAX;
    if (pipeline->capacity > 0)
        ahead = (size_t)pipeline->capacity;
    if (pipeline->prefetch > 0)
        ahead = size_min(ahead, size_mul((size_t)pipeline->prefetch, batch));
    return ahead;
}

void dataset_budget_pass(Dataset *dataset, DataPass pass, MemoryBudget *budget)
{
    const SampleStore *store = dataset->store;
    size_t count = dataset_count(dataset);
    size_t tokens = batch_encoder_bytes(dataset->encoder, 0);
    size_t encoder = batch_encoder_bytes(dataset->encoder, size_min(pass.batch_size, count));
    budget_add(budget, MEMORY_TABLES, tokens);
    budget_add(budget, MEMORY_WORKING, encoder - tokens);
    if (store->columns) {
        budget_add(budget, MEMORY_TABLES, count * sizeof *dataset->index);
        return;
    }
    pass.parts = size_max(pass.parts, 1);
    size_t batch = divide_up(pass.batch_size, pass.parts);
    size_t queued = size_min(size_add(batch, samples_ahead(store, batch)), count);
    size_t queue = size_mul(queued, store_sample_bytes(store));

    /* One pass runs at a time, so it may take again what another was given. */
    MemoryBudget alone = *budget;
    alone.bytes[MEMORY_STREAM] = queue;
    SampleOrder order = {
        .rows = dataset->order.rows,
        .buffer_size = pass.shuffle ? size_min(store->buffer_size, count) : 1,
        .pass = pass,
    };
    size_t buffer = shuffle_buffer_fit(store->sources, store->source_count, &order,
                                       budget_spare(&alone, MEMORY_STREAM));
    dataset->most_held = order.most_held;
    dataset->stats.readings = order.most_held ? divide_up(count / pass.parts, order.most_held) : 0;
    budget_raise(budget, MEMORY_STREAM, size_add(queue, buffer));
}

bool dataset_begin(Dataset *dataset, DataPass pass, Error *error)
{
    const SampleStore *store = dataset->store;
    SampleOrder *order = &dataset->order;
    pass.parts = size_max(pass.parts, 1);
    pass.skip = size_min(pass.skip, order->rows.count);
    assert(pass.batch_size > 0 && pass.part < pass.parts);
    queue_stop(dataset->queue);
    dataset->queue = NULL;
    order->pass = pass;
    order->buffer_size = pass.shuffle ? size_min(store->buffer_size, order->rows.count) : 1;
    order->most_held = pass.shuffle ? dataset->most_held : 0;
    order->key = random_at(random_key(store->seed, "shuffle"), pass.epoch);
    dataset->position = pass.skip;
    if (store->has_weights)
        dataset->weights = memory_resize(
            dataset->weights, size_min(pass.batch_size, order->rows.count), sizeof(float));
    size_t most_rows = divide_up(size_min(pass.batch_size, order->rows.count), pass.parts);
    if (!batch_encoder_reserve(dataset->encoder, most_rows, error))
        return false;
    if (store->columns) {
        order_arrange(order, dataset->index);
        return true;
    }
    dataset->watched_at = -INFINITY;
    dataset->plan.order = *order;
    dataset->plan.ahead = samples_ahead(store, divide_up(pass.batch_size, pass.parts));
    dataset->queue = queue_start(&dataset->plan, error);
    return dataset->queue != NULL;
}

static bool take_from_queue(Dataset *dataset, size_t rows, Batch *batch, Error *error)
{
    const FileWatch *watch = &dataset->store->watch;
    double start = clock_seconds();
    QueuedBatch queued = queue_take(dataset->queue, rows);
    dataset->stats.seconds_waited += clock_seconds() - start;
    dataset->stats.fraction_full = queued.fraction_full;
    dataset->ids = queued.ids;
    *batch = queued.batch;
    for (size_t i = 0; i < rows; i++) {
        const SampleFault *fault = queue_fault(dataset->queue, i);
        if (fault) {
            *error = fault->error;
            watch_check(watch, error); /* a change is the better explanation */
            return false;
        }
    }
    /* The first and the last batch are checked, and between them one every so often. */
    if (dataset->position < dataset_count(dataset) && start < dataset->watched_at + WATCH_SECONDS)
        return true;
    bool is_unchanged = watch_check(watch, error);
    dataset->watched_at = clock_seconds();
    return is_unchanged;
}

static void gather_weights(const Dataset *dataset, Batch *batch)
{
    for (size_t i = 0; i < batch->rows; i++)
        dataset->weights[i] = batch_element(batch, dataset->store->feed_count - 1, i, 0);
    batch->weights = dataset->weights;
}

bool dataset_next(Dataset *dataset, Batch *batch, Error *error)
{
    if (dataset->position == dataset_count(dataset)) {
        queue_stop(dataset->queue);
        dataset->queue = NULL;
        dataset->batch_rows = 0;
        *batch = (Batch){.position = dataset->position};
        return true;
    }
    BatchPart part = order_batch_part(&dataset->order, dataset->position);
    dataset->position += part.rows;
    dataset->batch_rows = part.rows;
    if (!dataset->queue) {
        dataset->ids = dataset->index + part.first;
        *batch = (Batch){.rows = part.end - part.first,
                         .columns = dataset->store->columns,
                         .index = dataset->ids};
    } else if (!take_from_queue(dataset, part.end - part.first, batch, error)) {
        return false;
    }
    if (!batch_encoder_apply(dataset->encoder, batch, error))
        return false;
    batch->position = part.first;
    if (dataset->weights)
        gather_weights(dataset, batch);
    if (dataset->position == dataset_count(dataset))
        report_images(dataset);
    return true;
}

size_t dataset_batch_rows(const Dataset *dataset)
{
    return dataset->batch_rows;
}

const uint32_t *dataset_batch_ids(const Dataset *dataset)
{
    return dataset->ids;
}

size_t dataset_id_limit(const Dataset *dataset)
{
    return dataset->store->rows;
}

size_t dataset_source_row(const Dataset *dataset, uint32_t id)
{
    return dataset->store->first_row + id;
}

const char *dataset_sample_name(const Dataset *dataset, uint32_t id)
{
    return dataset->store->names ? dataset->store->names[id] : NULL;
}

const char **dataset_sample_files(MemoryPool *pool, const Dataset *dataset, const uint32_t *ids,
                                  size_t count)
{
    const SampleStore *store = dataset->store;
    const char **files = NULL;
    for (size_t i = 0; !files && i < store->feed_count; i++)
        if (!store->file_feeds[i].port.is_target)
            files = row_files(pool, &store->file_feeds[i], ids, count);
    return files;
}

DataSource *const *dataset_sources(const Dataset *dataset, size_t *count)
{
    *count = dataset->store->source_count;
    return dataset->store->sources;
}

bool dataset_check_unchanged(const Dataset *dataset, Error *error)
{
    return watch_check(&dataset->store->watch, error);
}

DataStats dataset_stats(const Dataset *dataset)
{
    return dataset->stats;
}

const char *dataset_advice(const Dataset *dataset)
{
    const SampleStore *store = dataset->store;
    if (dataset->plan.ahead <
        divide_up(dataset->order.pass.batch_size, size_max(dataset->order.pass.parts, 1)))
        return "raise data.pipeline.capacity, which is less than a batch";
    if (dataset->most_held)
        return "provide more memory, or lower data.pipeline.shuffle_buffer, so that an epoch reads "
               "the files only once";
    if ((size_t)store->pipeline.threads < machine_cpus())
        return "raise data.pipeline.threads";
    if (size_mul(store->rows, store_sample_bytes(store)) < machine_memory() / 2)
        return "set data.pipeline.cache to memory, where the decoded samples would fit";
    if (!store->cached)
        return "set data.pipeline.cache to a path, so that each sample is decoded only once";
    return "move data.pipeline.cache to a faster disk, or raise data.pipeline.prefetch";
}
