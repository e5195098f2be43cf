/* Handing stints to whoever has room: this process's workers, and those of the other ranks.
 *
 * Rank 0 keeps the bracket. Each other rank sends it a Petition, and does nothing more until it has
 * the Reply, so two ranks never wait to send to each other. */
#include "sweep/sweep.h"

#include "base/interrupt.h"
#include "sweep/workers.h"

/* In milliseconds. A signal ends a wait, unless it comes just before. */
enum { ANSWER_PERIOD = 10, ASK_PERIOD = 50, SIGNAL_PERIOD = 200 };

typedef struct Petition {
    bool is_busy, has_room, has_outcome;
    Status signal;
    Outcome outcome;
} Petition;

typedef struct Reply {
    enum { REPLY_WAIT, REPLY_START, REPLY_INTERRUPT, REPLY_LEAVE } kind;
    TrialJob job;
} Reply;

typedef struct Dealer {
    Sweep *sweep;
    Workers *workers;
    size_t assistants; /* the ranks that have not been told to leave */
    size_t lent;       /* the stints that they have */
    bool ok;
    Error *error; /* the first */
} Dealer;

static bool is_stopping(const Dealer *dealer)
{
    return !dealer->ok || sweep_is_interrupted(dealer->sweep);
}

static void record(Dealer *dealer, const Outcome *outcome, size_t rank)
{
    Error later;
    dealer->ok &= sweep_record(dealer->sweep, outcome, rank, dealer->ok ? dealer->error : &later);
}

static Reply decide(Dealer *dealer, const Petition *petition)
{
    TrialJob job;
    if (is_stopping(dealer))
        return (Reply){.kind = petition->is_busy ? REPLY_INTERRUPT : REPLY_LEAVE};
    if (petition->has_room && bracket_next(&dealer->sweep->bracket, &job))
        return (Reply){REPLY_START, job};
    /* Any stint that is out may end a round, and so make work for all. */
    return (Reply){.kind =
                       dealer->lent || workers_busy(dealer->workers) ? REPLY_WAIT : REPLY_LEAVE};
}

/* False if no rank is asking. */
static bool answer(Dealer *dealer)
{
    Petition petition;
    size_t rank;
    if (!cluster_receive(&petition, sizeof petition, false, &rank))
        return false;
    if (petition.signal)
        error_set(&dealer->sweep->setback, petition.signal, "interrupted");
    if (petition.has_outcome) {
        dealer->lent--;
        record(dealer, &petition.outcome, rank);
    }
    Reply reply = decide(dealer, &petition);
    dealer->lent += reply.kind == REPLY_START;
    dealer->assistants -= reply.kind == REPLY_LEAVE;
    cluster_send(&reply, sizeof reply, rank);
    return true;
}

static bool deal(Sweep *sweep, Error *error)
{
    Workers *workers = workers_new(&sweep->pool, &sweep->search, sweep->jobs);
    Dealer dealer = {sweep, workers, sweep->cluster.size - 1, .ok = true, .error = error};
    for (;;) {
        TrialJob job;
        while (!is_stopping(&dealer) && workers_have_room(workers) &&
               bracket_next(&sweep->bracket, &job))
            dealer.ok = workers_start(workers, job, error);
        for (size_t turns = dealer.assistants; turns && answer(&dealer);)
            turns--;
        if (!workers_busy(workers) && !dealer.assistants)
            return dealer.ok;
        if (is_stopping(&dealer))
            workers_interrupt(workers);
        Outcome outcome;
        if (workers_wait(workers, dealer.assistants ? ANSWER_PERIOD : SIGNAL_PERIOD, &outcome))
            record(&dealer, &outcome, 0);
    }
}

static void take_jobs(Sweep *sweep)
{
    Workers *workers = workers_new(&sweep->pool, &sweep->search, sweep->jobs);
    for (Petition petition = {0};;) {
        petition.is_busy = workers_busy(workers);
        petition.has_room = workers_have_room(workers);
        petition.signal = interrupt_pending();
        Reply reply;
        cluster_send(&petition, sizeof petition, 0);
        cluster_receive(&reply, sizeof reply, true, &(size_t){0});
        if (reply.kind == REPLY_LEAVE)
            return;
        if (reply.kind == REPLY_INTERRUPT)
            workers_interrupt(workers);
        petition.outcome = (Outcome){.trial = reply.job.trial, .score = NAN};
        petition.has_outcome = reply.kind == REPLY_START
                                   ? !workers_start(workers, reply.job, &petition.outcome.error)
                                   : workers_wait(workers, ASK_PERIOD, &petition.outcome);
    }
}

/* Before the dealing, the other ranks wait for two texts from rank 0: the record, and then the
 * directory. A null in place of either sends them home. */
static const char *pass_on(Sweep *sweep, const char *text)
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
    sweep->is_awaited = ok;
    return ok;
}

bool sweep_enlist(Sweep *sweep, Error *error)
{
    if (sweep->cluster.size == 1)
        return true;
    if (sweep->cluster.neighbours > 1)
        notice_note(sweep->notices,
                    "each of the %zu ranks on this machine loads the data; one rank a machine, "
                    "with mpirun --map-by ppr:1:node --bind-to none, would load it once",
                    sweep->cluster.neighbours);
    pass_on(sweep, sweep_to_text(&sweep->pool, sweep));
    return all_are_ready(sweep, true, error);
}

bool sweep_run(Sweep *sweep, Error *error)
{
    pass_on(sweep, sweep->run.path);
    bool ok = all_are_ready(sweep, true, error);
    sweep->is_awaited = false;
    return ok && deal(sweep, error);
}

void sweep_dismiss(Sweep *sweep)
{
    if (sweep->is_awaited)
        pass_on(sweep, NULL);
}

bool sweep_assist(Sweep *sweep, const SweepRequest *request, Error *error)
{
    const char *record = pass_on(sweep, NULL);
    if (!record)
        return true;
    if (!all_are_ready(sweep, sweep_copy(sweep, record, request, error), error))
        return false;
    const char *folder = sweep->search.folder = pass_on(sweep, NULL);
    if (!folder)
        return true;
    interrupt_catch();
    bool sees_it = run_is_sweep(folder) ||
                   fail(error, STATUS_RESOURCE,
                        "%s: is not there on this rank; all need one working directory and one log "
                        "directory, on a file system that they share",
                        folder);
    if (!all_are_ready(sweep, sees_it, error))
        return false;
    take_jobs(sweep);
    return true;
}
