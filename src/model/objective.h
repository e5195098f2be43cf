/* What a model is judged by: a loss and some metrics for each output, and their running totals. */
#pragma once

#include "exec/cluster/cluster.h"
#include "graph/graph.h"
#include "layers/losses/loss.h"
#include "layers/port.h"
#include "model/model.h"

/* Each is one for all outputs, or a map by output name. */
typedef struct ObjectiveSpec {
    List loss;         /* of Component */
    List loss_weights; /* of double */
    List metrics;      /* of List of Component */
} ObjectiveSpec;

/* One number that is reported. A metric with several results has a score for each. */
typedef struct Score {
    const char *name;     /* as Keras reports it; null for the loss of a lone output */
    size_t output, width; /* its place among the model's, and its units */
    const Component *spec;
    bool is_loss;
    double weight;   /* of a loss within the total */
    OutputForm form; /* of the output, as its loss takes it */
    Span counters;   /* of a metric that counts, among the objective's */
    bool masked;     /* it skips padding */
    size_t steps;    /* of a masked metric that is a mean: the counter of what it is a mean over */
    size_t part;     /* which of its results this is */
} Score;

typedef struct Objective {
    Score *scores; /* the loss of each output, in the model's order, then the metrics */
    size_t score_count;
    size_t counter_count; /* of all metrics together */
    Port *ports;          /* the inputs, then a target for each output */
    size_t port_count;
    const float *class_weights; /* a factor on the training loss of each class, or null */
} Objective;

bool objective_build(MemoryPool *pool, const ObjectiveSpec *spec, const Model *model,
                     Objective *objective, Error *error);

/* Whether more is better of the result with this name, which may begin with val_. It goes by the
 * metric's type, since the name is the user's to choose. */
bool objective_maximizes(const Objective *objective, const char *name);

/* Sums over the samples of a pass. Each batch's loss counts once for each of its samples, as in
 * Keras. */
typedef struct Tally {
    const Objective *objective;
    double samples, penalty;
    double *sums; /* one a score, and then the counters */
} Tally;

static inline size_t tally_size(const Tally *tally)
{
    return tally->objective->score_count + tally->objective->counter_count;
}

Tally tally_new(MemoryPool *pool, const Objective *objective);
void tally_clear(Tally *tally);

/* Adds some rows of the values that hold the scores. They are of one batch of `batch_rows`. At
 * inference, a masked loss is exact only if they are all of it. */
void tally_add(Tally *tally, Value *const *scores, Span rows, size_t batch_rows, double penalty);

/* Adds what the metrics that count have found in all rows of those values. */
void tally_add_counts(Tally *tally, Value *const *scores, size_t shards);

/* Makes it the sum of the tallies of all ranks. Collective. */
void tally_sum_ranks(Tally *tally, const Cluster *cluster);

/* Results are numbered from 0, which is "loss": the weighted losses and the penalty together. */
size_t objective_results(const Objective *objective);
const char *objective_result_name(const Objective *objective, size_t result);
double tally_result(const Tally *tally, size_t result);

static inline double tally_loss(const Tally *tally)
{
    return tally_result(tally, 0);
}

double tally_penalty(const Tally *tally);
