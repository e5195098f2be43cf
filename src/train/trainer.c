/* What surrounds the loop: the run's directory, and how the run ends. */
#include "train/trainer.h"

#include "base/os/interrupt.h"
#include "base/os/machine.h"
#include "train/loop.h"
#include "train/optimizers/optimizer.h"
#include "train/ranks.h"
#include "train/save/run_summary.h"

static bool begin_logs(Trainer *trainer, Error *error)
{
    if (!run_writer_begin(&trainer->run_writer, &trainer->spec, &trainer->network, &trainer->state,
                          error))
        return false;
    return observer_begin(trainer->observer, error);
}

static bool train_as_leader(Trainer *trainer, Error *error)
{
    bool ok = begin_logs(trainer, error);
    if (!ranks_agree(trainer, ok, error))
        return false;
    if (!loop_run(trainer, error))
        return false;
    if (trainer_has_work(trainer))
        return fail(
            error, trainer->signal,
            "interrupted after step %zu of epoch %zu; continue with: cnet train --resume %s",
            trainer_epoch_steps(trainer), trainer->state.epoch + 1, trainer->run_writer.run.path);
    return true;
}

/* Rank 0 trains, and keeps the run's directory. */
static bool fit_as_leader(Trainer *trainer, Error *error)
{
    run_take_over(&trainer->run_writer.run);
    trainer->run_writer.notices = trainer->notices;
    json_object_update_missing(trainer->run_writer.run.record, trainer->record);
    bool ok = true;
    if (trainer_has_work(trainer)) {
        trainer->progress = progress_start((size_t)trainer->spec.fit.epochs,
                                           dataset_count(trainer->train), trainer->notices->quiet);
        ok = train_as_leader(trainer, error);
        progress_clear(&trainer->progress);
        run_summary_data(trainer, clock_seconds() - trainer->progress.started);
    }
    ok = run_writer_end(&trainer->run_writer, ok, &trainer->status, error);
    run_summary_report(trainer);
    return ok;
}

static bool fit_as_follower(Trainer *trainer, Error *error)
{
    trainer->progress.silent = true;
    if (!trainer_has_work(trainer))
        return true;
    if (!ranks_agree(trainer, true, error)) /* that the leader has begun its logs */
        return false;
    return loop_run(trainer, error);
}

bool trainer_fit(Trainer *trainer, Error *error)
{
    const Spec *spec = &trainer->spec;
    Run *run = &trainer->run_writer.run;
    trainer->status = RUN_FAILED;
    bool ok = true;
    if (!run->path && ranks_lead(trainer))
        ok = run_create(&trainer->network.pool, spec->logs.dir, spec->name, run, error);
    if (!ranks_agree(trainer, ok, error))
        return false;

    ranks_prepare_stuck_message(trainer);
    ok = ranks_lead(trainer) ? fit_as_leader(trainer, error) : fit_as_follower(trainer, error);
    interrupt_if_stuck(NULL);
    return ok;
}

ProgramRequest trainer_request(const Trainer *trainer, size_t batch_size)
{
    return (ProgramRequest){
        .mode = MODE_TRAIN,
        .batch_size = ranks_share(&trainer->network.engine.cluster, batch_size),
        .clipping = optimizer_clipping(&trainer->spec.optimizer),
        .averaging = optimizer_averaging(&trainer->spec.optimizer),
    };
}

void trainer_close(Trainer *trainer)
{
    run_writer_close(&trainer->run_writer);
    dataset_close(trainer->validation);
    dataset_close(trainer->train);
    state_free(&trainer->state);
    json_decref(trainer->record);
    network_close(&trainer->network);
}
