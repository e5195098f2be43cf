#include "train/callbacks/model_checkpoint.h"

#include <stdlib.h>

#include "base/text/float_text.h"
#include "runs/inspect.h"
#include "train/callbacks/monitor.h"

typedef struct ModelCheckpointOptions {
    Monitor follow;
    const char *filepath, *save_freq;
    bool save_best_only, save_weights_only;
    double initial_value_threshold;
    size_t period; /* save_freq in steps; 0 for every epoch */
} ModelCheckpointOptions;

static const Field fields[] = {
    {FIELD(ModelCheckpointOptions, filepath, TEXT), .is_path = true, .fallback = "null",
     .help = "a path in the run, which may hold {epoch}, {epoch:03d}, {batch} or {val_loss:.2f}; "
             "without it, the callback only chooses what " CHECKPOINT_BEST " goes by"},
    MONITOR_FIELDS,
    {FIELD(ModelCheckpointOptions, save_best_only, BOOL), .fallback = "false",
     .help = "save only when the result improves"},
    {FIELD(ModelCheckpointOptions, save_weights_only, BOOL), .fallback = "false",
     .help = "accepted as in Keras; these files always hold the weights and the spec"},
    {FIELD(ModelCheckpointOptions, save_freq, TEXT), .fallback = "epoch",
     .help = "epoch, or a number of steps"},
    {FIELD(ModelCheckpointOptions, initial_value_threshold, NUMBER), .fallback = "null",
     .help = "what the first best result must beat"},
    {0},
};

enum {
    MAX_DIGITS = 20,       /* of a placeholder's width or precision */
    DEFAULT_PRECISION = 6, /* of {name:f}, as in Python */
};

/* {name}, {name:03d} or {name:.2f} in a filepath. */
typedef struct Placeholder {
    ShortText name;
    int width, precision; /* precision is -1 if there is no format */
    bool zeros;
} Placeholder;

/* Reads a format such as 03d or .2f, and returns its end; null if it is none. */
static const char *read_format(const char *format, Placeholder *placeholder)
{
    char *end;
    unsigned long width = strtoul(format, &end, 10);
    unsigned long precision = 0;
    if (*end == '.')
        precision = strtoul(end + 1, &end, 10);
    else if (*end == 'f')
        precision = DEFAULT_PRECISION;
    if (width > MAX_DIGITS || precision > MAX_DIGITS || (*end != 'd' && *end != 'f'))
        return NULL;
    placeholder->zeros = *format == '0';
    placeholder->width = (int)width;
    placeholder->precision = (int)precision;
    return end + 1;
}

/* Reads the placeholder whose brace is at *at, and moves past it. */
static bool read_placeholder(const char **at, Placeholder *placeholder)
{
    const char *name = *at + 1;
    size_t length = strcspn(name, ":}");
    *placeholder = (Placeholder){.name = short_printf("%.*s", (int)length, name), .precision = -1};
    const char *end = name + length;
    if (*end == ':')
        end = read_format(end + 1, placeholder);
    if (!end || *end != '}')
        return false;
    *at = end + 1;
    return true;
}

static double placeholder_value(const char *name, const CallbackContext *context)
{
    if (text_equal(name, "epoch"))
        return (double)context->epoch + 1;
    if (text_equal(name, "batch"))
        return (double)context->batch;
    return monitor_value(context, name);
}

static const char *fill_placeholders(const char *at, const CallbackContext *context)
{
    Text path = {0};
    while (*at) {
        Placeholder placeholder;
        if (*at != '{' || !read_placeholder(&at, &placeholder)) {
            text_write(&path, at++, 1);
            continue;
        }
        double value = placeholder_value(placeholder.name.text, context);
        if (placeholder.precision < 0)
            text_add(&path, format_number(value).text);
        else
            text_printf(&path, placeholder.zeros ? "%0*.*f" : "%*.*f", placeholder.width,
                        placeholder.precision, value);
    }
    return text_finish(&path, context->pool);
}

static bool check_placeholders(const ModelCheckpointOptions *options, const Spec *spec,
                               const Objective *objective, Place place, Error *error)
{
    bool within_epoch = options->period != 0;
    for (const char *at = strchr(options->filepath, '{'); at; at = strchr(at, '{')) {
        Placeholder placeholder;
        if (!read_placeholder(&at, &placeholder))
            return fail_at(
                error, place,
                "filepath has a blank that is not like {epoch}, {epoch:03d} or {loss:.2f}");
        const char *name = placeholder.name.text;
        if (strchr(name, '/'))
            return fail_at(error, place, "a blank in filepath cannot hold a '/'");
        if (text_equal(name, "epoch") || text_equal(name, "batch"))
            continue;
        if (!monitor_check_result(spec, objective, name, within_epoch, place, error))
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

/* Whether a path goes through one of the run's own files, or takes the place of a file or a folder.
 * TensorBoard takes any name with "tfevents" in it for its own. */
static bool meets_own_files(const char *path, const Spec *spec)
{
    while (text_starts_with(path, "./"))
        path += 2;
    MemoryPool pool = {0};
    const char *top = pool_printf(&pool, "%.*s", (int)strcspn(path, "/"), path);
    long collection = spec->logs.collections.keys ? list_find(&spec->logs.collections, top) : -1;
    bool is_collection =
        collection >= 0 && LIST_AT(spec->logs.collections, CollectionSpec, collection).in_batches;
    bool is_folder = is_collection || logs_name_is_folder(top);
    bool meets =
        is_folder ? text_equal(path, top) : logs_name_is_taken(top) || text_equal(top, RUN_SWEEP);
    pool_free(&pool);
    return meets || text_starts_with(path, CHECKPOINT_BEST "/") || strstr(path, "tfevents");
}

static bool check_options(void *record, const Tree *written, Error *error)
{
    ModelCheckpointOptions *options = record;
    if (options->filepath && !stays_in_run(options->filepath))
        return fail_at(error, tree_place(written, "filepath"),
                       "filepath must name a file of its own inside the run's directory, such as "
                       "'epoch-{epoch}.safetensors'");
    if (text_equal(options->save_freq, "epoch"))
        return true;
    if (!callback_parse_steps(options->save_freq, &options->period))
        return fail_at(error, tree_place(written, "save_freq"),
                       "save_freq must be 'epoch' or a number of steps, not '%s'",
                       options->save_freq);
    return true;
}

static bool check(const Component *callback, const Spec *spec, const Objective *objective,
                  Error *error)
{
    const ModelCheckpointOptions *options = callback->options;
    const char *name = options->follow.monitor;
    if (options->save_best_only || !text_equal(name, "val_loss")) {
        bool within_epoch = options->save_best_only && options->period;
        Place place = tree_place(callback->written, "monitor");
        if (!monitor_check_result(spec, objective, name, within_epoch, place, error))
            return false;
    }
    if (!options->filepath)
        return true;
    Place place = tree_place(callback->written, "filepath");
    /* A stored run that has such a path must still open. */
    if (!spec->is_stored && meets_own_files(options->filepath, spec))
        return fail_at(error, place,
                       "filepath '%s' has a name that the run needs for its own files; use "
                       "another, such as 'kept/{epoch}.safetensors'",
                       options->filepath);
    return check_placeholders(options, spec, objective, place, error);
}

static void save(const void *parsed, CallbackState *state, CallbackContext *context)
{
    const ModelCheckpointOptions *options = parsed;
    const char *name = options->follow.monitor;
    if (options->save_best_only) {
        double value = monitor_value(context, name);
        double best = isnan(state->best) ? options->initial_value_threshold : state->best;
        if (!monitor_improves(&options->follow, context->objective, value, best, 0))
            return;
        state->best = value;
    }
    if (options->filepath)
        POOL_PUSH(context->pool, context->saves, context->save_count,
                  fill_placeholders(options->filepath, context));
}

static size_t step_period(const void *options)
{
    return ((const ModelCheckpointOptions *)options)->period;
}

static void after_epoch(const void *options, CallbackState *state, CallbackContext *context)
{
    if (!step_period(options))
        save(options, state, context);
}

const CallbackType callback_model_checkpoint = {
    .component = {.name = "ModelCheckpoint",
                  .help = "Keeps further checkpoints in the run's directory.",
                  .options = {.size = sizeof(ModelCheckpointOptions),
                              .fields = fields,
                              .check = check_options}},
    .has_monitor = true,
    .check = check,
    .after_epoch = after_epoch,
    .step_period = step_period,
    .after_step = save,
};

Component model_checkpoint_for_best(MemoryPool *pool, const Spec *spec)
{
    ModelCheckpointOptions *best = POOL_NEW(pool, ModelCheckpointOptions);
    *best = (ModelCheckpointOptions){.follow = {.monitor = "val_loss"},
                                     .filepath = CHECKPOINT_BEST,
                                     .save_best_only = true,
                                     .initial_value_threshold = NAN};
    for (size_t i = spec->callbacks.count; i-- > 0;) {
        const Component *callback = &LIST_AT(spec->callbacks, Component, i);
        const ModelCheckpointOptions *options = callback->options;
        if (callback->type != &callback_model_checkpoint.component)
            continue;
        best->follow = options->follow;
        if (options->filepath && text_equal(options->filepath, CHECKPOINT_BEST))
            best->filepath = NULL; /* the spec looks after that file itself */
    }
    if (text_equal(best->follow.monitor, "val_loss") && !data_has(&spec->data, SPLIT_VALIDATION))
        best->follow.monitor = "loss";
    return (Component){.type = &callback_model_checkpoint.component, .options = best};
}
