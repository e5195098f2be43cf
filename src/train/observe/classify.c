#include "train/observe/classify.h"

#include "features/classes.h"
#include "ops/elementwise/activation.h"
#include "ops/loss/score.h"

enum { ROWS_A_SHARD = 64 };

static const Port *target_of(const Network *network, size_t output)
{
    return &network->objective.ports[network->model.input_count + output];
}

bool classify_applies(const Network *network, size_t output)
{
    Shape shape = network->model.outputs[output]->shape;
    PortKind kind = target_of(network, output)->kind;
    return kind != PORT_VALUES && shape_size(shape) == shape_last(shape) &&
           (kind == PORT_BINARY) == (shape_last(shape) == 1);
}

size_t classify_outputs(const Network *network)
{
    size_t count = 0;
    for (size_t i = 0; i < network->model.output_count; i++)
        count += classify_applies(network, i);
    return count;
}

static Classification *start(MemoryPool *pool, const Network *network, size_t output, Error *error)
{
    size_t width = shape_last(network->model.outputs[output]->shape), count = 0;
    const char *port = target_of(network, output)->name, **names = NULL, *name;
    while (count < size_max(width, 2) && (name = classes_name(network->decoding, port, count)))
        POOL_PUSH(pool, names, count, name);
    const Port *input = &network->objective.ports[0];
    return classification_new(width, names, count,
                              input->kind == PORT_VALUES ? input->shape : (Shape){0}, error);
}

static size_t true_class(const Batch *batch, size_t column, size_t sample, PortKind kind)
{
    if (kind != PORT_ONE_HOT) {
        float label = batch_element(batch, column, sample, 0);
        return kind == PORT_BINARY ? label > 0.5F : (size_t)label;
    }
    size_t best = 0;
    for (size_t i = 1; i < batch->columns[column].size; i++)
        if (batch_element(batch, column, sample, i) > batch_element(batch, column, sample, best))
            best = i;
    return best;
}

static bool gives_logits(const Network *network, size_t output, const Value *value)
{
    return !value->logits &&
           tree_flag(network->objective.scores[output].spec->resolved, "from_logits");
}

static bool gather(Classification *all, const Network *network, size_t output, Dataset *data,
                   size_t limit, const Program *program, Error *error)
{
    const Value *value = program->fetched[0];
    bool logits = gives_logits(network, output, value);
    float *squashed = pool_alloc(program->graph.pool, all->outputs, sizeof *squashed);
    Step step = {0};
    const Batch *batch = &step.batch;
    while (dataset_next(data, &step.batch, error)) {
        if (!(step.total_rows = batch->rows))
            return true;
        plan_run(program->plan, &step);
        for (size_t i = 0; i < batch->rows; i++) {
            const float *row = value_sample(value, i);
            if (logits && all->outputs == 1)
                *squashed = 1 / (1 + expf(-*row));
            else if (logits)
                softmax_row(squashed, row, all->outputs);
            size_t truth = true_class(batch, network->model.input_count + output, i,
                                      target_of(network, output)->kind);
            classification_add(all, dataset_batch_ids(data)[i], truth, logits ? squashed : row,
                               batch_sample(batch, 0, i), batch->columns[0].dtype);
            if (all->samples == limit)
                return true;
        }
    }
    return false;
}

Classification *classify(const Network *network, size_t output, Dataset *data, size_t limit,
                         Error *error)
{
    MemoryPool pool = {0};
    size_t rows = size_min(network_chunk(network, dataset_count(data)),
                           ROWS_A_SHARD * network->engine.shards);
    ProgramRequest request = {MODE_PREDICT, rows, .fetches = {&network->model.outputs[output], 1}};
    const Program *program =
        program_new(&pool, &network->model, NULL, &network->engine, request, error);
    Classification *all = program ? start(&pool, network, output, error) : NULL;
    Pass pass = {rows, .shuffle = limit < dataset_count(data)};
    if (all && !(dataset_begin(data, pass, error) &&
                 gather(all, network, output, data, limit, program, error))) {
        classification_free(all);
        all = NULL;
    }
    for (size_t i = 0; all && i < all->worst_count; i++) {
        const char *file = dataset_sample_name(data, (uint32_t)all->worst[i].index);
        all->worst[i].file = file ? pool_text(&all->pool, file) : NULL;
    }
    pool_free(&pool);
    return all;
}
