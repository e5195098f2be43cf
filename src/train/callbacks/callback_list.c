#include "train/callbacks/callback_list.h"

#include "train/callbacks/model_checkpoint.h"
#include "train/callbacks/swap_ema_weights.h"
#include "train/callbacks/tensorboard.h"

extern const CallbackType callback_early_stopping, callback_reduce_lr_on_plateau;

static const Misnomer misnomers[] = {
    {"CSVLogger", "leave it out: every run writes history.csv"},
    {"TerminateOnNaN", "leave it out: every run stops when it diverges"},
    {"BackupAndRestore", "leave it out: every run can be continued with --resume"},
    {"LearningRateScheduler", "make optimizer.learning_rate a schedule; see cnet help schedules"},
    {0},
};

const Family callback_family = {
    .noun = "callback",
    .misnomers = misnomers,
    .types =
        (const ComponentType *const[]){
            &callback_early_stopping.component,
            &callback_model_checkpoint.component,
            &callback_reduce_lr_on_plateau.component,
            &callback_swap_ema_weights.component,
            &callback_tensorboard.component,
            NULL,
        },
};

static const CallbackType *type_of(const Component *callback)
{
    return (const CallbackType *)callback->type;
}

bool callbacks_check(const Spec *spec, const Objective *objective, Error *error)
{
    for (size_t i = 0; i < spec->callbacks.count; i++) {
        const Component *callback = &LIST_AT(spec->callbacks, Component, i);
        const CallbackType *type = type_of(callback);
        if (type->check && !type->check(callback, spec, objective, error))
            return false;
    }
    return true;
}

List callbacks_in_effect(MemoryPool *pool, const Spec *spec)
{
    size_t given = spec->callbacks.count;
    Component *all = pool_alloc(pool, given + 1, sizeof *all);
    for (size_t i = 0; i < given; i++)
        all[i] = LIST_AT(spec->callbacks, Component, i);
    all[given] = model_checkpoint_for_best(pool, spec);
    return (List){.items = all, .count = given + 1};
}

bool callbacks_take_snapshots(List callbacks)
{
    for (size_t i = 0; i < callbacks.count; i++) {
        const Component *callback = &LIST_AT(callbacks, Component, i);
        const CallbackType *type = type_of(callback);
        if (type->takes_snapshots && type->takes_snapshots(callback))
            return true;
    }
    return false;
}

static bool is_due_after_step(const Component *callback, size_t iteration)
{
    const CallbackType *type = type_of(callback);
    size_t period = type->step_period ? type->step_period(callback->options) : 0;
    return period && iteration % period == 0;
}

bool callbacks_due_after_step(List callbacks, size_t iteration)
{
    for (size_t i = 0; i < callbacks.count; i++)
        if (is_due_after_step(&LIST_AT(callbacks, Component, i), iteration))
            return true;
    return false;
}

void callbacks_run(List callbacks, CallbackState *states, CallbackEvent event,
                   CallbackContext *context)
{
    for (size_t i = 0; i < callbacks.count; i++) {
        const Component *callback = &LIST_AT(callbacks, Component, i);
        const CallbackType *type = type_of(callback);
        if (event == CALLBACK_AFTER_EPOCH && type->after_epoch)
            type->after_epoch(callback->options, &states[i], context);
        if (event == CALLBACK_AFTER_STEP && is_due_after_step(callback, context->iteration))
            type->after_step(callback->options, &states[i], context);
    }
}
