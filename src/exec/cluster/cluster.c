/* What is the same with and without MPI. */
#include "exec/cluster/cluster.h"

#include <stdlib.h>
#include <unistd.h>

static size_t number_in(const char *variable)
{
    const char *text = getenv(variable);
    long number = text ? strtol(text, NULL, 10) : 0;
    return number > 0 ? (size_t)number : 0;
}

static bool is_interactive(void)
{
    /* That shell may in turn start ranks: with mpirun, or as the tasks of another srun. */
    bool launched =
        getenv("OMPI_COMM_WORLD_SIZE") || number_in("SLURM_TASK_PID") == (size_t)getpid();
    return getenv("SLURM_PTY_PORT") && !launched;
}

Launch cluster_launch(void)
{
    /* Open MPI, MPICH and srun. Not SLURM_NTASKS, which a batch script's lone process has too. */
    static const struct {
        const char *size, *rank;
    } launchers[] = {{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
                     {"PMI_SIZE", "PMI_RANK"},
                     {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"}};
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        Launch launch = {.rank = number_in(launchers[i].rank),
                         .size = number_in(launchers[i].size),
                         .variable = launchers[i].size,
                         .interactive = is_interactive()};
        if (launch.rank < launch.size)
            return launch;
    }
    return (Launch){.size = 1};
}

/* For finding the first of some ranks with cluster_max: the greater, the earlier; 0 for none. */
static double seniority(const Cluster *cluster, bool among_them)
{
    return among_them ? (double)(cluster->size - cluster->rank) : 0;
}

bool cluster_agree(const Cluster *cluster, bool ok, Status *signal, Error *error)
{
    if (cluster->size == 1)
        return ok;
    enum { FAILED, SIGNAL };
    double news[] = {[FAILED] = seniority(cluster, !ok), [SIGNAL] = signal ? *signal : STATUS_OK};
    cluster_max(cluster, news, COUNT_OF(news));
    if (signal)
        *signal = (Status)news[SIGNAL];
    if (news[FAILED] == 0)
        return ok;
    size_t first = cluster->size - (size_t)news[FAILED];
    cluster_broadcast(cluster, error, sizeof *error, first);
    if (first)
        error_prepend(error, "rank %zu: ", first);
    return false;
}

size_t cluster_find_different(const Cluster *cluster, uint64_t value)
{
    uint64_t first_value = value;
    cluster_broadcast(cluster, &first_value, sizeof first_value, 0);
    double first = seniority(cluster, value != first_value);
    cluster_max(cluster, &first, 1);
    return first == 0 ? 0 : cluster->size - (size_t)first;
}
