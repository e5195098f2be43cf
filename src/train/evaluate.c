#include "train/evaluate.h"

#include "train/ranks.h"

static size_t batch_count(const Evaluation *evaluation)
{
    return divide_up(dataset_count(evaluation->data), (size_t)evaluation->network->spec.batch_size);
}

static ScoreSum **new_batch_losses(Network *network, size_t batches)
{
    ScoreSum **losses = pool_alloc(&network->pool, network->model.output_count, sizeof *losses);
    for (size_t i = 0; i < network->model.output_count; i++) {
        const Score *loss = &network->objective.scores[i];
        if (loss->masked && !loss_is_summed(loss->spec))
            losses[i] = pool_alloc(&network->pool, batches, sizeof **losses);
    }
    return losses;
}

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
    evaluation->batch_losses = new_batch_losses(network, batch_count(evaluation));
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
    evaluation->under_way = false;
    tally_clear(&evaluation->tally);
    for (size_t i = 0; i < network->model.output_count; i++)
        if (evaluation->batch_losses[i])
            memset(evaluation->batch_losses[i], 0, batch_count(evaluation) * sizeof(ScoreSum));
}

static bool has_finite_losses(const Program *program, size_t sample)
{
    for (size_t i = 0; i < program->model->output_count; i++)
        if (!isfinite(score_of_sample(program->scores[i], sample)))
            return false;
    return true;
}

static void add_batch_losses(Evaluation *evaluation, size_t batch, Span rows)
{
    for (size_t i = 0; i < evaluation->network->model.output_count; i++) {
        if (!evaluation->batch_losses[i])
            continue;
        ScoreSum part = score_sum(evaluation->program->scores[i], rows);
        evaluation->batch_losses[i][batch].sum += part.sum;
        evaluation->batch_losses[i][batch].weight += part.weight;
    }
}

void evaluation_add(Evaluation *evaluation, Batch batch)
{
    const Program *program = evaluation->program;
    Step step = {.batch = batch, .total_rows = batch.rows, .same_weights = evaluation->under_way};
    plan_run(program->plan, &step);
    evaluation->under_way = true;
    for (size_t i = 0; i < batch.rows; i++)
        evaluation->non_finite += !has_finite_losses(program, i);
    tally_add_counts(&evaluation->tally, program->scores, program->graph.shards);

    /* A summed or masked loss depends on its batch, so the rows are counted in the batches that
     * the spec's batch size would cut the data into. */
    size_t batch_size = (size_t)evaluation->network->spec.batch_size;
    size_t samples = dataset_count(evaluation->data);
    for (size_t row = 0; row < batch.rows;) {
        size_t position = batch.position + row;
        size_t start = position - position % batch_size;
        size_t end = size_min(start + batch_size, samples);
        Span rows = {row, size_min(end - position, batch.rows - row)};
        tally_add(&evaluation->tally, program->scores, rows, end - start, evaluation->penalty);
        add_batch_losses(evaluation, start / batch_size, rows);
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

/* Each batch's loss counts once for each of its samples, as in any tally. */
static double sum_over_samples(const Evaluation *evaluation, const ScoreSum *batch_losses)
{
    size_t batch_size = (size_t)evaluation->network->spec.batch_size;
    size_t samples = dataset_count(evaluation->data);
    double sum = 0;
    for (size_t start = 0; start < samples; start += batch_size) {
        size_t rows = size_min(batch_size, samples - start);
        sum += score_mean(batch_losses[start / batch_size]) * (double)rows;
    }
    return sum;
}

void evaluation_end(Evaluation *evaluation)
{
    const Network *network = evaluation->network;
    tally_sum_ranks(&evaluation->tally, &network->engine.cluster);
    size_t numbers = batch_count(evaluation) * sizeof(ScoreSum) / sizeof(double);
    for (size_t i = 0; i < network->model.output_count; i++) {
        ScoreSum *losses = evaluation->batch_losses[i];
        if (!losses)
            continue;
        cluster_sum(&network->engine.cluster, (double *)losses, numbers);
        evaluation->tally.sums[i] = sum_over_samples(evaluation, losses);
    }
}
