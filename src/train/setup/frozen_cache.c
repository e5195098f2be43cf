#include "train/setup/frozen_cache.h"

#include "base/os/interrupt.h"

enum { FILL_ROWS_A_SHARD = 64 };

typedef struct FrozenMark {
    bool exposed; /* no weight lies between it and an output */
    bool fixed;   /* a sample's output is always the same */
    bool costly;  /* fixed, and a product lies behind it */
    bool needed;  /* by the layers that still run in every step */
} FrozenMark;

static void mark_exposed(const Model *model, FrozenMark *marks)
{
    for (size_t i = 0; i < model->output_count; i++)
        marks[model->outputs[i]->index].exposed = true;
    for (size_t i = model->layer_count; i-- > 0;) {
        const Layer *layer = model->layers[i];
        if (!marks[i].exposed || layer_owner(layer)->weight_count)
            continue;
        for (size_t j = 0; j < layer->input_count; j++)
            marks[layer->inputs[j]->index].exposed = true;
    }
}

static void mark_fixed(const Layer *layer, FrozenMark *marks)
{
    FrozenMark *mark = &marks[layer->index];
    /* A loss takes the logits from before such an activation, and the cache would not hold them. */
    bool squashes = activation_traits[layer->activation].takes_logits;
    mark->fixed = !layer->varies && !(squashes && mark->exposed);
    mark->costly = layer->projects;
    const Layer *owner = layer_owner(layer);
    for (size_t i = 0; i < owner->weight_count; i++)
        mark->fixed &= !owner->weights[i]->trainable;
    for (size_t i = 0; i < layer->input_count; i++) {
        mark->fixed &= marks[layer->inputs[i]->index].fixed;
        mark->costly |= marks[layer->inputs[i]->index].costly;
    }
    mark->costly &= mark->fixed;
}

/* Works back from the outputs to the first costly layer on each path, or else to an input. */
static FrozenCache find_cut(MemoryPool *pool, const Model *model)
{
    FrozenMark *marks = pool_alloc(pool, model->layer_count, sizeof *marks);
    mark_exposed(model, marks);
    for (size_t i = 0; i < model->layer_count; i++)
        mark_fixed(model->layers[i], marks);
    for (size_t i = 0; i < model->output_count; i++)
        marks[model->outputs[i]->index].needed = true;
    /* The inputs come last in this order, so the cut is the start of the same array. */
    Layer **fed = pool_alloc(pool, model->layer_count, sizeof *fed);
    FrozenCache frozen = {.cut.items = fed, .fed.items = fed};
    for (size_t i = model->layer_count; i-- > 0;) {
        Layer *layer = model->layers[i];
        if (!marks[i].needed)
            continue;
        bool cuts = marks[i].costly && !layer->masked; /* the cache would not hold the mask */
        if (cuts || !layer->type)
            fed[frozen.fed.count++] = layer;
        if (cuts) {
            frozen.cut.count++;
            continue;
        }
        for (size_t j = 0; j < layer->input_count; j++)
            marks[layer->inputs[j]->index].needed = true;
    }
    return frozen;
}

static size_t column_count(const FrozenCache *frozen, const Network *network)
{
    return frozen->fed.count + network->model.output_count;
}

/* Which of the dataset's columns a table's is a copy of. Not for those of the cut. */
static size_t data_column(const FrozenCache *frozen, const Network *network, size_t column)
{
    if (column < frozen->fed.count)
        return frozen->fed.items[column]->index;
    return network->model.input_count + column - frozen->fed.count;
}

static size_t column_size(const FrozenCache *frozen, const Network *network, size_t column)
{
    if (column < frozen->fed.count)
        return shape_size(frozen->fed.items[column]->shape);
    return shape_size(network->objective.ports[data_column(frozen, network, column)].shape);
}

bool frozen_cache_cut(FrozenCache *frozen, Network *network, Dataset *train, Dataset *validation,
                      Error *error)
{
    FrozenCache found = find_cut(&network->pool, &network->model);
    *frozen = (FrozenCache){0};
    if (!network->engine.fuse || !found.cut.count)
        return true;
    *frozen = found;
    frozen->network = network;
    frozen->train.data = train;
    frozen->validation.data = validation;
    ProgramRequest request = {
        .mode = MODE_PREDICT,
        .batch_size = size_min(network_chunk(network, dataset_count(train)),
                               FILL_ROWS_A_SHARD * network->engine.shards),
        .fetches = frozen->cut,
        .fetches_raw = true,
    };
    frozen->program = network_program(network, request, error);
    return frozen->program != NULL;
}

static bool table_allocate(FrozenTable *table, const FrozenCache *frozen, Network *network,
                           size_t rows, Error *error)
{
    MemoryPool *pool = &network->pool;
    size_t count = column_count(frozen, network);
    table->memory = pool_alloc(pool, count, sizeof *table->memory);
    table->columns = pool_alloc(pool, count, sizeof *table->columns);
    if (frozen->is_kept)
        table->rows = pool_alloc(pool, dataset_id_limit(table->data), sizeof *table->rows);
    if (frozen->is_kept && dataset_has_weights(table->data))
        table->weights = pool_alloc(pool, rows, sizeof *table->weights);
    for (size_t c = 0; c < count; c++) {
        size_t size = column_size(frozen, network, c);
        table->memory[c] = pool_alloc_large(pool, rows * size * sizeof(float),
                                            "the outputs of the frozen layers", error);
        if (!table->memory[c])
            return false;
        table->columns[c] = (Column){.data = table->memory[c], .dtype = DTYPE_F32, .size = size};
    }
    return true;
}

static void announce(const FrozenCache *frozen, size_t bytes, Notices *notices)
{
    Text names = {0};
    for (size_t i = frozen->cut.count; i-- > 0;)
        text_printf(&names, "'%s'%s", frozen->cut.items[i]->name, i ? ", " : "");
    if (frozen->is_kept)
        notice_note(notices, "the frozen layers up to %s run once a sample; %s keeps their outputs",
                    text_get(&names), format_bytes(bytes).text);
    else
        notice_note(notices,
                    "the frozen layers up to %s run in every epoch, since their outputs (%s) do "
                    "not fit in the memory that is left",
                    text_get(&names), format_bytes(bytes).text);
    text_free(&names);
}

bool frozen_cache_allocate(FrozenCache *frozen, Network *network, Notices *notices, Error *error)
{
    if (!frozen->cut.count)
        return true;
    size_t row_bytes = sizeof *frozen->train.rows;
    for (size_t c = 0; c < column_count(frozen, network); c++)
        row_bytes += column_size(frozen, network, c) * sizeof(float);
    size_t train_rows = dataset_count(frozen->train.data);
    size_t validation_rows = frozen->validation.data ? dataset_count(frozen->validation.data) : 0;
    size_t bytes = size_mul(row_bytes, train_rows + validation_rows);
    frozen->is_kept = bytes <= budget_spare(&network->budget, MEMORY_TRUNK);
    announce(frozen, bytes, notices);

    size_t batch_rows = size_max(size_min((size_t)network->spec.batch_size, train_rows),
                                 network_chunk(network, validation_rows));
    frozen->index = pool_alloc(&network->pool, batch_rows, sizeof *frozen->index);
    if (!frozen->is_kept) {
        budget_add(&network->budget, MEMORY_WORKING, size_mul(row_bytes, batch_rows));
        if (!budget_check(&network->budget, error))
            return false;
        return table_allocate(&frozen->train, frozen, network, batch_rows, error);
    }
    budget_add(&network->budget, MEMORY_TRUNK, bytes);
    if (!table_allocate(&frozen->train, frozen, network, train_rows, error))
        return false;
    if (!validation_rows)
        return true;
    return table_allocate(&frozen->validation, frozen, network, validation_rows, error);
}

json_t *frozen_cache_to_json(const FrozenCache *frozen)
{
    json_t *names = json_array();
    for (size_t i = frozen->cut.count; i-- > 0;)
        json_array_append_new(names, json_text(frozen->cut.items[i]->name));
    return names;
}

/* Copies what the program has just made of `batch` to the table's rows from `first` on. */
static void table_put(const FrozenTable *table, const FrozenCache *frozen, const Batch *batch,
                      size_t first)
{
    for (size_t c = 0; c < column_count(frozen, frozen->network); c++) {
        bool computed = c < frozen->cut.count;
        size_t source = computed ? 0 : data_column(frozen, frozen->network, c);
        Column *column = &table->columns[c];
        column->dtype = computed ? DTYPE_F32 : batch->columns[source].dtype;
        size_t bytes = column->size * dtype_size(column->dtype);
        for (size_t i = 0; i < batch->rows; i++) {
            const void *sample = computed ? value_sample(frozen->program->fetched[c], i)
                                          : batch_sample(batch, source, i);
            memcpy(table->memory[c] + (first + i) * bytes, sample, bytes);
        }
    }
}

/* Runs the frozen layers on a batch of any size, into the table's rows from `first` on. */
static void table_compute(const FrozenTable *table, const FrozenCache *frozen, Batch batch,
                          size_t first)
{
    size_t most = frozen->program->graph.batch_size;
    for (size_t done = 0; done < batch.rows; done += most) {
        Batch piece = batch;
        piece.rows = size_min(most, batch.rows - done);
        piece.index += done;
        Step step = {
            .batch = piece, .total_rows = piece.rows, .same_weights = true, .samples_apart = true};
        plan_run(frozen->program->plan, &step);
        table_put(table, frozen, &piece, first + done);
    }
}

static bool table_fill(FrozenTable *table, const FrozenCache *frozen, Error *error)
{
    DataPass pass = {.batch_size = frozen->program->graph.batch_size};
    if (!dataset_begin(table->data, pass, error))
        return false;
    for (;;) {
        Batch batch;
        if (!dataset_next(table->data, &batch, error))
            return false;
        if (batch.rows == 0 || interrupt_pending())
            return true;
        table_compute(table, frozen, batch, batch.position);
        for (size_t i = 0; i < batch.rows; i++)
            table->rows[dataset_batch_ids(table->data)[i]] = (uint32_t)(batch.position + i);
        if (batch.weights)
            memcpy(table->weights + batch.position, batch.weights, batch.rows * sizeof(float));
    }
}

bool frozen_cache_fill(FrozenCache *frozen, Error *error)
{
    if (!frozen->is_kept)
        return true;
    if (!table_fill(&frozen->train, frozen, error))
        return false;
    if (!frozen->validation.data)
        return true;
    return table_fill(&frozen->validation, frozen, error);
}

/* `batch`, but of the table's rows from `first` on. */
static Batch batch_of_rows(const FrozenCache *frozen, const FrozenTable *table, Batch batch,
                           size_t first)
{
    for (size_t i = 0; i < batch.rows; i++)
        frozen->index[i] = (uint32_t)(first + i);
    if (table->weights)
        batch.weights = table->weights + first;
    batch.columns = table->columns;
    batch.index = frozen->index;
    return batch;
}

static Batch compute_batch(const FrozenCache *frozen, Batch batch)
{
    table_compute(&frozen->train, frozen, batch, 0);
    return batch_of_rows(frozen, &frozen->train, batch, 0);
}

Batch frozen_cache_batch(const FrozenCache *frozen, Batch batch)
{
    if (!frozen->cut.count)
        return batch;
    if (!frozen->is_kept)
        return compute_batch(frozen, batch);
    const uint32_t *ids = dataset_batch_ids(frozen->train.data);
    for (size_t i = 0; i < batch.rows; i++)
        frozen->index[i] = frozen->train.rows[ids[i]];
    batch.columns = frozen->train.columns;
    batch.index = frozen->index;
    return batch;
}

bool frozen_cache_prepare_evaluation(const FrozenCache *frozen, Evaluation *evaluation,
                                     Network *network, Dataset *validation, Error *error)
{
    if (!frozen->cut.count)
        return evaluation_prepare(evaluation, network, validation, error);
    size_t rows = network_chunk(network, dataset_count(validation));
    return evaluation_prepare_fed(evaluation, network, validation, rows, frozen->fed, error);
}

/* A kept table has all that scoring needs, and in order, so the data is not read again. */
bool frozen_cache_evaluate(const FrozenCache *frozen, Evaluation *evaluation, Error *error)
{
    if (!frozen->cut.count)
        return evaluation_run(evaluation, error);
    const Cluster *cluster = &evaluation->network->engine.cluster;
    size_t most = evaluation->program->graph.batch_size;
    Span own = span_share(dataset_count(evaluation->data), 1, cluster->rank, cluster->size);
    DataPass pass = {.batch_size = most, .skip = own.first};
    if (!frozen->is_kept && !dataset_begin(evaluation->data, pass, error))
        return false;
    evaluation_begin(evaluation);
    for (size_t done = 0; done < own.count; done += most) {
        Batch batch = {.position = own.first + done};
        if (!frozen->is_kept && !dataset_next(evaluation->data, &batch, error))
            return false;
        batch.rows = size_min(most, own.count - done);
        if (frozen->is_kept)
            batch = batch_of_rows(frozen, &frozen->validation, batch, batch.position);
        else
            batch = compute_batch(frozen, batch);
        evaluation_add(evaluation, batch);
    }
    return true;
}
