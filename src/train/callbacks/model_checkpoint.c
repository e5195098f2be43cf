#include <stdlib.h>

#include "base/float_text.h"
#include "runtime/checkpoint.h"
#include "train/callbacks/callback.h"

typedef struct Options {
    Monitor follow;
    const char *filepath, *save_freq;
    bool save_best_only, save_weights_only;
    double initial_value_threshold;
    size_t period; /* save_freq in steps; 0 for every epoch */
} Options;

static const Field fields[] = {
    {FIELD(Options, filepath, TEXT), .fallback = "null",
     .help = "a path in the run, which may hold {epoch}, {epoch:03d}, {batch} or {val_loss:.2f}; "
             "without it, the callback only chooses what " CHECKPOINT_BEST " goes by"},
    MONITOR_FIELDS,
    {FIELD(Options, save_best_only, BOOL), .fallback = "false",
     .help = "save only when the result improves"},
    {FIELD(Options, save_weights_only, BOOL), .fallback = "false",
     .help = "accepted as in Keras; these files always hold the weights and the spec"},
    {FIELD(Options, save_freq, TEXT), .fallback = "epoch", .help = "epoch, or a number of steps"},
    {FIELD(Options, initial_value_threshold, NUMBER), .fallback = "null",
     .help = "what the first best result must beat"},
    {0},
};

/* {name}, {name:03d} or {name:.2f} in a filepath. */
typedef struct Blank {
    ShortText name;
    int width, precision; /* precision is -1 if there is none */
    bool zeros;
} Blank;

/* Reads the blank at *at and moves past it. */
static bool read_blank(const char **at, Blank *blank)
{
    const char *next = *at + 1 + strcspn(*at + 1, ":}");
    *blank = (Blank){short_printf("%.*s", (int)(next - *at - 1), *at + 1), .precision = -1};
    if (*next == ':') {
        char *end;
        blank->zeros = next[1] == '0';
        unsigned long width = strtoul(next + 1, &end, 10), precision = 0;
        bool has_precision = *end == '.';
        if (has_precision)
            precision = strtoul(end + 1, &end, 10);
        if (width > 20 || precision > 20 || (*end != 'd' && *end != 'f'))
            return false;
        blank->width = (int)width;
        blank->precision = has_precision ? (int)precision : *end == 'f' ? 6 : 0;
        next = end + 1;
    }
    *at = next + 1;
    return *next == '}';
}

static const char *fill_blanks(const char *at, const Moment *moment)
{
    Text path = {0};
    while (*at) {
        Blank blank;
        if (*at != '{' || !read_blank(&at, &blank)) {
            text_write(&path, at++, 1);
            continue;
        }
        double value = text_equal(blank.name.text, "epoch") ? (double)moment->epoch + 1
                       : text_equal(blank.name.text, "batch")
                           ? (double)moment->batch
                           : moment_result(moment, blank.name.text);
        if (blank.precision < 0)
            text_add(&path, format_number(value).text);
        else
            text_printf(&path, blank.zeros ? "%0*.*f" : "%*.*f", blank.width, blank.precision,
                        value);
    }
    return text_finish(&path, moment->pool);
}

static bool check_blanks(const Options *options, const Network *network, Place place, Error *error)
{
    for (const char *at = options->filepath; (at = strchr(at, '{'));) {
        Blank blank;
        if (!read_blank(&at, &blank))
            return fail_at(
                error, place,
                "filepath has a blank that is not like {epoch}, {epoch:03d} or {loss:.2f}");
        const char *name = blank.name.text;
        if (strchr(name, '/'))
            return fail_at(error, place, "a blank in filepath cannot hold a '/'");
        if (!text_equal(name, "epoch") && !text_equal(name, "batch") &&
            !callback_check_result(network, name, options->period, place, error))
            return false;
    }
    return true;
}

static bool stays_in_run(const char *path)
{
    while (text_starts_with(path, "./"))
        path += 2;
    return !logs_name_is_taken(path) && *path != '/' && *path_name(path) &&
           !text_ends_with(path, ".") && !strstr(path, "../");
}

static bool check_options(void *record, const Tree *written, Error *error)
{
    Options *options = record;
    if (options->filepath && !stays_in_run(options->filepath))
        return fail_at(error, tree_place(written, "filepath"),
                       "filepath must name a file of its own inside the run's directory, such as "
                       "'epoch-{epoch}.safetensors'");
    double steps = 0;
    if (!text_equal(options->save_freq, "epoch") &&
        !(number_parse(options->save_freq, &steps) && steps >= 1 && steps < 1e15 &&
          steps == floor(steps)))
        return fail_at(error, tree_place(written, "save_freq"),
                       "save_freq must be 'epoch' or a number of steps, not '%s'",
                       options->save_freq);
    options->period = (size_t)steps;
    return true;
}

static bool check(const Component *callback, const Network *network, Error *error)
{
    const Options *options = callback->options;
    const char *name = options->follow.monitor;
    bool follows = options->save_best_only || !text_equal(name, "val_loss");
    if (follows && !callback_check_result(network, name, options->save_best_only && options->period,
                                          tree_place(callback->written, "monitor"), error))
        return false;
    return !options->filepath ||
           check_blanks(options, network, tree_place(callback->written, "filepath"), error);
}

static void save(const void *parsed, Watch *watch, Moment *moment)
{
    const Options *options = parsed;
    const char *name = options->follow.monitor;
    if (options->save_best_only) {
        double value = moment_result(moment, name);
        double best = isnan(watch->best) ? options->initial_value_threshold : watch->best;
        if (!monitor_improves(&options->follow, strstr(name, "acc"), value, best, 0))
            return;
        watch->best = value;
    }
    if (options->filepath)
        POOL_PUSH(moment->pool, moment->saves, moment->save_count,
                  fill_blanks(options->filepath, moment));
}

static size_t step_period(const void *options)
{
    return ((const Options *)options)->period;
}

static void after_epoch(const void *options, Watch *watch, Moment *moment)
{
    if (!step_period(options))
        save(options, watch, moment);
}

const CallbackType callback_model_checkpoint = {
    .component = {"ModelCheckpoint",
                  NULL,
                  "Keeps further checkpoints in the run's directory.",
                  {sizeof(Options), fields, .check = check_options}},
    .check = check,
    .after_epoch = after_epoch,
    .step_period = step_period,
    .after_step = save,
};

Component best_checkpoint(Network *network)
{
    Options *best = POOL_NEW(&network->pool, Options);
    *best = (Options){.follow = {.monitor = "val_loss"},
                      .filepath = CHECKPOINT_BEST,
                      .save_best_only = true,
                      .initial_value_threshold = NAN};
    for (size_t i = network->spec.callbacks.count; i-- > 0;) {
        const Component *callback = &LIST_AT(network->spec.callbacks, Component, i);
        const Options *options = callback->options;
        if (callback->type != &callback_model_checkpoint.component)
            continue;
        best->follow = options->follow;
        if (options->filepath && text_equal(options->filepath, CHECKPOINT_BEST))
            best->filepath = NULL; /* the spec looks after that file itself */
    }
    if (text_equal(best->follow.monitor, "val_loss") &&
        !data_has(&network->spec.data, SPLIT_VALIDATION))
        best->follow.monitor = "loss";
    return (Component){&callback_model_checkpoint.component, .options = best};
}
