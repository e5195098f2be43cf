#include "train/callbacks/callback.h"

typedef struct Options {
    Monitor follow;
    double min_delta, baseline;
    long patience, start_from_epoch;
    bool restore_best_weights;
} Options;

static const Field fields[] = {
    MONITOR_FIELDS,
    {FIELD(Options, min_delta, NUMBER), .fallback = "0",
     .help = "the least change that is an improvement"},
    {FIELD(Options, patience, INT), .fallback = "0", .range = AT_LEAST(0),
     .help = "the epochs without improvement before training stops"},
    {FIELD(Options, baseline, NUMBER), .fallback = "null",
     .help = "an improvement renews the patience only if it also beats this"},
    {FIELD(Options, restore_best_weights, BOOL), .fallback = "false",
     .help = "end with the weights of the best epoch, stopped early or not"},
    {FIELD(Options, start_from_epoch, INT), .fallback = "0", .range = AT_LEAST(0),
     .help = "the epochs to let pass before watching"},
    {0},
};

static bool restores(const Component *callback)
{
    return ((const Options *)callback->options)->restore_best_weights;
}

static bool check(const Component *callback, const Network *network, Error *error)
{
    for (const Component *earlier = network->spec.callbacks.items; earlier < callback; earlier++)
        if (earlier->type == callback->type && restores(earlier) && restores(callback))
            return fail_at(error, tree_place(callback->written, "restore_best_weights"),
                           "only one EarlyStopping can restore its best weights");
    return callback_check_monitor(callback, network, error);
}

static bool beats(const Options *options, double value, double mark)
{
    const char *name = options->follow.monitor;
    bool auto_max = text_ends_with(name, "acc") || text_ends_with(name, "accuracy") ||
                    text_ends_with(name, "auc");
    return monitor_improves(&options->follow, auto_max, value, mark, fabs(options->min_delta));
}

static void after_epoch(const void *parsed, Watch *watch, Moment *moment)
{
    const Options *options = parsed;
    if (moment->epoch < (size_t)options->start_from_epoch)
        return;
    double value = moment_result(moment, options->follow.monitor);
    bool improved = beats(options, value, watch->best);
    moment->snapshot |= options->restore_best_weights && (improved || !moment->has_snapshot);
    watch->wait++;
    if (improved) {
        watch->best = value;
        if (beats(options, value, options->baseline))
            watch->wait = 0;
    } else if (watch->wait >= options->patience && moment->epoch > 0) {
        moment->stop = true;
        notice_note(moment->notices, "stopping early: %s has stopped improving, at best %g%s",
                    options->follow.monitor, watch->best,
                    options->restore_best_weights ? "; keeping the weights of that epoch" : "");
    }
}

const CallbackType callback_early_stopping = {
    .component = {"EarlyStopping",
                  NULL,
                  "Ends training when a result stops improving.",
                  {sizeof(Options), .fields = fields}},
    .check = check,
    .after_epoch = after_epoch,
};
