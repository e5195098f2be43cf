#include "train/setup/frozen_cache.h"

#include "base/interrupt.h"
#include "base/machine.h"

enum { FILL_ROWS_A_SHARD = 64 };

typedef struct Mark {
    bool exposed; /* no weight lies between it and an output */
    bool fixed;   /* a sample's output is always the same */
    bool costly;  /* fixed, and a product lies behind it */
    bool needed;  /* by what is left without the trunk */
} Mark;

static void mark_exposed(const Model *model, Mark *marks)
{
    for (size_t i = 0; i < model->output_count; i++)
        marks[model->outputs[i]->index].exposed = true;
    for (size_t i = model->layer_count; i-- > 0;) {
        const Layer *layer = model->layers[i];
        for (size_t j = 0; j < layer->input_count; j++)
            marks[layer->inputs[j]->index].exposed |= marks[i].exposed && !layer->weight_count;
    }
}

static void mark_fixed(const Layer *layer, Mark *marks)
{
    Mark *mark = &marks[layer->index];
    /* A loss looks behind these two for the logits, which a table would not have. */
    bool squashes =
        layer->activation == ACTIVATION_SOFTMAX || layer->activation == ACTIVATION_SIGMOID;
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
    Mark *marks = pool_alloc(pool, model->layer_count, sizeof *marks);
    mark_exposed(model, marks);
    for (size_t i = 0; i < model->layer_count; i++)
        mark_fixed(model->layers[i], marks);
    for (size_t i = 0; i < model->output_count; i++)
        marks[model->outputs[i]->index].needed = true;
    Layer **fed = pool_alloc(pool, model->layer_count, sizeof *fed);
    FrozenCache frozen = {.cut.items = fed, .fed.items = fed};
    for (size_t i = model->layer_count; i-- > 0;) {
        Layer *layer = model->layers[i];
        if (marks[i].needed && (marks[i].costly || !layer->type))
            fed[frozen.fed.count++] = layer;
        frozen.cut.count += marks[i].needed && marks[i].costly;
        for (size_t j = 0; j < layer->input_count; j++)
            marks[layer->inputs[j]->index].needed |= marks[i].needed && !marks[i].costly;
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
    return column < frozen->fed.count ? frozen->fed.items[column]->index
                                      : network->model.input_count + column - frozen->fed.count;
}

static size_t column_size(const FrozenCache *frozen, const Network *network, size_t column)
{
    return shape_size(column < frozen->fed.count
                          ? frozen->fed.items[column]->shape
                          : network->objective.ports[data_column(frozen, network, column)].shape);
}

static bool table_allocate(FrozenTable *table, const FrozenCache *frozen, Network *network,
                           Dataset *data, Error *error)
{
    MemoryPool *pool = &network->pool;
    size_t count = column_count(frozen, network);
    *table = (FrozenTable){data, pool_alloc(pool, count, sizeof *table->memory),
                           pool_alloc(pool, count, sizeof *table->columns),
                           pool_alloc(pool, dataset_id_limit(data), sizeof *table->rows)};
    for (size_t c = 0; c < count; c++) {
        size_t size = column_size(frozen, network, c);
        table->memory[c] = pool_alloc_large(pool, dataset_count(data) * size * sizeof(float),
                                            "the outputs of the frozen layers", error);
        if (!table->memory[c])
            return false;
        table->columns[c] = (Column){table->memory[c], DTYPE_F32, size};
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
    size_t floats = 0, others = validation ? dataset_count(validation) : 0;
    for (size_t c = 0; c < column_count(&found, network); c++)
        floats += column_size(&found, network, c);
    found.bytes = size_mul(floats * sizeof(float), dataset_count(train) + others);
    /* Ranks must choose alike, so they go by what is left if the data took all that it may. */
    size_t agreed = network->engine.cluster.memory / 2;
    bool fits = found.bytes <= (agreed ? agreed : machine_memory()) / 2;
    announce(&found, fits, notices);
    if (!fits)
        return true;
    *frozen = found;
    size_t rows = size_max(size_min((size_t)network->spec.fit.batch_size, dataset_count(train)),
                           network_chunk(network, others));
    frozen->index = pool_alloc(&network->pool, rows, sizeof *frozen->index);
    return table_allocate(&frozen->train, frozen, network, train, error) &&
           (!validation || table_allocate(&frozen->validation, frozen, network, validation, error));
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
    if (!dataset_begin(table->data, (Pass){.batch_size = program->graph.batch_size}, error))
        return false;
    Step step = {0};
    while (dataset_next(table->data, &step.batch, error)) {
        step.total_rows = step.batch.rows;
        if (!step.total_rows || interrupt_pending())
            return true;
        plan_run(program->plan, &step);
        table_add(table, frozen, network, program, &step.batch);
    }
    return false;
}

bool frozen_cache_fill(FrozenCache *frozen, const Network *network, Error *error)
{
    if (!frozen->cut.count)
        return true;
    MemoryPool pool = {0};
    size_t rows = size_min(network_chunk(network, dataset_count(frozen->train.data)),
                           FILL_ROWS_A_SHARD * network->engine.shards);
    const Program *program =
        program_new(&pool, &network->model, NULL, &network->engine,
                    (ProgramRequest){MODE_PREDICT, rows, .fetches = frozen->cut}, error);
    bool ok = program && table_fill(&frozen->train, frozen, network, program, error) &&
              (!frozen->validation.data ||
               table_fill(&frozen->validation, frozen, network, program, error));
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
        return evaluation_prepare(evaluation, network, validation, (Layers){0}, error);
    ProgramRequest request = {MODE_SCORE, network_chunk(network, dataset_count(validation)),
                              .fed = frozen->fed};
    *evaluation = (Evaluation){network, validation, network_program(network, request, error),
                               .tally = tally_new(&network->pool, &network->objective)};
    return evaluation->program;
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
        Batch batch = {size_min(most, own.count - done), frozen->validation.columns, frozen->index,
                       own.first + done};
        for (size_t i = 0; i < batch.rows; i++)
            frozen->index[i] = (uint32_t)(batch.position + i);
        evaluation_add(evaluation, batch);
    }
    return true;
}
