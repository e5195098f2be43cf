#include "sweep/workers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

_Static_assert(sizeof(TrialResult) <= PIPE_BUF, "a result arrives whole or not at all");

typedef struct Worker {
    pid_t process;
    size_t trial;
} Worker;

struct Workers {
    const Search *search;
    size_t count, busy;
    Worker *all;          /* the busy ones first */
    struct pollfd *pipes; /* of each, for its result */
    bool interrupted;
};

Workers *workers_new(MemoryPool *pool, const Search *search, size_t count)
{
    Workers workers = {
        .search = search,
        .count = count,
        .all = pool_alloc(pool, count, sizeof(Worker)),
        .pipes = pool_alloc(pool, count, sizeof(struct pollfd)),
    };
    return pool_copy(pool, &workers, sizeof workers);
}

size_t workers_busy(const Workers *workers)
{
    return workers->busy;
}

bool workers_have_room(const Workers *workers)
{
    return workers->busy < workers->count;
}

/* The child's main. */
static _Noreturn void work(const Search *search, TrialJob job, pid_t parent, int pipe)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(STATUS_RESOURCE);
    dup2(STDERR_FILENO, STDOUT_FILENO); /* the result is the parent's to print */
    TrialResult result = trial_run(search, job);
    bool sent = write(pipe, &result, sizeof result) == sizeof result;
    _exit(sent ? STATUS_OK : STATUS_RESOURCE);
}

bool workers_start(Workers *workers, TrialJob job, Error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(error, STATUS_RESOURCE, "cannot start a trial: %s; ask for fewer --jobs",
                    strerror(errno));
    fflush(NULL);
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0)
        work(workers->search, job, parent, ends[1]);
    int cause = errno;
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        return fail(error, STATUS_RESOURCE, "cannot start a trial: %s; ask for fewer --jobs",
                    strerror(cause));
    }
    workers->all[workers->busy] = (Worker){.process = child, .trial = job.trial};
    workers->pipes[workers->busy] = (struct pollfd){.fd = ends[0], .events = POLLIN};
    workers->busy++;
    return true;
}

void workers_interrupt(Workers *workers)
{
    /* Only once: to a run, a second signal means to end without saving. */
    for (size_t i = 0; !workers->interrupted && i < workers->busy; i++)
        kill(workers->all[i].process, SIGTERM);
    workers->interrupted = true;
}

static TrialResult collect(Workers *workers, size_t index)
{
    Worker worker = workers->all[index];
    int pipe = workers->pipes[index].fd;
    workers->busy--;
    workers->all[index] = workers->all[workers->busy];
    workers->pipes[index] = workers->pipes[workers->busy];

    TrialResult result;
    bool reported = TEMP_FAILURE_RETRY(read(pipe, &result, sizeof result)) == sizeof result;
    close(pipe);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(worker.process, &status, 0));
    if (reported)
        return result;
    result = (TrialResult){.trial = worker.trial, .score = NAN};
    if (WIFSIGNALED(status))
        error_set(&result.error, STATUS_RESOURCE, "its process was ended by signal %d (%s)%s",
                  WTERMSIG(status), strsignal(WTERMSIG(status)),
                  WTERMSIG(status) == SIGKILL ? "; if memory ran out, ask for fewer --jobs" : "");
    else
        error_set(&result.error, STATUS_RESOURCE, "its process ended with status %d and no result",
                  WEXITSTATUS(status));
    return result;
}

bool workers_wait(Workers *workers, int milliseconds, TrialResult *result)
{
    if (poll(workers->pipes, workers->busy, milliseconds) <= 0)
        return false;
    size_t ended = 0;
    while (!workers->pipes[ended].revents)
        ended++;
    *result = collect(workers, ended);
    return true;
}
