#include "train/callbacks/tensorboard.h"

typedef struct TensorBoardOptions {
    const char *log_dir, *update_freq;
    long histogram_freq;
    size_t profile_batch[2];
    bool write_graph, write_images;
    size_t period; /* update_freq in steps; 0 for epochs only */
} TensorBoardOptions;

static const Field fields[] = {
    {FIELD(TensorBoardOptions, log_dir, TEXT), .is_path = true, .fallback = "null",
     .help = "stands for logs.dir: each run gets its directory there"},
    {FIELD(TensorBoardOptions, histogram_freq, INT), .fallback = "0", .range = AT_LEAST(0),
     .help = "the epochs from one histogram of each weight to the next; 0 for none"},
    {FIELD(TensorBoardOptions, write_graph, BOOL), .fallback = "true",
     .help = "log the model's graph"},
    {FIELD(TensorBoardOptions, write_images, BOOL), .fallback = "false",
     .help = "log pictures of the kernels with the histograms"},
    {FIELD(TensorBoardOptions, update_freq, TEXT), .fallback = "epoch",
     .help = "batch, or a number of steps, to log the losses and metrics within epochs too"},
    {FIELD(TensorBoardOptions, profile_batch, PAIR), .fallback = "0", .range = AT_LEAST(0),
     .help = "the step to profile, from 1, or the first and the last; 0 for none"},
    {0},
};

static bool check_options(void *record, const Tree *written, Error *error)
{
    TensorBoardOptions *options = record;
    if (text_equal(options->update_freq, "epoch"))
        options->period = 0;
    else if (text_equal(options->update_freq, "batch"))
        options->period = 1;
    else if (!callback_parse_steps(options->update_freq, &options->period))
        return fail_at(error, tree_place(written, "update_freq"),
                       "update_freq must be 'epoch', 'batch' or a number of steps, not '%s'",
                       options->update_freq);
    size_t first = options->profile_batch[0], last = options->profile_batch[1];
    if (first > last)
        return fail_at(error, tree_place(written, "profile_batch"),
                       "profile_batch must give the first step before the last");
    if (last && !options->write_graph)
        return fail_at(error, tree_place(written, "profile_batch"),
                       "a profile is shown on the graph, so profile_batch needs write_graph");
    return true;
}

static bool check(const Component *callback, const Spec *spec, const Objective *objective,
                  Error *error)
{
    (void)objective;
    for (const Component *earlier = spec->callbacks.items; earlier < callback; earlier++)
        if (earlier->type == callback->type)
            return fail_at(error, callback->written->place,
                           "there can be one TensorBoard callback; logs.collections can do more");
    return true;
}

const CallbackType callback_tensorboard = {
    .component = {.name = "TensorBoard",
                  .help = "Shorthand for logs.dir and some logs.collections.",
                  .options = {.size = sizeof(TensorBoardOptions),
                              .fields = fields,
                              .check = check_options}},
    .check = check,
};

const Component *tensorboard_find(const Spec *spec)
{
    for (size_t i = 0; i < spec->callbacks.count; i++)
        if (LIST_AT(spec->callbacks, Component, i).type == &callback_tensorboard.component)
            return &LIST_AT(spec->callbacks, Component, i);
    return NULL;
}

const char *tensorboard_log_dir(const Spec *spec)
{
    const Component *callback = tensorboard_find(spec);
    return callback ? ((const TensorBoardOptions *)callback->options)->log_dir : NULL;
}

bool tensorboard_writes_graph(const Spec *spec)
{
    const Component *callback = tensorboard_find(spec);
    return !callback || ((const TensorBoardOptions *)callback->options)->write_graph;
}

/* A `log` list as if the spec had written it at `place`. */
static List log_list(MemoryPool *pool, const char *const *names, size_t count, Place place)
{
    Place *places = pool_alloc(pool, count, sizeof *places);
    for (size_t i = 0; i < count; i++)
        places[i] = place;
    return (List){.items = names, .count = count, .places = places};
}

static CollectionSpec weights_collection(MemoryPool *pool, const TensorBoardOptions *options,
                                         Place place)
{
    static const char *const names[] = {"weights", "kernels"};
    return (CollectionSpec){
        .log = log_list(pool, names, options->write_images ? 2 : 1, place),
        .period = (size_t)options->histogram_freq,
    };
}

static CollectionSpec results_collection(MemoryPool *pool, const TensorBoardOptions *options,
                                         const Objective *objective, Place place)
{
    size_t count = objective_results(objective);
    const char **names = pool_alloc(pool, count, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = objective_result_name(objective, i);
    return (CollectionSpec){
        .log = log_list(pool, names, count, place),
        .in_batches = true,
        .period = options->period,
    };
}

static CollectionSpec profile_collection(MemoryPool *pool, const TensorBoardOptions *options,
                                         Place place)
{
    static const char *const names[] = {"profile"};
    return (CollectionSpec){
        .log = log_list(pool, names, COUNT_OF(names), place),
        .in_batches = true,
        .period = 1,
        .first = options->profile_batch[0],
        .last = options->profile_batch[1],
    };
}

List tensorboard_add_collections(MemoryPool *pool, const Spec *spec, const Objective *objective)
{
    const Component *callback = tensorboard_find(spec);
    List given = spec->logs.collections;
    if (!callback)
        return given;
    const TensorBoardOptions *options = callback->options;
    Place place = callback->written->place;

    CollectionSpec *all = NULL;
    size_t count = 0;
    for (size_t i = 0; i < given.count; i++)
        POOL_PUSH(pool, all, count, LIST_AT(given, CollectionSpec, i));
    if (options->histogram_freq)
        POOL_PUSH(pool, all, count, weights_collection(pool, options, place));
    if (options->period)
        POOL_PUSH(pool, all, count, results_collection(pool, options, objective, place));
    if (options->profile_batch[1])
        POOL_PUSH(pool, all, count, profile_collection(pool, options, place));

    const char **keys = pool_alloc(pool, count, sizeof *keys);
    for (size_t i = 0; i < count; i++)
        keys[i] = i < given.count ? given.keys[i] : LOGS_BATCH_FOLDER;
    return (List){.items = all, .count = count, .keys = keys};
}
