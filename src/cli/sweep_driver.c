#include "cli/sweep_driver.h"

#include "base/os/interrupt.h"

bool drive_sweep(Invocation *call, const SweepRequest *request, SweepLeader *lead,
                 const void *arguments, Error *error)
{
    bool leads = call->cluster.rank == 0;
    Sweep sweep = {
        .notices = leads ? &call->notices : NULL,
        .cluster = call->cluster,
        .ranks_wait = true,
    };
    bool ok;
    if (leads) {
        ok = lead(call, arguments, request, &sweep, error);
        sweep_release_ranks(&sweep);
    } else {
        ok = sweep_serve(&sweep, request, error);
    }
    sweep_close(&sweep);
    return ok;
}

bool open_sweep(Sweep *sweep, const char *path, const SweepRequest *request, Error *error)
{
    bool ready = request->resumes ? sweep_reopen(sweep, path, request, error)
                                  : sweep_prepare(sweep, path, request, error);
    if (!ready)
        return false;
    return sweep->status == RUN_FINISHED || sweep_join_ranks(sweep, error);
}

bool complete_sweep(Invocation *call, Sweep *sweep, SweepEnding ending, Error *error)
{
    bool ok = true;
    if (sweep->status == RUN_FINISHED) {
        notice_note(&call->notices, "this %s has already finished",
                    sweep_words(sweep->search.is_folds).whole);
    } else {
        interrupt_catch();
        if (!sweep_begin(sweep, command_words(call), error))
            return false;
        ok = sweep_run(sweep, error);
        if (ok && ending.finish)
            ok = ending.finish(call, sweep, error);
        ok = sweep_end(sweep, ok, error);
    }
    json_object_set_new(call->result, "status", json_string(run_status_name(sweep->status)));
    ending.report(call, sweep);
    return ok;
}
