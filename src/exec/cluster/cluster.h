/* The processes, or ranks, that share one job. This module owns MPI: mpi.c speaks it, and
 * no_mpi.c stands in for that file in a build without it.
 *
 * Whatever takes a Cluster is collective: every rank must call it, in the same order, and from one
 * thread at a time. In a cluster of one it does nothing. If a rank dies, the launcher ends the
 * rest.
 */
#pragma once

#include "base/os/machine.h"
#include "passes/distribute.h"

/* What mpirun or srun says of this process in the environment. */
typedef struct Launch {
    size_t rank, size;    /* 0 and 1 if there is no launcher */
    const char *variable; /* that gave the size */
    /* A command of the shell that `srun --pty` gives. It inherits that shell's rank, but the other
     * ranks do not run it. */
    bool interactive;
} Launch;

Launch cluster_launch(void);

/* Once in a process. If it is one of several ranks and cannot reach the others, then work that is
 * `collective` fails, and other work is left to rank 0 and fails on the rest. */
bool cluster_start(Launch launch, bool collective, Error *error);

/* Waits for all ranks. Harmless if there are none. */
void cluster_stop(void);

typedef struct Cluster {
    size_t rank, size;
    size_t neighbours; /* the ranks on this machine, this one included */
    size_t cpus;       /* that every rank can have to itself; at least 1 */
    /* The least that any rank had when the cluster was made, so that all choose alike. Zero in a
     * cluster of one. */
    MemoryLimits limits;
} Cluster;

/* This process by itself. An Engine has this unless it is given another, even under mpirun. */
static inline Cluster cluster_alone(void)
{
    return (Cluster){.size = 1, .neighbours = 1, .cpus = machine_cpus()};
}

/* What a rank may take. */
static inline MemoryLimits cluster_memory_limits(const Cluster *cluster)
{
    return cluster->limits.ranks ? cluster->limits : machine_memory_limits();
}

/* All the ranks. Collective. */
Cluster cluster_world(void);

/* Waits for all ranks, asleep: the other calls keep a CPU busy while they wait. */
void cluster_rest(const Cluster *cluster);

/* Each leaves the same in `values` on every rank. */
void cluster_sum(const Cluster *cluster, double *values, size_t count);
void cluster_max(const Cluster *cluster, double *values, size_t count);
void cluster_broadcast(const Cluster *cluster, void *values, size_t bytes, size_t from);

/* Whether all ranks are `ok`. If not, all get the error of the first that is not, with that rank's
 * number unless it is 0. Unless `signal` is null, it becomes the greatest that any rank has. */
bool cluster_agree(const Cluster *cluster, bool ok, Status *signal, Error *error);

/* The first rank whose `value` is not that of rank 0; 0 if there is none. */
size_t cluster_find_different(const Cluster *cluster, uint64_t value);

/* Between two of several ranks, and not collective. Sending may wait for the other to receive.
 * Receiving takes a message from any rank: asleep until one comes if it is to `wait`, and otherwise
 * false if there is none yet. */
void cluster_send(const void *message, size_t bytes, size_t to);
bool cluster_receive(void *message, size_t bytes, bool wait, size_t *from);

/* Sums during which other work goes on: see Collectives in passes/distribute.h. */
AllReduce *all_reduce_new(MemoryPool *pool, size_t count);
void all_reduce_start(AllReduce *all_reduce, float *values);
void all_reduce_wait(AllReduce *all_reduce);

/* Moves on all the sums that are under way, because MPI works only while it is being called. Not
 * collective. */
void all_reduce_advance(void);
