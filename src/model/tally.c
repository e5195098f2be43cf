#include "model/objective.h"

#include "layers/losses/loss.h"
#include "layers/metrics/metric.h"

/* `sums` has room for these after the scores, so that one message between ranks has all. */
enum { SPARE_SAMPLES, SPARE_PENALTY, SPARE_COUNT };

Tally tally_new(MemoryPool *pool, const Objective *objective)
{
    size_t room = objective->score_count + SPARE_COUNT;
    return (Tally){.objective = objective, .sums = pool_alloc(pool, room, sizeof(double))};
}

void tally_clear(Tally *tally)
{
    tally->samples = tally->penalty = 0;
    memset(tally->sums, 0, tally->objective->score_count * sizeof *tally->sums);
}

void tally_add(Tally *tally, Value *const *scores, Span rows, size_t batch_rows, double penalty)
{
    for (size_t s = 0; s < tally->objective->score_count; s++) {
        const Score *score = &tally->objective->scores[s];
        double sum = 0;
        for (size_t i = 0; i < rows.count; i++)
            sum += scores[s]->data[rows.first + i];
        tally->sums[s] += score->is_loss && loss_is_summed(score->spec) ? sum * batch_rows : sum;
    }
    tally->samples += (double)rows.count;
    tally->penalty += penalty * (double)rows.count;
}

void tally_sum_ranks(Tally *tally, const Cluster *cluster)
{
    double *spare = tally->sums + tally->objective->score_count;
    spare[SPARE_SAMPLES] = tally->samples;
    spare[SPARE_PENALTY] = tally->penalty;
    cluster_sum(cluster, tally->sums, tally->objective->score_count + SPARE_COUNT);
    tally->samples = spare[SPARE_SAMPLES];
    tally->penalty = spare[SPARE_PENALTY];
}

/* The loss of a lone output is not reported apart from the total. */
static size_t hidden_scores(const Objective *objective)
{
    return !objective->scores[0].name;
}

size_t objective_results(const Objective *objective)
{
    return 1 + objective->score_count - hidden_scores(objective);
}

const char *objective_result_name(const Objective *objective, size_t result)
{
    return result ? objective->scores[result - 1 + hidden_scores(objective)].name : "loss";
}

double tally_result(const Tally *tally, size_t result)
{
    const Objective *objective = tally->objective;
    if (result) {
        size_t s = result - 1 + hidden_scores(objective);
        const Score *score = &objective->scores[s];
        const MetricType *metric = score->is_loss ? NULL : (const MetricType *)score->spec->type;
        double mean = tally->sums[s] / tally->samples;
        return metric && metric->finish ? metric->finish(mean) : mean;
    }
    double total = tally->penalty;
    for (size_t s = 0; s < objective->score_count && objective->scores[s].is_loss; s++)
        total += objective->scores[s].weight * tally->sums[s];
    return total / tally->samples;
}

double tally_penalty(const Tally *tally)
{
    return tally->penalty / tally->samples;
}
