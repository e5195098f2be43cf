/*     for each epoch                                                          loop_run
 *         for each batch                                                      train_epoch
 *             forward, backward and update, as one compiled plan              train_step
 *         validate, record the results, run the callbacks                     end_epoch
 *         save the state
 *
 * On several ranks, a failure on one must reach all before their next collective call. That is why
 * results pass through ranks_agree, which in a single process only looks for a signal.
 */
#include "train/loop.h"

#include "base/os/interrupt.h"
#include "base/os/machine.h"
#include "train/callbacks/callback_list.h"
#include "train/callbacks/swap_ema_weights.h"
#include "train/observe/result_names.h"
#include "train/optimizers/lr_schedule.h"
#include "train/optimizers/optimizer.h"
#include "train/ranks.h"

/* A constant rate is kept in the state, where callbacks can change it. */
static float learning_rate_at(const Trainer *trainer, size_t iteration)
{
    const Component *schedule = optimizer_lr_schedule(&trainer->spec.optimizer);
    if (lr_schedule_is_constant(schedule))
        return trainer->state.rate;
    return lr_schedule_rate(schedule, iteration);
}

static bool fail_diverged(const Trainer *trainer, const char *what, Error *error)
{
    return fail(error, STATUS_DIVERGED,
                "training diverged: %s is not finite at step %zu of epoch %zu; lower "
                "optimizer.learning_rate, set optimizer.clipnorm or rescale the inputs",
                what, trainer_epoch_steps(trainer), trainer->state.epoch + 1);
}

/* A step can ruin the weights without its own loss showing it, so nothing is saved unchecked. */
static bool check_weights(const Trainer *trainer, Error *error)
{
    const Network *network = &trainer->network;
    const Weight *ruined = model_find_non_finite(&network->model, network->engine.kernels);
    if (ruined)
        return fail_diverged(trainer, ruined->name, error);
    return true;
}

/* Sets the loss and each metric in the history's latest epoch. `validation` may be null. */
static void record_results(History *history, const Tally *train, const Tally *validation)
{
    MemoryPool pool = {0};
    const Objective *objective = train->objective;
    const char **names = validation ? result_names_beside_validation(&pool, objective)
                                    : result_names(&pool, objective, NULL);
    for (size_t i = 0; i < objective_results(objective); i++)
        history_set(history, names[i], tally_result(train, i));
    for (size_t i = 0; validation && i < objective_results(objective); i++)
        history_set(history, pool_printf(&pool, "val_%s", objective_result_name(objective, i)),
                    tally_result(validation, i));
    pool_free(&pool);
}

/* Shows the callbacks the results, and does what they ask for. */
static bool run_callbacks(Trainer *trainer, CallbackEvent event, const History *results,
                          Error *error)
{
    TrainState *state = &trainer->state;
    MemoryPool pool = {0};
    CallbackContext context = {
        .pool = &pool,
        .notices = trainer->notices,
        .objective = &trainer->network.objective,
        .epoch = state->epoch,
        .batch = trainer_epoch_steps(trainer),
        .iteration = state->iteration,
        .results = results,
        .snapshot_epoch = state->snapshot_epoch,
        .rate = state->rate,
    };
    callbacks_run(trainer->callbacks, state->callbacks, event, &context);

    state->rate = context.rate;
    state->stopped = context.stop;
    bool ok = true;
    if (context.snapshot)
        ok = state_take_snapshot(state, state->epoch + 1, &trainer->network, error);
    if (ok && context.save_count && ranks_lead(trainer))
        ok =
            run_writer_save_weights(&trainer->run_writer, context.saves, context.save_count, error);
    pool_free(&pool);
    return ok;
}

/* Within an epoch, callbacks see the means over its steps so far. */
static bool run_step_callbacks(Trainer *trainer, Error *error)
{
    if (!callbacks_due_after_step(trainer->callbacks, trainer->state.iteration))
        return true;
    if (!check_weights(trainer, error))
        return false;
    History so_far = {0};
    history_add_epoch(&so_far);
    record_results(&so_far, &trainer->state.tally, NULL);
    bool ok = run_callbacks(trainer, CALLBACK_AFTER_STEP, &so_far, error);
    history_free(&so_far);
    return ok;
}

/* `batch` is this rank's share. `frozen_penalty` is that of the weights which no step changes. */
static bool train_step(Trainer *trainer, Batch batch, double frozen_penalty, Error *error)
{
    const Program *program = trainer->program;
    TrainState *state = &trainer->state;

    float rate = learning_rate_at(trainer, state->iteration);
    Step step = {
        .batch = batch,
        .total_rows = dataset_batch_rows(trainer->train),
        .seed = (uint64_t)trainer->spec.seed,
        .iteration = state->iteration,
    };
    optimizer_step(&trainer->spec.optimizer, rate, &program->update_order, &step);
    observer_before_step(trainer->observer, &step, rate);

    /* Forward, backward and update, from the frozen layers' outputs if those are cached. */
    step.batch = frozen_cache_batch(&trainer->frozen, batch);
    plan_run(program->plan, &step);

    /* Add the batch's loss and metrics to the epoch's. Only the leader brings the earlier steps
     * into the sum over the ranks, so that they count once. */
    if (!ranks_lead(trainer))
        tally_clear(&state->tally);
    double penalty = frozen_penalty + program_penalty(program);
    tally_add(&state->tally, program->scores, (Span){0, batch.rows}, step.total_rows, penalty);
    tally_add_counts(&state->tally, program->scores, program->graph.shards);
    tally_sum_ranks(&state->tally, &trainer->network.engine.cluster);
    state->position += step.total_rows;
    state->iteration++;
    if (!isfinite(tally_loss(&state->tally)))
        return fail_diverged(trainer, "the loss", error);

    progress_step(&trainer->progress, state, step.total_rows);
    if (!observer_after_step(trainer->observer, error))
        return false;
    return run_step_callbacks(trainer, error);
}

/* Takes steps from the state's position to the end of the epoch, or until a signal comes. */
static bool train_epoch(Trainer *trainer, Error *error)
{
    const Network *network = &trainer->network;
    double frozen_penalty = model_penalty(&network->model, network->engine.kernels, true);

    DataPass pass = ranks_pass(&network->engine.cluster, trainer_batch_size(trainer));
    pass.shuffle = trainer->spec.fit.shuffle;
    pass.epoch = trainer->state.epoch;
    pass.skip = trainer->state.position;
    bool ok = dataset_begin(trainer->train, pass, error);

    for (;;) {
        Batch batch = {0};
        if (ok && !interrupt_pending())
            ok = dataset_next(trainer->train, &batch, error);
        /* One agreement a step covers both the step before and the reading of this batch. */
        if (!ranks_agree(trainer, ok, error))
            return false;
        if (trainer->signal || dataset_batch_rows(trainer->train) == 0)
            break;
        ok = train_step(trainer, batch, frozen_penalty, error);
    }
    ok = check_weights(trainer, error);
    return ranks_agree(trainer, ok, error);
}

static void swap_averages_if(bool wanted, const Trainer *trainer)
{
    if (wanted)
        model_swap_averages(&trainer->network.model);
}

static bool validate(Trainer *trainer, Error *error)
{
    Evaluation *evaluation = &trainer->evaluation;
    bool averaged = swap_ema_weights_use(trainer->callbacks).validation;
    swap_averages_if(averaged, trainer);
    bool ok = frozen_cache_evaluate(&trainer->frozen, evaluation, error);
    swap_averages_if(averaged, trainer);
    if (!ranks_agree(trainer, ok, error))
        return false;
    evaluation_end(evaluation);
    if (!isfinite(tally_loss(&evaluation->tally)))
        return fail_diverged(trainer, "the validation loss", error);
    return true;
}

/* `began` is the clock's time when this process took up the epoch. */
static bool end_epoch(Trainer *trainer, double began, Error *error)
{
    TrainState *state = &trainer->state;
    const Tally *validation = NULL;
    if (trainer->validation) {
        if (!validate(trainer, error))
            return false;
        validation = &trainer->evaluation.tally;
    }

    History *history = &state->history;
    size_t first_iteration = state->iteration - trainer_epoch_steps(trainer);
    history_add_epoch(history);
    record_results(history, &state->tally, validation);
    history_set(history, "lr", learning_rate_at(trainer, first_iteration));
    history_set(history, "penalty", tally_penalty(&state->tally));
    history_set(history, "seconds", state->seconds + clock_seconds() - began);

    progress_epoch(&trainer->progress, history);
    if (!observer_after_epoch(trainer->observer, error))
        return false;
    if (ranks_lead(trainer) && !run_writer_epoch(&trainer->run_writer, state, validation, error))
        return false;

    bool averaged = swap_ema_weights_use(trainer->callbacks).callbacks;
    swap_averages_if(averaged, trainer);
    bool ok = run_callbacks(trainer, CALLBACK_AFTER_EPOCH, history, error);
    if (ok)
        ok = observer_after_callbacks(trainer->observer, error);
    swap_averages_if(averaged, trainer);
    return ok;
}

static bool save_state_if_due(Trainer *trainer, bool interrupted, Error *error)
{
    bool last = interrupted || !trainer_has_work(trainer);
    bool due = last || trainer->state.epoch % (size_t)trainer->spec.logs.save_every == 0;
    bool ok = true;
    if (due && ranks_lead(trainer))
        ok = run_writer_save_state(&trainer->run_writer, &trainer->state, last, error);
    return ranks_agree(trainer, ok, error);
}

bool loop_run(Trainer *trainer, Error *error)
{
    TrainState *state = &trainer->state;
    /* An epoch's time runs from the end of the one before, so that it includes the saving. */
    double began = clock_seconds();
    bool ok = frozen_cache_fill(&trainer->frozen, error);
    if (!ranks_agree(trainer, ok, error))
        return false;

    if (state->iteration == 0)
        model_start_averages(&trainer->network.model);

    bool interrupted = trainer->signal != STATUS_OK;
    while (!interrupted && trainer_has_work(trainer)) {
        if (!train_epoch(trainer, error))
            return false;

        if (state->position == dataset_count(trainer->train)) {
            ok = end_epoch(trainer, began, error);
            if (!ranks_agree(trainer, ok, error))
                return false;
            double epoch_seconds = history_find(&state->history, "seconds")[state->epoch];
            began += epoch_seconds - state->seconds;
            state_next_epoch(state);
        } else {
            state->seconds += clock_seconds() - began;
        }

        /* A signal that comes while saving is left to the next round, which saves for it. */
        interrupted = trainer->signal != STATUS_OK;
        if (!save_state_if_due(trainer, interrupted, error))
            return false;
    }
    return true;
}
