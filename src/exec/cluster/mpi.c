/* No result of an MPI call is checked, because by default one that fails ends the whole job. */
#include "exec/cluster/cluster.h"

#include <math.h>
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/os/machine.h"

enum { LARGEST_MESSAGE = 1 << 28 }; /* in elements, which MPI counts in an int */

static bool is_started(void)
{
    int started;
    MPI_Initialized(&started);
    return started;
}

static size_t size_of(MPI_Comm ranks)
{
    int size;
    MPI_Comm_size(ranks, &size);
    return (size_t)size;
}

bool cluster_start(Launch launch, bool collective, Error *error)
{
    /* In a shell, MPI would wait for ranks that never come. */
    if (launch.size == 1 || (!collective && launch.interactive))
        return true;
    /* Signals are for the calling thread, not for those that MPI starts. */
    sigset_t stops, before;
    sigemptyset(&stops);
    sigaddset(&stops, SIGHUP);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &stops, &before);
    int threading;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threading);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    if (size_of(MPI_COMM_WORLD) != launch.size && (collective || launch.rank))
        return fail(error, STATUS_USAGE,
                    "%s says that there are %zu ranks, but MPI found %zu; launch cnet with the "
                    "mpirun of the MPI that it was built with, or with srun --mpi=pmix, or unset "
                    "%s to run alone",
                    launch.variable, launch.size, size_of(MPI_COMM_WORLD), launch.variable);
    if (threading < MPI_THREAD_SERIALIZED)
        return fail(error, STATUS_USAGE,
                    "this MPI library cannot be used with threads; build cnet with one that has "
                    "MPI_THREAD_SERIALIZED");
    return true;
}

void cluster_stop(void)
{
    if (is_started())
        MPI_Finalize();
}

/* A launcher may give each rank CPUs of its own, or bind several to one socket, or bind none. So a
 * rank divides its CPUs among the ranks that may run on any of them. */
static double own_cpus(MPI_Comm machine)
{
    size_t neighbours = size_of(machine), rivals = 0;
    cpu_set_t own, *masks = memory_new(neighbours, sizeof *masks);
    if (sched_getaffinity(0, sizeof own, &own) != 0)
        memset(&own, 0xFF, sizeof own);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, masks, sizeof own, MPI_BYTE, machine);
    for (cpu_set_t *mask = masks; mask < masks + neighbours; mask++) {
        CPU_AND(mask, mask, &own);
        rivals += CPU_COUNT(mask) > 0;
    }
    free(masks);
    return fmin((double)machine_cpus() / (double)rivals,
                ceil(machine_cpu_quota("")) / (double)neighbours);
}

Cluster cluster_world(void)
{
    if (!is_started())
        return cluster_alone();
    int rank;
    MPI_Comm machine;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MemoryLimits own = machine_memory_limits();
    enum { CPUS, MEMORY, ADDRESS_SPACE, NEIGHBOURS };
    uint64_t least[] = {
        [CPUS] = (uint64_t)fmax(own_cpus(machine), 1),
        [MEMORY] = own.memory / size_of(machine),
        [ADDRESS_SPACE] = own.address_space,
        [NEIGHBOURS] = size_of(machine),
    };
    MPI_Allreduce(MPI_IN_PLACE, least, COUNT_OF(least), MPI_UINT64_T, MPI_MIN, MPI_COMM_WORLD);
    Cluster world = {
        .rank = (size_t)rank,
        .size = size_of(MPI_COMM_WORLD),
        .neighbours = size_of(machine),
        .cpus = least[CPUS],
        .limits = {.memory = least[MEMORY],
                   .address_space = least[ADDRESS_SPACE],
                   .ranks = least[NEIGHBOURS]},
    };
    MPI_Comm_free(&machine);
    return world;
}

static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

void cluster_rest(const Cluster *cluster)
{
    if (cluster->size == 1)
        return;
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int finished = 0; !finished; MPI_Test(&request, &finished, MPI_STATUS_IGNORE))
        nap();
}

static int message_size(size_t total, size_t done)
{
    return (int)size_min(total - done, LARGEST_MESSAGE);
}

static void reduce(const Cluster *cluster, double *values, size_t count, MPI_Op op)
{
    for (size_t done = 0; cluster->size > 1 && done < count; done += LARGEST_MESSAGE)
        MPI_Allreduce(MPI_IN_PLACE, values + done, message_size(count, done), MPI_DOUBLE, op,
                      MPI_COMM_WORLD);
}

void cluster_sum(const Cluster *cluster, double *values, size_t count)
{
    reduce(cluster, values, count, MPI_SUM);
}

void cluster_max(const Cluster *cluster, double *values, size_t count)
{
    reduce(cluster, values, count, MPI_MAX);
}

void cluster_broadcast(const Cluster *cluster, void *values, size_t bytes, size_t from)
{
    for (size_t done = 0; cluster->size > 1 && done < bytes; done += LARGEST_MESSAGE)
        MPI_Bcast((char *)values + done, message_size(bytes, done), MPI_BYTE, (int)from,
                  MPI_COMM_WORLD);
}

void cluster_send(const void *message, size_t bytes, size_t to)
{
    MPI_Send(message, (int)bytes, MPI_BYTE, (int)to, 0, MPI_COMM_WORLD);
}

bool cluster_receive(void *message, size_t bytes, bool wait, size_t *from)
{
    MPI_Status status;
    for (int came;; nap()) {
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &came, &status);
        if (came)
            break;
        if (!wait)
            return false;
    }
    *from = (size_t)status.MPI_SOURCE;
    MPI_Recv(message, (int)bytes, MPI_BYTE, status.MPI_SOURCE, 0, MPI_COMM_WORLD, &status);
    return true;
}

struct AllReduce {
    size_t count, messages;
    MPI_Request *requests;
};

AllReduce *all_reduce_new(MemoryPool *pool, size_t count)
{
    AllReduce *all_reduce = POOL_NEW(pool, AllReduce);
    size_t messages = divide_up(count, LARGEST_MESSAGE);
    *all_reduce = (AllReduce){.count = count,
                              .messages = messages,
                              .requests = pool_alloc(pool, messages, sizeof(MPI_Request))};
    return all_reduce;
}

void all_reduce_start(AllReduce *all_reduce, float *values)
{
    for (size_t i = 0, done = 0; i < all_reduce->messages; i++, done += LARGEST_MESSAGE)
        MPI_Iallreduce(MPI_IN_PLACE, values + done, message_size(all_reduce->count, done),
                       MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD, &all_reduce->requests[i]);
}

void all_reduce_wait(AllReduce *all_reduce)
{
    MPI_Waitall((int)all_reduce->messages, all_reduce->requests, MPI_STATUSES_IGNORE);
}

void all_reduce_advance(void)
{
    int found; /* never, and so MPI gets on with its other work */
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
}
