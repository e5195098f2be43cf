#include "train/evaluate.h"

#include "train/ranks.h"

bool evaluation_prepare_fed(Evaluation *evaluation, Network *network, Dataset *data, size_t rows,
                            Layers fed, Error *error)
{
    ProgramRequest request = {.mode = MODE_SCORE, .batch_size = rows, .fed = fed};
    *evaluation = (Evaluation){
        .network = network,
        .data = data,
        .program = network_program(network, request, error),
        .tally = tally_new(&network->pool, &network->objective),
    };
    return evaluation->program != NULL;
}

static size_t rows_at_a_time(const Network *network, size_t samples)
{
    return network_chunk(network, ranks_share(&network->engine.cluster, samples));
}

size_t evaluation_bytes(const Network *network, size_t samples)
{
    ProgramRequest request = {.mode = MODE_SCORE, .batch_size = rows_at_a_time(network, samples)};
    return network_program_bytes(network, request);
}

bool evaluation_prepare(Evaluation *evaluation, Network *network, Dataset *data, Error *error)
{
    size_t rows = rows_at_a_time(network, dataset_count(data));
    return evaluation_prepare_fed(evaluation, network, data, rows, (Layers){0}, error);
}

void evaluation_begin(Evaluation *evaluation)
{
    const Network *network = evaluation->network;
    evaluation->penalty = model_penalty(&network->model, network->engine.kernels, false);
    evaluation->non_finite = 0;
    tally_clear(&evaluation->tally);
}

static bool has_finite_losses(const Program *program, size_t sample)
{
    for (size_t i = 0; i < program->model->output_count; i++)
        if (!isfinite(program->scores[i]->data[sample]))
            return false;
    return true;
}

void evaluation_add(Evaluation *evaluation, Batch batch)
{
    const Program *program = evaluation->program;
    plan_run(program->plan, &(Step){.batch = batch, .total_rows = batch.rows});
    for (size_t i = 0; i < batch.rows; i++)
        evaluation->non_finite += !has_finite_losses(program, i);
    tally_add_counts(&evaluation->tally, program->scores, program->graph.shards);

    /* A summed loss depends on the size of its batch, so the rows are counted in the batches that
     * the spec's batch size would cut the data into. */
    size_t batch_size = (size_t)evaluation->network->spec.batch_size;
    size_t samples = dataset_count(evaluation->data);
    for (size_t row = 0; row < batch.rows;) {
        size_t position = batch.position + row;
        size_t start = position - position % batch_size;
        size_t end = size_min(start + batch_size, samples);
        Span rows = {row, size_min(end - position, batch.rows - row)};
        tally_add(&evaluation->tally, program->scores, rows, end - start, evaluation->penalty);
        row += rows.count;
    }
}

bool evaluation_run(Evaluation *evaluation, Error *error)
{
    const Cluster *cluster = &evaluation->network->engine.cluster;
    size_t rows = evaluation->program->graph.batch_size * cluster->size;
    evaluation_begin(evaluation);
    if (!dataset_begin(evaluation->data, ranks_pass(cluster, rows), error))
        return false;
    for (;;) {
        Batch batch;
        if (!dataset_next(evaluation->data, &batch, error))
            return false;
        if (dataset_batch_rows(evaluation->data) == 0)
            return true;
        evaluation_add(evaluation, batch);
    }
}
