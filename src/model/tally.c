#include "model/objective.h"

#include "layers/losses/loss.h"
#include "layers/metrics/metric.h"
#include "ops/loss/counts.h"

/* `sums` has room for these at its end, so that one message between ranks has all. */
enum { SPARE_SAMPLES, SPARE_PENALTY, SPARE_COUNT };

Tally tally_new(MemoryPool *pool, const Objective *objective)
{
    size_t room = objective->score_count + objective->counter_count + SPARE_COUNT;
    return (Tally){.objective = objective, .sums = pool_alloc(pool, room, sizeof(double))};
}

void tally_clear(Tally *tally)
{
    tally->samples = tally->penalty = 0;
    memset(tally->sums, 0, tally_size(tally) * sizeof *tally->sums);
}

static double *steps_of(const Tally *tally, const Score *score)
{
    return tally->sums + tally->objective->score_count + score->steps;
}

void tally_add(Tally *tally, Value *const *scores, Span rows, size_t batch_rows, double penalty)
{
    for (size_t s = 0; s < tally->objective->score_count; s++) {
        const Score *score = &tally->objective->scores[s];
        if (score->counters.count)
            continue;
        ScoreSum part = score_sum(scores[s], rows);
        if (score->is_loss && loss_is_summed(score->spec))
            part.sum *= (double)batch_rows;
        else if (score->is_loss && score->masked)
            part.sum = score_mean(part) * (double)rows.count;
        else if (score->masked)
            *steps_of(tally, score) += part.weight;
        tally->sums[s] += part.sum;
    }
    tally->samples += (double)rows.count;
    tally->penalty += penalty * (double)rows.count;
}

static double *counters_of(const Tally *tally, const Score *score)
{
    return tally->sums + tally->objective->score_count + score->counters.first;
}

void tally_add_counts(Tally *tally, Value *const *scores, size_t shards)
{
    for (size_t s = 0; s < tally->objective->score_count; s++) {
        const Score *score = &tally->objective->scores[s];
        if (score->counters.count && score->part == 0)
            counts_add_to(scores[s], shards, counters_of(tally, score));
    }
}

void tally_sum_ranks(Tally *tally, const Cluster *cluster)
{
    double *spare = tally->sums + tally_size(tally);
    spare[SPARE_SAMPLES] = tally->samples;
    spare[SPARE_PENALTY] = tally->penalty;
    cluster_sum(cluster, tally->sums, tally_size(tally) + SPARE_COUNT);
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

static double score_result(const Tally *tally, size_t index)
{
    const Score *score = &tally->objective->scores[index];
    double mean = tally->sums[index] / tally->samples;
    if (score->is_loss)
        return mean;
    const MetricType *metric = (const MetricType *)score->spec->type;
    if (score->masked && !score->counters.count)
        mean = divide_no_nan(tally->sums[index], *steps_of(tally, score));
    if (!score->counters.count)
        return metric->finish ? metric->finish(mean) : mean;
    MetricCounts counts = {.options = score->spec->options,
                           .width = score->width,
                           .counters = counters_of(tally, score),
                           .part = score->part};
    return metric->counter.result(&counts);
}

double tally_result(const Tally *tally, size_t result)
{
    const Objective *objective = tally->objective;
    if (result)
        return score_result(tally, result - 1 + hidden_scores(objective));
    double total = tally->penalty;
    for (size_t s = 0; s < objective->score_count && objective->scores[s].is_loss; s++)
        total += objective->scores[s].weight * tally->sums[s];
    return total / tally->samples;
}

double tally_penalty(const Tally *tally)
{
    return tally->penalty / tally->samples;
}
