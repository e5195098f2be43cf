#include "train/callbacks/callback.h"

#include "base/hint.h"

extern const CallbackType callback_early_stopping, callback_model_checkpoint, callback_plateau,
    callback_tensorboard;

static const Misnomer misnomers[] = {
    {"CSVLogger", "leave it out: every run writes history.csv"},
    {"TerminateOnNaN", "leave it out: every run stops when it diverges"},
    {"BackupAndRestore", "leave it out: every run can be continued with --resume"},
    {"LearningRateScheduler", "make optimizer.learning_rate a schedule; see cnet help schedules"},
    {0},
};

const Family callback_family = {
    "callback",
    .misnomers = misnomers,
    .types =
        (const ComponentType *const[]){
            &callback_early_stopping.component,
            &callback_model_checkpoint.component,
            &callback_plateau.component,
            &callback_tensorboard.component,
            NULL,
        },
};

bool callbacks_check(const Network *network, Error *error)
{
    for (size_t i = 0; i < network->spec.callbacks.count; i++) {
        const Component *callback = &LIST_AT(network->spec.callbacks, Component, i);
        const CallbackType *type = (const CallbackType *)callback->type;
        if (type->check && !type->check(callback, network, error))
            return false;
    }
    return true;
}

List callbacks_in_effect(Network *network)
{
    const List *given = &network->spec.callbacks;
    Component *all = pool_alloc(&network->pool, given->count + 1, sizeof *all);
    for (size_t i = 0; i < given->count; i++)
        all[i] = LIST_AT(*given, Component, i);
    all[given->count] = best_checkpoint(network);
    return (List){all, .count = given->count + 1};
}

bool callback_check_result(const Network *network, const char *name, bool within_epoch, Place place,
                           Error *error)
{
    bool validates = !within_epoch && data_has(&network->spec.data, SPLIT_VALIDATION),
         found = false;
    size_t count = objective_results(&network->objective);
    MemoryPool pool = {0};
    Hint hint = {.given = name};
    for (size_t i = 0; i < (validates ? 2 : 1) * count; i++) {
        const char *result = objective_result_name(&network->objective, i < count ? i : i - count);
        const char *known = pool_printf(&pool, "%s%s", i < count ? "" : "val_", result);
        found |= text_equal(known, name);
        hint_offer(&hint, known);
    }
    if (!found) {
        error_set_at(error, place, "training has no result '%s'", name);
        if (!validates && text_starts_with(name, "val_"))
            error_append(error, within_epoch
                                    ? " in the middle of an epoch"
                                    : " without validation data (set data.validation_split)");
        hint_explain_fully(&hint, error);
    }
    text_free(&hint.all);
    pool_free(&pool);
    return found;
}

bool callback_check_monitor(const Component *callback, const Network *network, Error *error)
{
    const Monitor *monitor = callback->options;
    return callback_check_result(network, monitor->monitor, false,
                                 tree_place(callback->written, "monitor"), error);
}

double moment_result(const Moment *moment, const char *name)
{
    const double *values = history_find(moment->results, name);
    return values ? values[moment->results->epochs - 1] : NAN;
}

bool monitor_improves(const Monitor *monitor, bool auto_max, double value, double best,
                      double delta)
{
    bool maximizes = monitor->mode == DIRECTION_AUTO ? auto_max : monitor->mode == DIRECTION_MAX;
    if (isnan(best))
        return isfinite(value);
    return maximizes ? value > best + delta : value < best - delta;
}
