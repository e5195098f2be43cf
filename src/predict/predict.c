#include "predict/predict.h"

#include "base/interrupt.h"
#include "base/machine.h"
#include "predict/fetch_keys.h"

enum { CHUNK_FLOATS = 1 << 21 };

/* Where one layer's output comes from. */
typedef struct Origin {
    bool needed;
    Entry entry;
    void *buffer; /* a chunk of it: from the cache, or from the data to stand beside such a one */
    const Value *value; /* or else the program's, if it is fetched */
} Origin;

typedef struct Route {
    MemoryPool *pool;
    Prediction *prediction;
    Origin *origins; /* by Layer.index */
    size_t chunk;

    Program *program; /* null if the cache has everything */
    Layer **fed;      /* empty unless some come from the cache */
    size_t fed_count;
    Column *columns;
    uint32_t *counting; /* 0, 1, 2, ... */

    Matrix *values;
    const char **files;
    uint64_t *hashes, *hashes_again; /* of the inputs: for the keys, and as they were computed on */
} Route;

/* Calls `visit` with each chunk of the data, in order. */
static bool each_chunk(Route *route, bool (*visit)(Route *, const Batch *, Error *), Error *error)
{
    Dataset *data = route->prediction->data;
    Batch batch;
    if (!dataset_begin(data, (Pass){.batch_size = route->chunk}, error))
        return false;
    while (dataset_next(data, &batch, error)) {
        if (interrupt_pending())
            return fail(error, interrupt_pending(), "interrupted");
        if (!batch.rows)
            return true;
        if (!visit(route, &batch, error))
            return false;
    }
    return false;
}

static bool hash_chunk(Route *route, const Batch *batch, Error *error)
{
    (void)error;
    keys_add_batch(route->hashes, &route->prediction->network->model, batch);
    return true;
}

/* Works back from the fetches, and stops wherever the cache has a layer. Returns how many
 * entries it found. */
static size_t find_entries(Route *route)
{
    const Prediction *prediction = route->prediction;
    const Model *model = &prediction->network->model;
    const uint64_t *keys = keys_of_layers(route->pool, prediction->network, route->hashes);
    Layers fetches = prediction->sink->layers;
    for (size_t i = 0; i < fetches.count; i++)
        route->origins[fetches.items[i]->index].needed = true;
    size_t found = 0;
    for (size_t i = model->layer_count; i-- > model->input_count;) {
        const Layer *layer = model->layers[i];
        Origin *origin = &route->origins[i];
        origin->entry = (Entry){layer->name, keys[i], dataset_count(prediction->data),
                                .width = shape_size(layer->shape)};
        if (origin->needed && cache_find(prediction->cache, &origin->entry))
            found++;
        else
            for (size_t j = 0; origin->needed && j < layer->input_count; j++)
                route->origins[layer->inputs[j]->index].needed = true;
    }
    return found;
}

/* All columns of a batch share one index, so beside cached layers the inputs need a buffer too. */
static bool feed_from_cache(Route *route, Error *error)
{
    const Model *model = &route->prediction->network->model;
    for (size_t i = 0; i < model->layer_count; i++) {
        Origin *origin = &route->origins[i];
        if (!origin->entry.found && !(origin->needed && i < model->input_count))
            continue;
        size_t bytes = size_mul(route->chunk * sizeof(float), shape_size(model->layers[i]->shape));
        if (!(origin->buffer = pool_alloc_large(route->pool, bytes, "cached outputs", error)))
            return false;
        POOL_PUSH(route->pool, route->fed, route->fed_count, model->layers[i]);
    }
    route->columns = pool_alloc(route->pool, route->fed_count, sizeof *route->columns);
    route->counting = pool_alloc(route->pool, route->chunk, sizeof *route->counting);
    for (size_t i = 0; i < route->chunk; i++)
        route->counting[i] = (uint32_t)i;
    return true;
}

static bool consult_cache(Route *route, Error *error)
{
    const Prediction *prediction = route->prediction;
    size_t inputs = prediction->network->model.input_count, reserved = 0;
    route->hashes = pool_alloc(route->pool, inputs, sizeof(uint64_t));
    if (dataset_stats(prediction->data).streams)
        route->hashes_again = pool_alloc(route->pool, inputs, sizeof(uint64_t));
    if (!each_chunk(route, hash_chunk, error) ||
        (find_entries(route) && !feed_from_cache(route, error)))
        return false;
    for (size_t i = 0; i < prediction->sink->layers.count; i++) {
        const Layer *layer = prediction->sink->layers.items[i];
        Entry *entry = &route->origins[layer->index].entry;
        if (layer->type && !entry->found)
            cache_begin(prediction->cache, entry, &reserved);
    }
    return true;
}

static bool compile(Route *route, Error *error)
{
    Prediction *prediction = route->prediction;
    Layers fetches = prediction->sink->layers;
    Layer **missing = NULL;
    size_t count = 0;
    for (size_t i = 0; i < fetches.count; i++)
        if (!route->origins[fetches.items[i]->index].entry.found)
            POOL_PUSH(route->pool, missing, count, fetches.items[i]);
    if (!count)
        return true;
    ProgramRequest request = {MODE_PREDICT, route->chunk, .fed = {route->fed, route->fed_count},
                              .fetches = {missing, count}};
    if (!(route->program = network_program(prediction->network, request, error)))
        return false;
    for (size_t i = 0; i < count; i++)
        route->origins[missing[i]->index].value = route->program->fetched[i];
    prediction->computed = route->program->computes;
    return true;
}

/* Fills the buffers of the fed layers, and makes `batch` a batch of those. */
static bool fill_buffers(Route *route, Batch *batch, Error *error)
{
    for (size_t i = 0; i < route->fed_count; i++) {
        size_t index = route->fed[i]->index;
        Origin *origin = &route->origins[index];
        Column *column = &route->columns[i];
        *column = (Column){origin->buffer, DTYPE_F32, shape_size(route->fed[i]->shape)};
        if (origin->entry.found) {
            if (!entry_read(&origin->entry, origin->buffer, batch->rows, error))
                return false;
            continue;
        }
        column->dtype = batch->columns[index].dtype;
        size_t bytes = column->size * dtype_size(column->dtype);
        for (size_t row = 0; row < batch->rows; row++)
            memcpy((char *)origin->buffer + row * bytes, batch_sample(batch, index, row), bytes);
    }
    batch->columns = route->columns;
    batch->index = route->counting;
    return true;
}

static bool predict_chunk(Route *route, const Batch *batch, Error *error)
{
    Prediction *prediction = route->prediction;
    Sink *sink = prediction->sink;
    Step step = {*batch, .total_rows = batch->rows};
    if (route->hashes_again)
        keys_add_batch(route->hashes_again, &prediction->network->model, batch);
    if (route->fed_count && !fill_buffers(route, &step.batch, error))
        return false;
    double start = clock_seconds();
    if (route->program)
        plan_run(route->program->plan, &step);
    prediction->seconds += clock_seconds() - start;

    for (size_t i = 0; i < sink->layers.count; i++) {
        Origin *origin = &route->origins[sink->layers.items[i]->index];
        size_t width = shape_size(sink->layers.items[i]->shape);
        route->values[i] = (Matrix){.data = origin->value ? origin->value->data : origin->buffer,
                                    .rows = batch->rows,
                                    .columns = width,
                                    .stride = origin->value ? origin->value->layout.size : width};
        cache_append(prediction->cache, &origin->entry, route->values[i]);
    }
    const uint32_t *ids = dataset_batch_ids(prediction->data);
    for (size_t row = 0; row < batch->rows; row++)
        route->files[row] = dataset_sample_name(prediction->data, ids[row]);
    Chunk chunk = {batch->position, batch->rows, route->files[0] ? route->files : NULL,
                   route->values};
    return sink->format->put(sink, &chunk, error);
}

static bool update_cache(Route *route, Error *error)
{
    const Prediction *prediction = route->prediction;
    const Model *model = &prediction->network->model;
    if (route->hashes_again &&
        memcmp(route->hashes, route->hashes_again, model->input_count * sizeof(uint64_t)) != 0)
        return fail(error, STATUS_DATA, "the input changed while it was being read; try again");
    for (size_t i = 0; i < model->layer_count; i++)
        cache_commit(prediction->cache, &route->origins[i].entry);
    cache_trim(prediction->cache);
    return true;
}

static size_t choose_chunk(const Prediction *prediction)
{
    const Network *network = prediction->network;
    size_t floats = 1;
    for (size_t i = 0; i < prediction->sink->layers.count; i++)
        floats += shape_size(prediction->sink->layers.items[i]->shape);
    return size_min(network_chunk(network, dataset_count(prediction->data)),
                    size_max(CHUNK_FLOATS / floats, network->engine.shards));
}

bool prediction_run(Prediction *prediction, Error *error)
{
    MemoryPool *pool = &prediction->network->pool;
    size_t layers = prediction->network->model.layer_count;
    Route route = {pool, prediction, pool_alloc(pool, layers, sizeof(Origin)),
                   .chunk = choose_chunk(prediction)};
    route.values = pool_alloc(pool, prediction->sink->layers.count, sizeof *route.values);
    route.files = pool_alloc(pool, route.chunk, sizeof *route.files);
    prediction->computed = pool_alloc(pool, layers, sizeof(bool));
    bool ok = (!prediction->cache || consult_cache(&route, error)) && compile(&route, error) &&
              each_chunk(&route, predict_chunk, error) &&
              (!prediction->cache || update_cache(&route, error));
    for (size_t i = 0; i < layers; i++)
        entry_close(&route.origins[i].entry);
    return ok;
}
