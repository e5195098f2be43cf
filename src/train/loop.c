/* The training loop. */
#include "train/trainer.h"

#include "base/interrupt.h"
#include "base/machine.h"
#include "train/optimizers/lr_schedule.h"
#include "train/optimizers/optimizer.h"
#include "train/ranks.h"
#include "train/save/run_summary.h"

static float rate_at(const Trainer *trainer, size_t iteration)
{
    const Component *schedule = optimizer_schedule(&trainer->network.spec.optimizer);
    return schedule_is_constant(schedule) ? trainer->state.rate
                                          : schedule_rate(schedule, iteration);
}

static size_t steps_this_epoch(const Trainer *trainer)
{
    return divide_up(trainer->state.position, (size_t)trainer->network.spec.fit.batch_size);
}

static bool diverged(const Trainer *trainer, const char *what, Error *error)
{
    return fail(error, STATUS_DIVERGED,
                "training diverged: %s is not finite at step %zu of epoch %zu; lower "
                "optimizer.learning_rate, set optimizer.clipnorm or rescale the inputs",
                what, steps_this_epoch(trainer), trainer->state.epoch + 1);
}

/* A step can ruin the weights without its own loss showing it, so nothing is saved unchecked. */
static bool check_weights(const Trainer *trainer, Error *error)
{
    const Network *network = &trainer->network;
    const Weight *ruined = model_find_non_finite(&network->model, network->engine.kernels);
    return !ruined || diverged(trainer, ruined->name, error);
}

static void record_results(History *history, const char *prefix, const Tally *tally)
{
    MemoryPool pool = {0};
    for (size_t i = 0; i < objective_results(tally->objective); i++)
        history_set(history,
                    pool_printf(&pool, "%s%s", prefix, objective_result_name(tally->objective, i)),
                    tally_result(tally, i));
    pool_free(&pool);
}

static bool is_due(const Trainer *trainer, size_t index)
{
    const Component *callback = &LIST_AT(trainer->callbacks, Component, index);
    const CallbackType *type = (const CallbackType *)callback->type;
    size_t period = type->step_period ? type->step_period(callback->options) : 0;
    return period && trainer->state.iteration % period == 0;
}

/* Runs the callbacks for the end of an epoch or of a step, and does what they ask. */
static bool consult_callbacks(Trainer *trainer, const History *results, bool epoch_end,
                              Error *error)
{
    TrainState *state = &trainer->state;
    MemoryPool pool = {0};
    Moment moment = {&pool,   trainer->notices, state->epoch,       steps_this_epoch(trainer),
                     results, state->snapshot,  .rate = state->rate};
    for (size_t i = 0; i < trainer->callbacks.count; i++) {
        const Component *callback = &LIST_AT(trainer->callbacks, Component, i);
        const CallbackType *type = (const CallbackType *)callback->type;
        if (epoch_end ? type->after_epoch != NULL : is_due(trainer, i))
            (epoch_end ? type->after_epoch : type->after_step)(callback->options,
                                                               &state->watches[i], &moment);
    }
    state->rate = moment.rate;
    state->stopped = moment.stop;
    bool ok = (!moment.snapshot || state_take_snapshot(state, &trainer->network, error)) &&
              (!moment.save_count || !ranks_lead(trainer) ||
               run_writer_save_weights(&trainer->run_writer, &trainer->network, moment.saves,
                                       moment.save_count, error));
    pool_free(&pool);
    return ok;
}

static bool after_step(Trainer *trainer, Error *error)
{
    bool due = false;
    for (size_t i = 0; i < trainer->callbacks.count; i++)
        due |= is_due(trainer, i);
    if (!due)
        return true;
    History so_far = {0};
    history_add_epoch(&so_far);
    record_results(&so_far, "", &trainer->state.tally);
    bool ok = check_weights(trainer, error) && consult_callbacks(trainer, &so_far, false, error);
    history_free(&so_far);
    return ok;
}

static bool take_step(Trainer *trainer, Batch batch, double fixed_penalty, Error *error)
{
    const Spec *spec = &trainer->network.spec;
    TrainState *state = &trainer->state;
    float rate = rate_at(trainer, state->iteration);
    Step step = {batch, dataset_batch_rows(trainer->train), (uint64_t)spec->seed, state->iteration,
                 optimizer_step(&spec->optimizer, rate, state->iteration)};
    observer_before_step(trainer->observer, &step, rate);
    step.batch = frozen_cache_batch(&trainer->frozen, batch);
    plan_run(trainer->program->plan, &step);
    if (!ranks_lead(trainer)) /* the earlier steps must come into the sum only once */
        tally_clear(&state->tally);
    tally_add(&state->tally, trainer->program->scores, (Span){0, batch.rows}, step.total_rows,
              fixed_penalty + program_penalty(trainer->program));
    tally_sum_ranks(&state->tally, &trainer->network.engine.cluster);
    state->position += step.total_rows;
    state->iteration++;
    if (!isfinite(tally_result(&state->tally, 0)))
        return diverged(trainer, "the loss", error);
    progress_step(&trainer->progress, state, step.total_rows);
    return observer_after_step(trainer->observer, error) && after_step(trainer, error);
}

/* Trains to the end of the epoch, or until a signal comes. */
static bool take_steps(Trainer *trainer, Error *error)
{
    const Network *network = &trainer->network;
    const FitSpec *fit = &network->spec.fit;
    double fixed_penalty = model_penalty(&network->model, network->engine.kernels, true);
    Pass pass =
        network_pass(network, size_min((size_t)fit->batch_size, dataset_count(trainer->train)));
    pass.shuffle = fit->shuffle;
    pass.epoch = trainer->state.epoch;
    pass.skip = trainer->state.position;
    for (bool ok = dataset_begin(trainer->train, pass, error);;) {
        Batch batch = {0};
        ok = ok && (interrupt_pending() || dataset_next(trainer->train, &batch, error));
        if (!ranks_agree(trainer, ok, error))
            return false;
        if (trainer->signal || !dataset_batch_rows(trainer->train))
            return ranks_agree(trainer, check_weights(trainer, error), error);
        ok = take_step(trainer, batch, fixed_penalty, error);
    }
}

static bool validate(Trainer *trainer, Error *error)
{
    Evaluation *evaluation = &trainer->evaluation;
    if (!ranks_agree(trainer, frozen_cache_evaluate(&trainer->frozen, evaluation, error), error))
        return false;
    tally_sum_ranks(&evaluation->tally, &trainer->network.engine.cluster);
    return isfinite(tally_result(&evaluation->tally, 0)) ||
           diverged(trainer, "the validation loss", error);
}

static bool end_epoch(Trainer *trainer, double began, Error *error)
{
    TrainState *state = &trainer->state;
    const Tally *validation = trainer->validation ? &trainer->evaluation.tally : NULL;
    if (validation && !validate(trainer, error))
        return false;

    History *history = &state->history;
    history_add_epoch(history);
    record_results(history, "", &state->tally);
    if (validation)
        record_results(history, "val_", validation);
    history_set(history, "lr", rate_at(trainer, state->iteration - steps_this_epoch(trainer)));
    history_set(history, "penalty", tally_penalty(&state->tally));
    history_set(history, "seconds", state->seconds + clock_seconds() - began);
    progress_epoch(&trainer->progress, history);
    return observer_after_epoch(trainer->observer, error) &&
           (!ranks_lead(trainer) ||
            run_writer_epoch(&trainer->run_writer, state, validation, error)) &&
           consult_callbacks(trainer, history, true, error);
}

/* To the end, or until a signal comes. */
static bool run_epochs(Trainer *trainer, Error *error)
{
    TrainState *state = &trainer->state;
    /* An epoch's time runs from the end of the one before, so that it includes the saving. */
    double began = clock_seconds();
    if (!ranks_agree(trainer, frozen_cache_fill(&trainer->frozen, &trainer->network, error), error))
        return false;
    for (bool interrupted = trainer->signal; !interrupted && trainer_has_work(trainer);) {
        if (!take_steps(trainer, error))
            return false;
        bool complete = state->position == dataset_count(trainer->train);
        if (complete && !ranks_agree(trainer, end_epoch(trainer, began, error), error))
            return false;
        if (complete) {
            began += history_find(&state->history, "seconds")[state->epoch++] - state->seconds;
            state->position = 0;
            state->seconds = 0;
            tally_clear(&state->tally);
        } else {
            state->seconds += clock_seconds() - began;
        }
        interrupted = trainer->signal;
        bool due = interrupted || !trainer_has_work(trainer) ||
                   state->epoch % (size_t)trainer->network.spec.logs.save_every == 0;
        bool ok = !due || !ranks_lead(trainer) ||
                  run_writer_save_state(&trainer->run_writer, &trainer->network, state, error);
        if (!ranks_agree(trainer, ok, error))
            return false;
    }
    return true;
}

static bool check_finished(const Trainer *trainer, Error *error)
{
    return !trainer_has_work(trainer) ||
           fail(error, trainer->signal,
                "interrupted after step %zu of epoch %zu; continue with: cnet train --resume %s",
                steps_this_epoch(trainer), trainer->state.epoch + 1, trainer->run_writer.run.path);
}

/* Trains, and keeps the run's directory. */
static bool lead(Trainer *trainer, Error *error)
{
    Network *network = &trainer->network;
    RunWriter *run_writer = &trainer->run_writer;
    json_object_update_missing(run_writer->run.record, trainer->record);
    bool ok = true;
    if (trainer_has_work(trainer)) {
        trainer->progress = progress_start((size_t)network->spec.fit.epochs,
                                           dataset_count(trainer->train), trainer->notices->quiet);
        ok = run_writer_begin(run_writer, network, &trainer->state, error) &&
             observer_begin(trainer->observer, error);
        ok = ranks_agree(trainer, ok, error) && run_epochs(trainer, error) &&
             check_finished(trainer, error);
        progress_clear(&trainer->progress);
        run_summary_data(trainer, clock_seconds() - trainer->progress.started);
    }
    ok = run_writer_end(run_writer, ok, &trainer->status, error);
    run_summary_report(trainer);
    return ok;
}

static bool follow(Trainer *trainer, Error *error)
{
    trainer->progress.silent = true;
    return !trainer_has_work(trainer) ||
           (ranks_agree(trainer, true, error) && run_epochs(trainer, error));
}

bool trainer_fit(Trainer *trainer, Error *error)
{
    Network *network = &trainer->network;
    Run *run = &trainer->run_writer.run;
    trainer->status = RUN_FAILED;
    bool ok = run->path || !ranks_lead(trainer) ||
              run_create(&network->pool, network->spec.logs.dir, network->spec.name, run, error);
    if (!ranks_agree(trainer, ok, error))
        return false;
    ranks_expect_loss(trainer);
    ok = (ranks_lead(trainer) ? lead : follow)(trainer, error);
    interrupt_if_stuck(NULL);
    return ok;
}
