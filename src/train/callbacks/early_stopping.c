/* Keras's EarlyStopping. */
#include "train/callbacks/monitor.h"

typedef struct EarlyStoppingOptions {
    Monitor follow;
    double min_delta, baseline;
    long patience, start_from_epoch;
    bool restore_best_weights;
} EarlyStoppingOptions;

static const Field fields[] = {
    MONITOR_FIELDS,
    {FIELD(EarlyStoppingOptions, min_delta, NUMBER), .fallback = "0",
     .help = "the least change that is an improvement"},
    {FIELD(EarlyStoppingOptions, patience, INT), .fallback = "0", .range = AT_LEAST(0),
     .help = "the epochs without improvement before training stops"},
    {FIELD(EarlyStoppingOptions, baseline, NUMBER), .fallback = "null",
     .help = "an improvement renews the patience only if it also beats this"},
    {FIELD(EarlyStoppingOptions, restore_best_weights, BOOL), .fallback = "false",
     .help = "end with the weights of the best epoch, stopped early or not"},
    {FIELD(EarlyStoppingOptions, start_from_epoch, INT), .fallback = "0", .range = AT_LEAST(0),
     .help = "the epochs to let pass before watching"},
    {0},
};

static bool restores(const Component *callback)
{
    return ((const EarlyStoppingOptions *)callback->options)->restore_best_weights;
}

static bool check(const Component *callback, const Spec *spec, const Objective *objective,
                  Error *error)
{
    for (const Component *earlier = spec->callbacks.items; earlier < callback; earlier++)
        if (earlier->type == callback->type && restores(earlier) && restores(callback))
            return fail_at(error, tree_place(callback->written, "restore_best_weights"),
                           "only one EarlyStopping can restore its best weights");
    return monitor_check(callback, spec, objective, error);
}

static void after_epoch(const void *parsed, CallbackState *state, CallbackContext *context)
{
    const EarlyStoppingOptions *options = parsed;
    if (context->epoch < (size_t)options->start_from_epoch)
        return;
    double value = monitor_value(context, options->follow.monitor);
    double delta = fabs(options->min_delta);
    bool improved =
        monitor_improves(&options->follow, context->objective, value, state->best, delta);
    if (options->restore_best_weights && (improved || !context->snapshot_epoch))
        context->snapshot = true;
    state->wait++;
    if (improved) {
        state->best = value;
        if (monitor_improves(&options->follow, context->objective, value, options->baseline, delta))
            state->wait = 0;
    } else if (state->wait >= options->patience && context->epoch > 0) {
        context->stop = true;
        size_t kept = context->snapshot ? context->epoch + 1 : context->snapshot_epoch;
        ShortText keeping = short_printf("; keeping the weights of epoch %zu", kept);
        notice_note(context->notices, "stopping early: %s has stopped improving, at best %g%s",
                    options->follow.monitor, state->best,
                    options->restore_best_weights ? keeping.text : "");
    }
}

const CallbackType callback_early_stopping = {
    .component = {.name = "EarlyStopping",
                  .help = "Ends training when a result stops improving.",
                  .options = {.size = sizeof(EarlyStoppingOptions), .fields = fields}},
    .has_monitor = true,
    .check = check,
    .takes_snapshots = restores,
    .after_epoch = after_epoch,
};
