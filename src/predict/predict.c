#include "predict/predict.h"

#include "base/os/interrupt.h"
#include "base/os/machine.h"
#include "predict/fetch_keys.h"

enum { CHUNK_FLOATS = 1 << 21 }; /* of the fetched outputs of one chunk */

/* Where one layer's output comes from. */
typedef struct LayerSource {
    bool needed;
    bool is_read; /* by a layer that is computed */
    FetchEntry entry;
    void *buffer; /* a chunk of it: from the cache, or from the data to stand beside such a one */
    const Value *value; /* or else the program's, if it is fetched */
} LayerSource;

typedef struct Predictor {
    MemoryPool *pool;
    Prediction *prediction;
    LayerSource *sources; /* by Layer.index */
    size_t chunk;         /* the most samples that run at a time */

    Program *program; /* null if the cache has everything */
    Layer **fed;      /* empty unless some come from the cache */
    size_t fed_count;
    Column *columns;
    uint32_t *identity; /* the index of a batch of `columns`: 0, 1, 2, ... */

    Batch batch;    /* the latest chunk */
    Matrix *values; /* its results, for each fetch */
    size_t next;    /* the first of its samples that is yet to be handed out */
    PredictedSample sample;
    uint64_t *hashes, *hashes_again; /* of the inputs: for the keys, and as they were computed on */
} Predictor;

static bool begin_pass(const Predictor *predictor, Error *error)
{
    DataPass pass = {.batch_size = predictor->chunk};
    return dataset_begin(predictor->prediction->data, pass, error);
}

static bool read_chunk(const Predictor *predictor, Batch *batch, Error *error)
{
    if (!dataset_next(predictor->prediction->data, batch, error))
        return false;
    if (interrupt_pending())
        return fail(error, interrupt_pending(), "interrupted");
    return true;
}

static bool hash_inputs(Predictor *predictor, Error *error)
{
    if (!begin_pass(predictor, error))
        return false;
    Batch batch;
    while (read_chunk(predictor, &batch, error)) {
        if (!batch.rows)
            return true;
        fetch_keys_add_batch(predictor->hashes, &predictor->prediction->network->model, &batch);
    }
    return false;
}

/* Works back from the fetches, and stops wherever the cache has a layer. Returns how many
 * entries it found. */
static size_t find_entries(Predictor *predictor)
{
    const Prediction *prediction = predictor->prediction;
    const Model *model = &prediction->network->model;
    const uint64_t *keys =
        fetch_keys_of_layers(predictor->pool, prediction->network, predictor->hashes);
    Layers fetches = prediction->layers;
    for (size_t i = 0; i < fetches.count; i++)
        predictor->sources[fetches.items[i]->index].needed = true;
    size_t found = 0;
    for (size_t i = model->layer_count; i-- > model->input_count;) {
        const Layer *layer = model->layers[i];
        LayerSource *source = &predictor->sources[i];
        if (!source->needed)
            continue;
        source->entry = (FetchEntry){
            .layer = layer->name,
            .key = keys[i],
            .rows = dataset_count(prediction->data),
            .width = shape_size(layer->shape),
        };
        /* The cache has a standardized output in its targets' units, which no layer can use,
         * and it has no masks. */
        bool may_be_cached = !source->is_read || !(layer->standardization || layer->masked);
        if (may_be_cached && fetch_cache_find(prediction->cache, &source->entry)) {
            found++;
            continue;
        }
        for (size_t j = 0; j < layer->input_count; j++) {
            LayerSource *input = &predictor->sources[layer->inputs[j]->index];
            input->needed = input->is_read = true;
        }
    }
    return found;
}

/* All columns of a batch share one index, so beside cached layers the inputs need a buffer too. */
static bool feed_from_cache(Predictor *predictor, Error *error)
{
    const Model *model = &predictor->prediction->network->model;
    for (size_t i = 0; i < model->layer_count; i++) {
        LayerSource *source = &predictor->sources[i];
        bool is_needed_input = source->needed && i < model->input_count;
        if (!source->entry.found && !is_needed_input)
            continue;
        size_t bytes =
            size_mul(predictor->chunk * sizeof(float), shape_size(model->layers[i]->shape));
        source->buffer = pool_alloc_large(predictor->pool, bytes, "cached outputs", error);
        if (!source->buffer)
            return false;
        POOL_PUSH(predictor->pool, predictor->fed, predictor->fed_count, model->layers[i]);
    }
    predictor->columns =
        pool_alloc(predictor->pool, predictor->fed_count, sizeof *predictor->columns);
    predictor->identity =
        pool_alloc(predictor->pool, predictor->chunk, sizeof *predictor->identity);
    for (size_t i = 0; i < predictor->chunk; i++)
        predictor->identity[i] = (uint32_t)i;
    return true;
}

static bool consult_cache(Predictor *predictor, Error *error)
{
    const Prediction *prediction = predictor->prediction;
    size_t inputs = prediction->network->model.input_count, reserved = 0;
    predictor->hashes = pool_alloc(predictor->pool, inputs, sizeof(uint64_t));
    if (dataset_stats(prediction->data).streams)
        predictor->hashes_again = pool_alloc(predictor->pool, inputs, sizeof(uint64_t));
    if (!hash_inputs(predictor, error))
        return false;
    size_t found = find_entries(predictor);
    if (found && !feed_from_cache(predictor, error))
        return false;
    for (size_t i = 0; i < prediction->layers.count; i++) {
        const Layer *layer = prediction->layers.items[i];
        FetchEntry *entry = &predictor->sources[layer->index].entry;
        if (layer->type && !entry->found)
            fetch_cache_begin(prediction->cache, entry, &reserved);
    }
    return true;
}

static bool compile(Predictor *predictor, Error *error)
{
    Prediction *prediction = predictor->prediction;
    Layers fetches = prediction->layers;
    Layer **missing = NULL;
    size_t count = 0;
    for (size_t i = 0; i < fetches.count; i++)
        if (!predictor->sources[fetches.items[i]->index].entry.found)
            POOL_PUSH(predictor->pool, missing, count, fetches.items[i]);
    if (!count)
        return true;
    ProgramRequest request = {
        .mode = prediction->with_loss ? MODE_SCORE : MODE_PREDICT,
        .batch_size = predictor->chunk,
        .fed = {predictor->fed, predictor->fed_count},
        .fetches = {missing, count},
        .fit_machine = true,
    };
    predictor->program = network_program(prediction->network, request, error);
    if (!predictor->program)
        return false;
    for (size_t i = 0; i < count; i++)
        predictor->sources[missing[i]->index].value = predictor->program->fetched[i];
    prediction->computed = predictor->program->computes;
    return true;
}

/* Fills the buffers of the fed layers, and makes `batch` a batch of those. */
static bool fill_buffers(Predictor *predictor, Batch *batch, Error *error)
{
    for (size_t i = 0; i < predictor->fed_count; i++) {
        size_t index = predictor->fed[i]->index;
        LayerSource *source = &predictor->sources[index];
        Column *column = &predictor->columns[i];
        *column = (Column){.data = source->buffer,
                           .dtype = DTYPE_F32,
                           .size = shape_size(predictor->fed[i]->shape)};
        if (source->entry.found) {
            if (!fetch_cache_read(&source->entry, source->buffer, batch->rows, error))
                return false;
            continue;
        }
        column->dtype = batch->columns[index].dtype;
        size_t bytes = column->size * dtype_size(column->dtype);
        for (size_t row = 0; row < batch->rows; row++)
            memcpy((char *)source->buffer + row * bytes, batch_sample(batch, index, row), bytes);
    }
    batch->columns = predictor->columns;
    batch->index = predictor->identity;
    return true;
}

/* A layer's output for the latest chunk, from the program or from the cache. */
static Matrix output_rows(const LayerSource *source, size_t width, size_t rows)
{
    Matrix matrix = {.data = source->buffer, .rows = rows, .columns = width, .stride = width};
    if (source->value) {
        matrix.data = source->value->data;
        matrix.stride = source->value->layout.size;
    }
    return matrix;
}

static bool predict_chunk(Predictor *predictor, const Batch *batch, Error *error)
{
    Prediction *prediction = predictor->prediction;
    Step step = {.batch = *batch, .total_rows = batch->rows, .same_weights = true};
    if (predictor->hashes_again)
        fetch_keys_add_batch(predictor->hashes_again, &prediction->network->model, batch);
    if (predictor->fed_count && !fill_buffers(predictor, &step.batch, error))
        return false;
    double start = clock_seconds();
    if (predictor->program)
        plan_run(predictor->program->plan, &step);
    prediction->seconds += clock_seconds() - start;

    for (size_t i = 0; i < prediction->layers.count; i++) {
        const Layer *layer = prediction->layers.items[i];
        LayerSource *source = &predictor->sources[layer->index];
        predictor->values[i] = output_rows(source, shape_size(layer->shape), batch->rows);
        fetch_cache_append(prediction->cache, &source->entry, predictor->values[i]);
    }
    return true;
}

static bool update_cache(Predictor *predictor, Error *error)
{
    const Prediction *prediction = predictor->prediction;
    const Model *model = &prediction->network->model;
    if (predictor->hashes_again && memcmp(predictor->hashes, predictor->hashes_again,
                                          model->input_count * sizeof(uint64_t)) != 0)
        return fail(error, STATUS_DATA, "the input changed while it was being read; try again");
    for (size_t i = 0; i < model->layer_count; i++)
        fetch_cache_commit(prediction->cache, &predictor->sources[i].entry);
    fetch_cache_trim(prediction->cache);
    return true;
}

size_t prediction_chunk(const Prediction *prediction, size_t samples)
{
    const Network *network = prediction->network;
    if (prediction->most_samples)
        samples = size_min(samples, prediction->most_samples);
    size_t floats = 1;
    for (size_t i = 0; i < prediction->layers.count; i++)
        floats += shape_size(prediction->layers.items[i]->shape);
    return size_min(network_chunk(network, samples),
                    size_max(CHUNK_FLOATS / floats, network->engine.shards));
}

size_t prediction_bytes(const void *context, size_t samples)
{
    const Prediction *prediction = context;
    ProgramRequest request = {
        .mode = prediction->with_loss ? MODE_SCORE : MODE_PREDICT,
        .batch_size = prediction_chunk(prediction, samples),
        .fetches = prediction->layers,
        .fit_machine = true,
    };
    return size_add(network_program_bytes(prediction->network, request),
                    size_mul(prediction->bytes_a_sample, samples));
}

bool prediction_budget(const Prediction *prediction, Error *error)
{
    MemoryBudget *budget = &prediction->network->budget;
    size_t samples = dataset_count(prediction->data);
    budget_add(budget, MEMORY_PREDICTIONS, size_mul(prediction->bytes_a_sample, samples));
    DataPass pass = {.batch_size = prediction_chunk(prediction, samples)};
    dataset_budget_pass(prediction->data, pass, budget);
    return budget_check(budget, error);
}

static float sample_loss(const Predictor *predictor, size_t row)
{
    const Network *network = predictor->prediction->network;
    double loss = 0;
    for (size_t i = 0; i < network->model.output_count; i++)
        loss += network->objective.scores[i].weight *
                score_of_sample(predictor->program->scores[i], row);
    return (float)loss;
}

static void take_sample(Predictor *predictor)
{
    Prediction *prediction = predictor->prediction;
    PredictedSample *sample = &predictor->sample;
    size_t row = predictor->next++;
    sample->index = row;
    sample->id = dataset_batch_ids(prediction->data)[row];
    sample->file = dataset_sample_name(prediction->data, sample->id);
    for (size_t i = 0; i < prediction->layers.count; i++)
        sample->values[i] = matrix_row(predictor->values[i], row);
    if (prediction->with_loss && predictor->program)
        sample->loss = sample_loss(predictor, row);
    prediction->sample = sample;
}

bool prediction_next(Prediction *prediction, Error *error)
{
    Predictor *predictor = prediction->predictor;
    prediction->sample = NULL;
    Batch *batch = &predictor->batch;
    if (predictor->next == batch->rows) {
        predictor->next = 0;
        if (!read_chunk(predictor, batch, error))
            return false;
        if (!batch->rows)
            return !prediction->cache || update_cache(predictor, error);
        if (!predict_chunk(predictor, batch, error))
            return false;
    }
    take_sample(predictor);
    return true;
}

bool prediction_begin(Prediction *prediction, Error *error)
{
    MemoryPool *pool = &prediction->network->pool;
    size_t layer_count = prediction->network->model.layer_count;
    Predictor *predictor = POOL_NEW(pool, Predictor);
    *predictor = (Predictor){
        .pool = pool,
        .prediction = prediction,
        .sources = pool_alloc(pool, layer_count, sizeof(LayerSource)),
        .chunk = prediction_chunk(prediction, dataset_count(prediction->data)),
        .values = pool_alloc(pool, prediction->layers.count, sizeof(Matrix)),
        .sample.batch = &predictor->batch,
        .sample.values = pool_alloc(pool, prediction->layers.count, sizeof(float *)),
    };
    prediction->predictor = predictor;
    prediction->computed = pool_alloc(pool, layer_count, sizeof(bool));
    if (prediction->cache && !consult_cache(predictor, error))
        return false;
    if (!compile(predictor, error))
        return false;
    if (!begin_pass(predictor, error))
        return false;
    return prediction_next(prediction, error);
}

void prediction_close(Prediction *prediction)
{
    for (size_t i = 0; prediction->predictor && i < prediction->network->model.layer_count; i++)
        fetch_cache_close_entry(&prediction->predictor->sources[i].entry);
}
