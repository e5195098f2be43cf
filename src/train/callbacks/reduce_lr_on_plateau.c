#include "train/callbacks/callback.h"
#include "train/optimizers/lr_schedule.h"
#include "train/optimizers/optimizer.h"

typedef struct Options {
    Monitor follow;
    double factor, min_delta, min_lr;
    long patience, cooldown;
} Options;

static const Field fields[] = {
    MONITOR_FIELDS,
    {FIELD(Options, factor, NUMBER), .fallback = "0.1", .range = FROM_UP_TO(0, 1),
     .help = "what the rate is multiplied by"},
    {FIELD(Options, patience, INT), .fallback = "10", .range = AT_LEAST(0),
     .help = "the epochs without improvement before a cut"},
    {FIELD(Options, min_delta, NUMBER), .fallback = "0.0001",
     .help = "the least change that is an improvement"},
    {FIELD(Options, cooldown, INT), .fallback = "0", .range = AT_LEAST(0),
     .help = "the epochs after a cut before patience counts again"},
    {FIELD(Options, min_lr, NUMBER), .fallback = "0", .range = AT_LEAST(0),
     .help = "the rate below which no cut goes"},
    {0},
};

static bool check(const Component *callback, const Network *network, Error *error)
{
    if (!schedule_is_constant(optimizer_schedule(&network->spec.optimizer)))
        return fail_at(
            error, callback->written->place,
            "ReduceLROnPlateau cannot change a rate that follows a schedule; remove one");
    return callback_check_monitor(callback, network, error);
}

static void after_epoch(const void *parsed, Watch *watch, Moment *moment)
{
    const Options *options = parsed;
    const char *name = options->follow.monitor;
    double value = moment_result(moment, name);
    if (watch->cooldown > 0) {
        watch->cooldown--;
        watch->wait = 0;
    }
    if (monitor_improves(&options->follow, strstr(name, "acc"), value, watch->best,
                         options->min_delta)) {
        watch->best = value;
        watch->wait = 0;
    } else if (!watch->cooldown && ++watch->wait >= options->patience &&
               moment->rate > (float)options->min_lr) {
        moment->rate = (float)fmax(moment->rate * options->factor, options->min_lr);
        watch->cooldown = options->cooldown;
        watch->wait = 0;
        notice_note(moment->notices, "%s has stopped improving, so the learning rate is now %g",
                    name, moment->rate);
    }
}

const CallbackType callback_plateau = {
    .component = {"ReduceLROnPlateau",
                  NULL,
                  "Cuts the learning rate when a result stops improving.",
                  {sizeof(Options), .fields = fields}},
    .check = check,
    .after_epoch = after_epoch,
};
