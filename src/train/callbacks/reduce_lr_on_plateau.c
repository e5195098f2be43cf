/* Keras's ReduceLROnPlateau. */
#include "train/callbacks/monitor.h"
#include "train/optimizers/lr_schedule.h"
#include "train/optimizers/optimizer.h"

typedef struct ReduceLrOptions {
    Monitor follow;
    double factor, min_delta, min_lr;
    long patience, cooldown;
} ReduceLrOptions;

static const Field fields[] = {
    MONITOR_FIELDS,
    {FIELD(ReduceLrOptions, factor, NUMBER), .fallback = "0.1", .range = FROM_UP_TO(0, 1),
     .help = "what the rate is multiplied by"},
    {FIELD(ReduceLrOptions, patience, INT), .fallback = "10", .range = AT_LEAST(0),
     .help = "the epochs without improvement before a cut"},
    {FIELD(ReduceLrOptions, min_delta, NUMBER), .fallback = "0.0001",
     .help = "the least change that is an improvement"},
    {FIELD(ReduceLrOptions, cooldown, INT), .fallback = "0", .range = AT_LEAST(0),
     .help = "the epochs after a cut before patience counts again"},
    {FIELD(ReduceLrOptions, min_lr, NUMBER), .fallback = "0", .range = AT_LEAST(0),
     .help = "the rate below which no cut goes"},
    {0},
};

static bool check(const Component *callback, const Spec *spec, const Objective *objective,
                  Error *error)
{
    if (!lr_schedule_is_constant(optimizer_lr_schedule(&spec->optimizer)))
        return fail_at(
            error, callback->written->place,
            "ReduceLROnPlateau cannot change a rate that follows a schedule; remove one");
    return monitor_check(callback, spec, objective, error);
}

static void after_epoch(const void *parsed, CallbackState *state, CallbackContext *context)
{
    const ReduceLrOptions *options = parsed;
    const char *name = options->follow.monitor;
    double value = monitor_value(context, name);
    if (state->cooldown > 0) {
        state->cooldown--;
        state->wait = 0;
    }
    if (monitor_improves(&options->follow, context->objective, value, state->best,
                         options->min_delta)) {
        state->best = value;
        state->wait = 0;
        return;
    }
    if (state->cooldown)
        return;
    state->wait++;
    if (state->wait >= options->patience && context->rate > (float)options->min_lr) {
        context->rate = (float)fmax(context->rate * options->factor, options->min_lr);
        state->cooldown = options->cooldown;
        state->wait = 0;
        notice_note(context->notices, "%s has stopped improving, so the learning rate is now %g",
                    name, context->rate);
    }
}

const CallbackType callback_reduce_lr_on_plateau = {
    .component = {.name = "ReduceLROnPlateau",
                  .help = "Cuts the learning rate when a result stops improving.",
                  .options = {.size = sizeof(ReduceLrOptions), .fields = fields}},
    .has_monitor = true,
    .check = check,
    .after_epoch = after_epoch,
};
