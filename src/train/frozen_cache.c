#include "train/frozen_cache.h"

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
static Trunk find_cut(Pool *pool, const Model *model)
{
    Mark *marks = pool_alloc(pool, model->layer_count, sizeof *marks);
    mark_exposed(model, marks);
    for (size_t i = 0; i < model->layer_count; i++)
        mark_fixed(model->layers[i], marks);
    for (size_t i = 0; i < model->output_count; i++)
        marks[model->outputs[i]->index].needed = true;
    Layer **fed = pool_alloc(pool, model->layer_count, sizeof *fed);
    Trunk trunk = {.cut.items = fed, .fed.items = fed};
    for (size_t i = model->layer_count; i-- > 0;) {
        Layer *layer = model->layers[i];
        if (marks[i].needed && (marks[i].costly || !layer->type))
            fed[trunk.fed.count++] = layer;
        trunk.cut.count += marks[i].needed && marks[i].costly;
        for (size_t j = 0; j < layer->input_count; j++)
            marks[layer->inputs[j]->index].needed |= marks[i].needed && !marks[i].costly;
    }
    return trunk;
}

static size_t column_count(const Trunk *trunk, const Network *network)
{
    return trunk->fed.count + network->model.output_count;
}

/* Which of the dataset's columns a table's is a copy of. Not for those of the cut. */
static size_t data_column(const Trunk *trunk, const Network *network, size_t column)
{
    return column < trunk->fed.count ? trunk->fed.items[column]->index
                                     : network->model.input_count + column - trunk->fed.count;
}

static size_t column_size(const Trunk *trunk, const Network *network, size_t column)
{
    return shape_size(column < trunk->fed.count
                          ? trunk->fed.items[column]->shape
                          : network->objective.ports[data_column(trunk, network, column)].shape);
}

static bool table_allocate(TrunkTable *table, const Trunk *trunk, Network *network, Dataset *data,
                           Error *error)
{
    Pool *pool = &network->pool;
    size_t count = column_count(trunk, network);
    *table = (TrunkTable){data, pool_alloc(pool, count, sizeof *table->memory),
                          pool_alloc(pool, count, sizeof *table->columns),
                          pool_alloc(pool, dataset_id_limit(data), sizeof *table->rows)};
    for (size_t c = 0; c < count; c++) {
        size_t size = column_size(trunk, network, c);
        table->memory[c] = pool_alloc_large(pool, dataset_count(data) * size * sizeof(float),
                                            "the outputs of the frozen layers", error);
        if (!table->memory[c])
            return false;
        table->columns[c] = (Column){table->memory[c], DTYPE_F32, size};
    }
    return true;
}

static void announce(const Trunk *trunk, bool fits, Notices *notices)
{
    Text names = {0};
    for (size_t i = trunk->cut.count; i-- > 0;)
        text_printf(&names, "'%s'%s", trunk->cut.items[i]->name, i ? ", " : "");
    if (fits)
        notice_note(notices, "the frozen layers up to %s run once a sample; %s keeps their outputs",
                    text_get(&names), brief_bytes(trunk->bytes).text);
    else
        notice_note(notices,
                    "the frozen layers up to %s run in every epoch, since their outputs (%s) would "
                    "take over half of the free memory",
                    text_get(&names), brief_bytes(trunk->bytes).text);
    text_free(&names);
}

bool trunk_prepare(Trunk *trunk, Network *network, Dataset *train, Dataset *validation,
                   Notices *notices, Error *error)
{
    Trunk found = find_cut(&network->pool, &network->model);
    *trunk = (Trunk){0};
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
    *trunk = found;
    size_t rows = size_max(size_min((size_t)network->spec.fit.batch_size, dataset_count(train)),
                           network_chunk(network, others));
    trunk->index = pool_alloc(&network->pool, rows, sizeof *trunk->index);
    return table_allocate(&trunk->train, trunk, network, train, error) &&
           (!validation || table_allocate(&trunk->validation, trunk, network, validation, error));
}

json_t *trunk_to_json(const Trunk *trunk)
{
    json_t *names = json_array();
    for (size_t i = trunk->cut.count; i-- > 0;)
        json_array_append_new(names, json_text(trunk->cut.items[i]->name));
    return names;
}

static void table_add(TrunkTable *table, const Trunk *trunk, const Network *network,
                      const Program *program, const Batch *batch)
{
    for (size_t c = 0; c < column_count(trunk, network); c++) {
        bool computed = c < trunk->cut.count;
        size_t source = computed ? 0 : data_column(trunk, network, c);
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

static bool table_fill(TrunkTable *table, const Trunk *trunk, const Network *network,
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
        table_add(table, trunk, network, program, &step.batch);
    }
    return false;
}

bool trunk_fill(Trunk *trunk, const Network *network, Error *error)
{
    if (!trunk->cut.count)
        return true;
    Pool pool = {0};
    size_t rows = size_min(network_chunk(network, dataset_count(trunk->train.data)),
                           FILL_ROWS_A_SHARD * network->engine.shards);
    const Program *program =
        program_new(&pool, &network->model, NULL, &network->engine,
                    (Request){MODE_PREDICT, rows, .fetches = trunk->cut}, error);
    bool ok =
        program && table_fill(&trunk->train, trunk, network, program, error) &&
        (!trunk->validation.data || table_fill(&trunk->validation, trunk, network, program, error));
    pool_free(&pool);
    return ok;
}

Batch trunk_batch(const Trunk *trunk, Batch batch)
{
    if (!trunk->cut.count)
        return batch;
    const uint32_t *ids = dataset_batch_ids(trunk->train.data);
    for (size_t i = 0; i < batch.rows; i++)
        trunk->index[i] = trunk->train.rows[ids[i]];
    batch.columns = trunk->train.columns;
    batch.index = trunk->index;
    return batch;
}

bool trunk_prepare_evaluation(const Trunk *trunk, Evaluation *evaluation, Network *network,
                              Dataset *validation, Error *error)
{
    if (!trunk->cut.count)
        return evaluation_prepare(evaluation, network, validation, (Layers){0}, error);
    Request request = {MODE_SCORE, network_chunk(network, dataset_count(validation)),
                       .fed = trunk->fed};
    *evaluation = (Evaluation){network, validation, network_program(network, request, error),
                               .tally = tally_new(&network->pool, &network->objective)};
    return evaluation->program;
}

/* The table has all that scoring needs, and in order, so the data is not read again. */
bool trunk_evaluate(const Trunk *trunk, Evaluation *evaluation, Error *error)
{
    if (!trunk->cut.count)
        return evaluation_run(evaluation, error);
    const Cluster *cluster = &evaluation->network->engine.cluster;
    size_t most = evaluation->program->graph.batch_size;
    Span own = span_share(dataset_count(evaluation->data), 1, cluster->rank, cluster->size);
    evaluation_begin(evaluation);
    for (size_t done = 0; done < own.count; done += most) {
        Batch batch = {size_min(most, own.count - done), trunk->validation.columns, trunk->index,
                       own.first + done};
        for (size_t i = 0; i < batch.rows; i++)
            trunk->index[i] = (uint32_t)(batch.position + i);
        evaluation_add(evaluation, batch);
    }
    return true;
}
