#include "train/setup/frozen_cache.h"

#include "base/os/interrupt.h"
#include "base/os/machine.h"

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
        if (!marks[i].exposed || layer->weight_count)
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
    for (size_t i = 0; i < layer->weight_count; i++)
        mark->fixed &= !layer->weights[i]->trainable;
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
        if (marks[i].costly || !layer->type)
            fed[frozen.fed.count++] = layer;
        if (marks[i].costly) {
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

static bool table_allocate(FrozenTable *table, const FrozenCache *frozen, Network *network,
                           Dataset *data, Error *error)
{
    MemoryPool *pool = &network->pool;
    size_t count = column_count(frozen, network);
    *table = (FrozenTable){
        .data = data,
        .memory = pool_alloc(pool, count, sizeof *table->memory),
        .columns = pool_alloc(pool, count, sizeof *table->columns),
        .rows = pool_alloc(pool, dataset_id_limit(data), sizeof *table->rows),
    };
    for (size_t c = 0; c < count; c++) {
        size_t size = column_size(frozen, network, c);
        table->memory[c] = pool_alloc_large(pool, dataset_count(data) * size * sizeof(float),
                                            "the outputs of the frozen layers", error);
        if (!table->memory[c])
            return false;
        table->columns[c] = (Column){.data = table->memory[c], .dtype = DTYPE_F32, .size = size};
    }
    return true;
}

static void announce(const FrozenCache *frozen, bool fits, Notices *notices)
{
    Text names = {0};
    for (size_t i = frozen->cut.count; i-- > 0;)
        text_printf(&names, "'%s'%s", frozen->cut.items[i]->name, i ? ", " : "");
    if (fits)
        notice_note(notices, "the frozen layers up to %s run once a sample; %s keeps their outputs",
                    text_get(&names), format_bytes(frozen->bytes).text);
    else
        notice_note(notices,
                    "the frozen layers up to %s run in every epoch, since their outputs (%s) would "
                    "take over half of the free memory",
                    text_get(&names), format_bytes(frozen->bytes).text);
    text_free(&names);
}

bool frozen_cache_prepare(FrozenCache *frozen, Network *network, Dataset *train,
                          Dataset *validation, Notices *notices, Error *error)
{
    FrozenCache found = find_cut(&network->pool, &network->model);
    *frozen = (FrozenCache){0};
    if (!network->engine.fuse || !found.cut.count)
        return true;
    size_t floats = 0;
    size_t validation_samples = validation ? dataset_count(validation) : 0;
    for (size_t c = 0; c < column_count(&found, network); c++)
        floats += column_size(&found, network, c);
    found.bytes = size_mul(floats * sizeof(float), dataset_count(train) + validation_samples);
    /* Ranks must choose alike, so they go by what is left if the data took all that it may. */
    size_t free_bytes = network->engine.cluster.memory / 2;
    if (!free_bytes)
        free_bytes = machine_memory();
    bool fits = found.bytes <= free_bytes / 2;
    announce(&found, fits, notices);
    if (!fits)
        return true;
    *frozen = found;
    size_t rows = size_max(size_min((size_t)network->spec.batch_size, dataset_count(train)),
                           network_chunk(network, validation_samples));
    frozen->index = pool_alloc(&network->pool, rows, sizeof *frozen->index);
    if (!table_allocate(&frozen->train, frozen, network, train, error))
        return false;
    if (!validation)
        return true;
    return table_allocate(&frozen->validation, frozen, network, validation, error);
}

json_t *frozen_cache_to_json(const FrozenCache *frozen)
{
    json_t *names = json_array();
    for (size_t i = frozen->cut.count; i-- > 0;)
        json_array_append_new(names, json_text(frozen->cut.items[i]->name));
    return names;
}

static void table_add(FrozenTable *table, const FrozenCache *frozen, const Network *network,
                      const Program *program, const Batch *batch)
{
    for (size_t c = 0; c < column_count(frozen, network); c++) {
        bool computed = c < frozen->cut.count;
        size_t source = computed ? 0 : data_column(frozen, network, c);
        Column *column = &table->columns[c];
        column->dtype = computed ? DTYPE_F32 : batch->columns[source].dtype;
        size_t bytes = column->size * dtype_size(column->dtype);
        for (size_t i = 0; i < batch->rows; i++)
            memcpy(table->memory[c] + (batch->position + i) * bytes,
                   computed ? value_sample(program->fetched[c], i) : batch_sample(batch, source, i),
                   bytes);
    }
    for (size_t i = 0; i < batch->rows; i++)
        table->rows[dataset_batch_ids(table->data)[i]] = (uint32_t)(batch->position + i);
}

static bool table_fill(FrozenTable *table, const FrozenCache *frozen, const Network *network,
                       const Program *program, Error *error)
{
    if (!dataset_begin(table->data, (DataPass){.batch_size = program->graph.batch_size}, error))
        return false;
    for (;;) {
        Batch batch;
        if (!dataset_next(table->data, &batch, error))
            return false;
        if (batch.rows == 0 || interrupt_pending())
            return true;
        plan_run(program->plan, &(Step){.batch = batch, .total_rows = batch.rows});
        table_add(table, frozen, network, program, &batch);
    }
}

static bool fill_tables(MemoryPool *pool, FrozenCache *frozen, const Network *network, Error *error)
{
    ProgramRequest request = {
        .mode = MODE_PREDICT,
        .batch_size = size_min(network_chunk(network, dataset_count(frozen->train.data)),
                               FILL_ROWS_A_SHARD * network->engine.shards),
        .fetches = frozen->cut,
    };
    const Program *program =
        program_new(pool, &network->model, NULL, &network->engine, request, error);
    if (!program)
        return false;
    if (!table_fill(&frozen->train, frozen, network, program, error))
        return false;
    if (!frozen->validation.data)
        return true;
    return table_fill(&frozen->validation, frozen, network, program, error);
}

bool frozen_cache_fill(FrozenCache *frozen, const Network *network, Error *error)
{
    if (!frozen->cut.count)
        return true;
    MemoryPool pool = {0};
    bool ok = fill_tables(&pool, frozen, network, error);
    pool_free(&pool);
    return ok;
}

Batch frozen_cache_batch(const FrozenCache *frozen, Batch batch)
{
    if (!frozen->cut.count)
        return batch;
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

/* The table has all that scoring needs, and in order, so the data is not read again. */
bool frozen_cache_evaluate(const FrozenCache *frozen, Evaluation *evaluation, Error *error)
{
    if (!frozen->cut.count)
        return evaluation_run(evaluation, error);
    const Cluster *cluster = &evaluation->network->engine.cluster;
    size_t most = evaluation->program->graph.batch_size;
    Span own = span_share(dataset_count(evaluation->data), 1, cluster->rank, cluster->size);
    evaluation_begin(evaluation);
    for (size_t done = 0; done < own.count; done += most) {
        Batch batch = {
            .rows = size_min(most, own.count - done),
            .columns = frozen->validation.columns,
            .index = frozen->index,
            .position = own.first + done,
        };
        for (size_t i = 0; i < batch.rows; i++)
            frozen->index[i] = (uint32_t)(batch.position + i);
        evaluation_add(evaluation, batch);
    }
    return true;
}
