/* Handing jobs to whoever has room: this process's workers, and those of the other ranks.
 *
 * Rank 0 keeps the bracket. Each other rank sends it a JobRequest, and does nothing more until it
 * has the JobReply, so two ranks never wait to send to each other. */
#include "sweep/sweep.h"

#include "base/os/interrupt.h"
#include "sweep/workers.h"

/* In milliseconds. A signal ends a wait, unless it comes just before. */
enum { ANSWER_PERIOD = 10, ASK_PERIOD = 50, SIGNAL_PERIOD = 200 };

typedef struct JobRequest {
    bool is_busy, has_room, has_result;
    Status signal;
    TrialResult result;
} JobRequest;

typedef struct JobReply {
    enum { REPLY_WAIT, REPLY_START, REPLY_INTERRUPT, REPLY_LEAVE } kind;
    TrialJob job;
} JobReply;

typedef struct Dispatcher {
    Sweep *sweep;
    Workers *workers;
    size_t serving_ranks; /* the ranks that have not been told to leave */
    size_t remote_jobs;   /* the jobs that they have */
    bool ok;
    Error *error; /* the first */
} Dispatcher;

static bool is_stopping(const Dispatcher *dispatcher)
{
    return !dispatcher->ok || sweep_is_interrupted(dispatcher->sweep);
}

static void record(Dispatcher *dispatcher, const TrialResult *result, size_t rank)
{
    Error ignored;
    Error *error = dispatcher->ok ? dispatcher->error : &ignored;
    if (!sweep_record(dispatcher->sweep, result, rank, error))
        dispatcher->ok = false;
}

/* False if none can start now. Only for a dispatcher that is not stopping. */
static bool next_job(Dispatcher *dispatcher, TrialJob *job)
{
    if (!bracket_next(&dispatcher->sweep->bracket, job))
        return false;
    dispatcher->ok = sweep_save_if_due(dispatcher->sweep, dispatcher->error);
    return dispatcher->ok;
}

static JobReply decide(Dispatcher *dispatcher, const JobRequest *request)
{
    TrialJob job;
    if (is_stopping(dispatcher))
        return (JobReply){.kind = request->is_busy ? REPLY_INTERRUPT : REPLY_LEAVE};
    if (request->has_room && next_job(dispatcher, &job))
        return (JobReply){.kind = REPLY_START, .job = job};
    /* Any job that is running may end a round, and so make work for all. */
    bool running = dispatcher->remote_jobs || workers_busy(dispatcher->workers);
    return (JobReply){.kind = running ? REPLY_WAIT : REPLY_LEAVE};
}

/* False if no rank is asking. */
static bool answer(Dispatcher *dispatcher)
{
    JobRequest request;
    size_t rank;
    if (!cluster_receive(&request, sizeof request, false, &rank))
        return false;
    if (request.signal)
        error_set(&dispatcher->sweep->failure, request.signal, "interrupted");
    if (request.has_result) {
        dispatcher->remote_jobs--;
        record(dispatcher, &request.result, rank);
    }
    JobReply reply = decide(dispatcher, &request);
    if (reply.kind == REPLY_START)
        dispatcher->remote_jobs++;
    if (reply.kind == REPLY_LEAVE)
        dispatcher->serving_ranks--;
    cluster_send(&reply, sizeof reply, rank);
    return true;
}

static void start_local_jobs(Dispatcher *dispatcher)
{
    while (!is_stopping(dispatcher) && workers_have_room(dispatcher->workers)) {
        TrialJob job;
        if (!next_job(dispatcher, &job))
            return;
        dispatcher->ok = workers_start(dispatcher->workers, job, dispatcher->error);
    }
}

/* No more requests than there are ranks, so that the local workers get their turn. */
static void answer_ranks(Dispatcher *dispatcher)
{
    size_t most = dispatcher->serving_ranks;
    for (size_t i = 0; i < most; i++)
        if (!answer(dispatcher))
            return;
}

/* Rank 0's loop. */
static bool dispatch(Sweep *sweep, Error *error)
{
    Workers *workers = workers_new(&sweep->pool, &sweep->search, sweep->jobs);
    Dispatcher dispatcher = {
        .sweep = sweep,
        .workers = workers,
        .serving_ranks = sweep->cluster.size - 1,
        .ok = true,
        .error = error,
    };
    for (;;) {
        start_local_jobs(&dispatcher);
        answer_ranks(&dispatcher);
        if (!workers_busy(workers) && !dispatcher.serving_ranks)
            return dispatcher.ok;
        if (is_stopping(&dispatcher))
            workers_interrupt(workers);
        TrialResult result;
        if (workers_wait(workers, dispatcher.serving_ranks ? ANSWER_PERIOD : SIGNAL_PERIOD,
                         &result))
            record(&dispatcher, &result, 0);
    }
}

/* The loop of every other rank. */
static void take_jobs(Sweep *sweep)
{
    Workers *workers = workers_new(&sweep->pool, &sweep->search, sweep->jobs);
    JobRequest request = {0};
    for (;;) {
        request.is_busy = workers_busy(workers);
        request.has_room = workers_have_room(workers);
        request.signal = interrupt_pending();
        JobReply reply;
        size_t sender;
        cluster_send(&request, sizeof request, 0);
        cluster_receive(&reply, sizeof reply, true, &sender);
        if (reply.kind == REPLY_LEAVE)
            return;
        if (reply.kind == REPLY_INTERRUPT)
            workers_interrupt(workers);
        /* A job that cannot start is reported as one that failed. */
        request.result = (TrialResult){.trial = reply.job.trial, .score = NAN};
        if (reply.kind == REPLY_START)
            request.has_result = !workers_start(workers, reply.job, &request.result.error);
        else
            request.has_result = workers_wait(workers, ASK_PERIOD, &request.result);
    }
}

/* Before any job, the other ranks wait for two texts from rank 0: the record, and then the
 * directory. A null in place of either releases them. */
static const char *broadcast_text(Sweep *sweep, const char *text)
{
    const Cluster *cluster = &sweep->cluster;
    size_t size = text ? strlen(text) + 1 : 0;
    cluster_rest(cluster);
    cluster_broadcast(cluster, &size, sizeof size, 0);
    if (!size)
        return NULL;
    char *copy = text ? pool_text(&sweep->pool, text) : pool_alloc(&sweep->pool, size, 1);
    cluster_broadcast(cluster, copy, size, 0);
    return copy;
}

static bool all_are_ready(Sweep *sweep, bool ok, Error *error)
{
    cluster_rest(&sweep->cluster);
    ok = cluster_agree(&sweep->cluster, ok, NULL, error);
    sweep->ranks_wait = ok;
    return ok;
}

bool sweep_join_ranks(Sweep *sweep, Error *error)
{
    if (sweep->cluster.size == 1)
        return true;
    if (sweep->cluster.neighbours > 1)
        notice_note(sweep->notices,
                    "each of the %zu ranks on this machine loads the data; one rank a machine, "
                    "with mpirun --map-by ppr:1:node --bind-to none, would load it once",
                    sweep->cluster.neighbours);
    broadcast_text(sweep, sweep_to_text(&sweep->pool, sweep));
    return all_are_ready(sweep, true, error);
}

bool sweep_run(Sweep *sweep, Error *error)
{
    broadcast_text(sweep, sweep->run.path);
    bool ok = all_are_ready(sweep, true, error);
    sweep->ranks_wait = false;
    if (!ok)
        return false;
    return dispatch(sweep, error);
}

void sweep_release_ranks(Sweep *sweep)
{
    if (sweep->ranks_wait)
        broadcast_text(sweep, NULL);
}

bool sweep_serve(Sweep *sweep, const SweepRequest *request, Error *error)
{
    const char *record = broadcast_text(sweep, NULL);
    if (!record)
        return true;
    bool ok = sweep_copy(sweep, record, request, error);
    if (!all_are_ready(sweep, ok, error))
        return false;
    const char *folder = broadcast_text(sweep, NULL);
    if (!folder)
        return true;
    sweep->search.folder = folder;
    interrupt_catch();
    ok = sweep->search.is_folds ? run_is_folds(folder) : run_is_sweep(folder);
    if (!ok)
        error_set(error, STATUS_RESOURCE,
                  "%s: is not there on this rank; all need one working directory and one log "
                  "directory, on a file system that they share",
                  folder);
    if (!all_are_ready(sweep, ok, error))
        return false;
    take_jobs(sweep);
    return true;
}
