/* A build without MPI, in which every cluster is of one. */
#include "exec/cluster/cluster.h"

bool cluster_start(Launch launch, bool collective, Error *error)
{
    if (launch.size == 1 || (!collective && launch.rank == 0))
        return true;
    return fail(error, STATUS_USAGE,
                "launched on %zu ranks, but this cnet was built without MPI and would do the same "
                "work %zu times; use build/mpi/cnet from 'make MPI=1', or unset %s if separate "
                "runs are meant",
                launch.size, launch.size, launch.variable);
}

void cluster_stop(void)
{
}

Cluster cluster_world(void)
{
    return cluster_alone();
}

void cluster_rest(const Cluster *cluster)
{
    (void)cluster;
}

void cluster_sum(const Cluster *cluster, double *values, size_t count)
{
    (void)cluster, (void)values, (void)count;
}

void cluster_max(const Cluster *cluster, double *values, size_t count)
{
    (void)cluster, (void)values, (void)count;
}

void cluster_broadcast(const Cluster *cluster, void *values, size_t bytes, size_t from)
{
    (void)cluster, (void)values, (void)bytes, (void)from;
}

void cluster_send(const void *message, size_t bytes, size_t to)
{
    (void)message, (void)bytes, (void)to;
}

bool cluster_receive(void *message, size_t bytes, bool wait, size_t *from)
{
    (void)message, (void)bytes, (void)wait;
    *from = 0;
    return false;
}

AllReduce *all_reduce_new(MemoryPool *pool, size_t count)
{
    (void)pool, (void)count;
    return NULL;
}

void all_reduce_start(AllReduce *all_reduce, float *values)
{
    (void)all_reduce, (void)values;
}

void all_reduce_wait(AllReduce *all_reduce)
{
    (void)all_reduce;
}

void all_reduce_advance(void)
{
}
