#include "exec/team.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os/machine.h"
#include "kernels/kernels.h"

/* How long a thread waits, in seconds, before it takes the shards that nobody has begun, before
 * it offers its core to other processes, and before it sleeps. Within a job it waits longer,
 * since a thread that has slept comes back late and to a cold cache. */
#define STEAL_AFTER 4e-6
#define YIELD_AFTER 50e-6
#define SLEEP_BETWEEN_JOBS_AFTER 500e-6
#define SLEEP_WITHIN_JOB_AFTER 5e-3

typedef struct TeamMember {
    Team *team;
    size_t index;
    pthread_t thread;
} TeamMember;

typedef struct ShardClaim {
    alignas(CACHE_LINE) atomic_size_t stages; /* how many stages this shard has been begun in */
} ShardClaim;

/* Every write to the counter that threads spin on takes its cache line from all of them. So shards
 * count themselves done in groups, and only the last of a group writes that counter. */
enum { MOST_GROUPS = 8 };

typedef struct ShardGroup {
    alignas(CACHE_LINE) atomic_size_t done; /* shards, in all stages */
} ShardGroup;

/* Stages are numbered through the team's whole life. Stage s may begin once s * group_count groups
 * are done and s < released. */
struct Team {
    alignas(CACHE_LINE) atomic_size_t done;
    atomic_size_t released;
    atomic_bool stopping, someone_sleeps;
    atomic_uint bell; /* the futex that sleepers wait on */

    /* The current job. Only a thread that holds one of its shards may read these. */
    alignas(CACHE_LINE) TeamJob *job;
    void *context;
    size_t first_stage;

    alignas(CACHE_LINE) size_t threads;
    size_t shards, started, group_size, group_count;
    TeamMember *members;
    ShardClaim *claims;
    MemoryPool pool;
    ShardGroup groups[MOST_GROUPS];
};

static void wake_sleepers(Team *team)
{
    if (!atomic_load(&team->someone_sleeps)) /* the usual case, which writes no shared line */
        return;
    if (atomic_exchange(&team->someone_sleeps, false)) {
        atomic_fetch_add(&team->bell, 1);
        syscall(SYS_futex, &team->bell, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
    }
}

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static bool spin_until(const atomic_size_t *counter, size_t goal, double patience)
{
    for (double start = 0;;) {
        for (int i = 0; i < 16; i++) {
            if (atomic_load(counter) >= goal)
                return true;
            relax();
        }
        double now = clock_seconds();
        if (start == 0)
            start = now;
        if (now - start > patience)
            return false;
        if (now - start > YIELD_AFTER)
            sched_yield();
    }
}

static void wait_until(Team *team, const atomic_size_t *counter, size_t goal, double patience)
{
    if (spin_until(counter, goal, patience))
        return;
    for (;;) {
        unsigned bell = atomic_load(&team->bell);
        atomic_store(&team->someone_sleeps, true);
        if (atomic_load(counter) >= goal)
            return;
        syscall(SYS_futex, &team->bell, FUTEX_WAIT_PRIVATE, bell, NULL, NULL, 0);
    }
}

static size_t shards_in_group(const Team *team, size_t group)
{
    return size_min(team->group_size, team->shards - group * team->group_size);
}

static void count_done(Team *team, size_t stage, size_t shard)
{
    size_t group = shard / team->group_size, size = shards_in_group(team, group);
    if (size > 1 && atomic_fetch_add(&team->groups[group].done, 1) + 1 < (stage + 1) * size)
        return;
    if (atomic_fetch_add(&team->done, 1) + 1 == (stage + 1) * team->group_count)
        wake_sleepers(team);
}

static void run_if_unclaimed(Team *team, size_t stage, size_t shard)
{
    atomic_size_t *claim = &team->claims[shard].stages;
    size_t expected = stage;
    if (atomic_load(claim) != stage)
        return;
    if (!atomic_compare_exchange_strong(claim, &expected, stage + 1))
        return;
    team->job(team->context, stage - team->first_stage, shard);
    count_done(team, stage, shard);
}

/* Leaves the claims of finished groups in their owners' caches. */
static void steal(Team *team, size_t stage)
{
    for (size_t group = 0; group < team->group_count; group++) {
        size_t size = shards_in_group(team, group);
        if (atomic_load(&team->groups[group].done) >= (stage + 1) * size)
            continue;
        for (size_t i = 0; i < size; i++)
            run_if_unclaimed(team, stage, group * team->group_size + i);
    }
}

/* Works until every released stage is done, and returns how many stages that makes. */
static size_t work(Team *team, size_t member)
{
    for (;;) {
        size_t stage = atomic_load(&team->done) / team->group_count;
        size_t goal = (stage + 1) * team->group_count;
        if (stage >= atomic_load(&team->released) || atomic_load(&team->stopping))
            return stage;
        for (size_t shard = member; shard < team->shards; shard += team->threads)
            run_if_unclaimed(team, stage, shard);
        if (spin_until(&team->done, goal, STEAL_AFTER))
            continue;
        steal(team, stage);
        wait_until(team, &team->done, goal, SLEEP_WITHIN_JOB_AFTER);
    }
}

static void *serve(void *argument)
{
    const TeamMember *member = argument;
    Team *team = member->team;
    denormals_flush();
    for (;;) {
        size_t stages = work(team, member->index);
        if (atomic_load(&team->stopping))
            return NULL;
        wait_until(team, &team->released, stages + 1, SLEEP_BETWEEN_JOBS_AFTER);
    }
}

void team_run(Team *team, TeamJob *job, void *context, size_t stages)
{
    uint64_t mode = denormals_flush();
    team->job = job;
    team->context = context;
    team->first_stage = atomic_load(&team->released);
    atomic_fetch_add(&team->released, stages);
    wake_sleepers(team);
    work(team, 0);
    denormals_restore(mode);
}

/* Signals are for the calling thread, so the others start with all of them blocked. */
static int start_members(Team *team)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int failure = 0;
    while (!failure && team->started + 1 < team->threads) {
        TeamMember *member = &team->members[team->started];
        *member = (TeamMember){.team = team, .index = team->started + 1};
        failure = pthread_create(&member->thread, NULL, serve, member);
        if (!failure)
            team->started++;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

Team *team_new(size_t threads, size_t shards, Error *error)
{
    MemoryPool pool = {0};
    Team *team =
        pool_alloc_large(&pool, sizeof *team + shards * sizeof(ShardClaim), "threads", error);
    if (!team) {
        pool_free(&pool);
        return NULL;
    }
    team->threads = size_min(threads, shards);
    team->shards = shards;
    team->group_size = divide_up(shards, MOST_GROUPS);
    team->group_count = divide_up(shards, team->group_size);
    team->claims = (ShardClaim *)(team + 1);
    team->members = pool_alloc(&pool, team->threads, sizeof *team->members);
    team->pool = pool;
    int failure = team->threads > 1 ? start_members(team) : 0;
    if (!failure)
        return team;
    error_set(error, STATUS_RESOURCE, "cannot start %zu threads: %s; ask for fewer with --threads",
              threads, strerror(failure));
    team_free(team);
    return NULL;
}

void team_free(Team *team)
{
    if (!team)
        return;
    atomic_store(&team->stopping, true);
    atomic_fetch_add(&team->released, 1);
    wake_sleepers(team);
    for (size_t i = 0; i < team->started; i++)
        pthread_join(team->members[i].thread, NULL);
    MemoryPool pool = team->pool;
    pool_free(&pool);
}
