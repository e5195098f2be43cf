/* What makes the trainers of several ranks into one. Each has all the weights and all the state,
 * and takes the same decisions from the same sums; but only rank 0, the leader, writes or reports.
 *
 * One rule keeps them from waiting for each other for ever: after whatever may fail on one rank
 * alone, ranks_agree comes before any other collective call. */
#pragma once

#include "train/trainer.h"

static inline bool ranks_lead(const Trainer *trainer)
{
    return trainer->network.engine.cluster.rank == 0;
}

/* A pass, in the data's order, over this rank's share of each batch. */
DataPass ranks_pass(const Cluster *cluster, size_t batch_size);

/* The most that one rank gets of so many samples. */
size_t ranks_share(const Cluster *cluster, size_t samples);

/* After trainer_prepare or trainer_reopen, whether or not it was `ok`. Fails unless all ranks are
 * ready for the same training, and gives them the leader's weights. */
bool ranks_join(Trainer *trainer, bool ok, Error *error);

/* Whether all ranks are `ok`; see cluster_agree. Sets trainer->signal. */
bool ranks_agree(Trainer *trainer, bool ok, Error *error);

/* Once the leader has its run's directory: prepares what to say if a rank dies. */
void ranks_prepare_stuck_message(Trainer *trainer);
