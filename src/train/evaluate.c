#include "train/evaluate.h"

bool evaluation_prepare(Evaluation *evaluation, Network *network, Dataset *data, Layers fetches,
                        Error *error)
{
    ProgramRequest request = {MODE_SCORE,
                              network_chunk(network, network_share(network, dataset_count(data))),
                              .fetches = fetches};
    *evaluation = (Evaluation){network, data, network_program(network, request, error),
                               .tally = tally_new(&network->pool, &network->objective)};
    return evaluation->program;
}

void evaluation_begin(Evaluation *evaluation)
{
    const Network *network = evaluation->network;
    evaluation->penalty = model_penalty(&network->model, network->engine.kernels, false);
    tally_clear(&evaluation->tally);
}

void evaluation_add(Evaluation *evaluation, Batch batch)
{
    const Program *program = evaluation->program;
    size_t batch_size = (size_t)evaluation->network->spec.fit.batch_size;
    plan_run(program->plan, &(Step){batch, .total_rows = batch.rows});
    /* A summed loss depends on the size of its batch, so count in the spec's batches. */
    for (Span rows = {0}; rows.first < batch.rows; rows.first += rows.count) {
        size_t position = batch.position + rows.first, start = position - position % batch_size;
        size_t whole = size_min(batch_size, dataset_count(evaluation->data) - start);
        rows.count = size_min(start + whole - position, batch.rows - rows.first);
        tally_add(&evaluation->tally, program->scores, rows, whole, evaluation->penalty);
    }
    if (evaluation->visit)
        evaluation->visit(evaluation->context, program, &batch);
}

bool evaluation_run(Evaluation *evaluation, Error *error)
{
    const Network *network = evaluation->network;
    size_t rows = evaluation->program->graph.batch_size * network->engine.cluster.size;
    evaluation_begin(evaluation);
    if (!dataset_begin(evaluation->data, network_pass(network, rows), error))
        return false;
    Batch batch;
    while (dataset_next(evaluation->data, &batch, error)) {
        if (!dataset_batch_rows(evaluation->data))
            return true;
        evaluation_add(evaluation, batch);
    }
    return false;
}
