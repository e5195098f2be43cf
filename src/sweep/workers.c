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

_Static_assert(sizeof(Outcome) <= PIPE_BUF, "an outcome arrives whole or not at all");

typedef struct Worker {
    pid_t process;
    size_t trial;
} Worker;

struct Workers {
    const Search *search;
    size_t count, busy;
    Worker *all;          /* the busy ones first */
    struct pollfd *pipes; /* of each, for its outcome */
    bool interrupted;
};

Workers *workers_new(MemoryPool *pool, const Search *search, size_t count)
{
    Workers workers = {search, count, .all = pool_alloc(pool, count, sizeof(Worker)),
                       .pipes = pool_alloc(pool, count, sizeof(struct pollfd))};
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
    Outcome outcome = trial_run(search, job);
    _exit(write(pipe, &outcome, sizeof outcome) == sizeof outcome ? STATUS_OK : STATUS_RESOURCE);
}

bool workers_start(Workers *workers, TrialJob job, Error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(error, STATUS_RESOURCE, "cannot start a trial: %s; ask for fewer --jobs",
                    strerror(errno));
    fflush(NULL);
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        work(workers->search, job, parent, ends[1]);
    int cause = errno;
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        return fail(error, STATUS_RESOURCE, "cannot start a trial: %s; ask for fewer --jobs",
                    strerror(cause));
    }
    workers->all[workers->busy] = (Worker){child, job.trial};
    workers->pipes[workers->busy++] = (struct pollfd){.fd = ends[0], .events = POLLIN};
    return true;
}

void workers_interrupt(Workers *workers)
{
    /* Only once: to a run, a second signal means to end without saving. */
    for (size_t i = 0; !workers->interrupted && i < workers->busy; i++)
        kill(workers->all[i].process, SIGTERM);
    workers->interrupted = true;
}

static Outcome collect(Workers *workers, size_t index)
{
    Worker worker = workers->all[index];
    int pipe = workers->pipes[index].fd, status = 0;
    workers->all[index] = workers->all[--workers->busy];
    workers->pipes[index] = workers->pipes[workers->busy];

    Outcome outcome;
    bool reported = TEMP_FAILURE_RETRY(read(pipe, &outcome, sizeof outcome)) == sizeof outcome;
    close(pipe);
    TEMP_FAILURE_RETRY(waitpid(worker.process, &status, 0));
    if (reported)
        return outcome;
    outcome = (Outcome){.trial = worker.trial, .score = NAN};
    if (WIFSIGNALED(status))
        error_set(&outcome.error, STATUS_RESOURCE, "its process was ended by signal %d (%s)%s",
                  WTERMSIG(status), strsignal(WTERMSIG(status)),
                  WTERMSIG(status) == SIGKILL ? "; if memory ran out, ask for fewer --jobs" : "");
    else
        error_set(&outcome.error, STATUS_RESOURCE, "its process ended with status %d and no result",
                  WEXITSTATUS(status));
    return outcome;
}

bool workers_wait(Workers *workers, int milliseconds, Outcome *outcome)
{
    if (poll(workers->pipes, workers->busy, milliseconds) <= 0)
        return false;
    size_t ended = 0;
    while (!workers->pipes[ended].revents)
        ended++;
    *outcome = collect(workers, ended);
    return true;
}
