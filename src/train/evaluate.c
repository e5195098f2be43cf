#include "train/evaluate.h"

bool evaluation_prepare(Evaluation *evaluation, Network *network, Dataset *data, Layers fetches,
                        Error *error)
{
    Request request = {MODE_SCORE, network_chunk(network, dataset_count(data)), .fetches = fetches};
    *evaluation = (Evaluation){network, data, network_program(network, request, error),
                               .tally = tally_new(&network->pool, &network->objective)};
    return evaluation->program;
}

bool evaluation_run(Evaluation *evaluation, Error *error)
{
    const Network *network = evaluation->network;
    const Program *program = evaluation->program;
    size_t batch_size = (size_t)network->spec.fit.batch_size;
    double penalty = model_penalty(&network->model, network->engine.kernels, false);
    tally_clear(&evaluation->tally);
    if (!dataset_begin(evaluation->data, (Pass){.batch_size = program->graph.batch_size}, error))
        return false;
    Step step = {0};
    while (dataset_next(evaluation->data, &step.batch, error)) {
        step.total_rows = step.batch.rows;
        if (!step.total_rows)
            return true;
        plan_run(program->plan, &step);
        /* A summed loss depends on the size of its batch, so count in the spec's batches. */
        for (size_t first = 0; first < step.total_rows; first += batch_size) {
            Span rows = {first, size_min(batch_size, step.total_rows - first)};
            tally_add(&evaluation->tally, program->scores, rows, rows.count, penalty);
        }
        if (evaluation->visit)
            evaluation->visit(evaluation->context, program, &step.batch);
    }
    return false;
}
