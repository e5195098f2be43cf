#include "train/callbacks/tensorboard.h"

#include "train/callbacks/callback.h"

typedef struct Options {
    const char *log_dir, *update_freq;
    long histogram_freq;
    size_t profile_batch[2];
    bool write_graph, write_images;
    size_t period; /* update_freq in steps; 0 for epochs only */
} Options;

static const Field fields[] = {
    {FIELD(Options, log_dir, TEXT), .fallback = "null",
     .help = "stands for logs.dir: each run gets its directory there"},
    {FIELD(Options, histogram_freq, INT), .fallback = "0", .range = AT_LEAST(0),
     .help = "the epochs from one histogram of each weight to the next; 0 for none"},
    {FIELD(Options, write_graph, BOOL), .fallback = "true", .help = "log the model's graph"},
    {FIELD(Options, write_images, BOOL), .fallback = "false",
     .help = "log pictures of the kernels with the histograms"},
    {FIELD(Options, update_freq, TEXT), .fallback = "epoch",
     .help = "batch, or a number of steps, to log the losses and metrics within epochs too"},
    {FIELD(Options, profile_batch, PAIR), .fallback = "0", .range = AT_LEAST(0),
     .help = "the step to profile, from 1, or the first and the last; 0 for none"},
    {0},
};

static bool check_options(void *record, const Tree *written, Error *error)
{
    Options *options = record;
    double steps = text_equal(options->update_freq, "batch");
    if (steps == 0 && !text_equal(options->update_freq, "epoch") &&
        !(number_parse(options->update_freq, &steps) && steps >= 1 && steps < 1e15 &&
          steps == floor(steps)))
        return fail_at(error, tree_place(written, "update_freq"),
                       "update_freq must be 'epoch', 'batch' or a number of steps, not '%s'",
                       options->update_freq);
    options->period = (size_t)steps;
    if (options->profile_batch[0] > options->profile_batch[1])
        return fail_at(error, tree_place(written, "profile_batch"),
                       "profile_batch must give the first step before the last");
    return !options->profile_batch[1] || options->write_graph ||
           fail_at(error, tree_place(written, "profile_batch"),
                   "a profile is shown on the graph, so profile_batch needs write_graph");
}

static bool check(const Component *callback, const Network *network, Error *error)
{
    for (const Component *earlier = network->spec.callbacks.items; earlier < callback; earlier++)
        if (earlier->type == callback->type)
            return fail_at(error, callback->written->place,
                           "there can be one TensorBoard callback; logs.collections can do more");
    return true;
}

const CallbackType callback_tensorboard = {
    .component = {"TensorBoard",
                  NULL,
                  "Shorthand for logs.dir and some logs.collections.",
                  {sizeof(Options), fields, .check = check_options}},
    .check = check,
};

/* Null if the spec has none. */
static const Component *find(const Spec *spec)
{
    for (size_t i = 0; i < spec->callbacks.count; i++)
        if (LIST_AT(spec->callbacks, Component, i).type == &callback_tensorboard.component)
            return &LIST_AT(spec->callbacks, Component, i);
    return NULL;
}

bool tensorboard_settle_dir(MemoryPool *pool, Spec *spec, Error *error)
{
    const Component *callback = find(spec);
    const char *wanted = callback ? ((const Options *)callback->options)->log_dir : NULL;
    if (!wanted)
        return true;
    const Tree *given = tree_get(tree_get(spec->written, "logs"), "dir");
    if (!given)
        spec->logs.dir = wanted;
    else if (!text_starts_with(given->place.file, "--") && !text_equal(spec->logs.dir, wanted))
        return fail_at(error, tree_place(callback->written, "log_dir"),
                       "log_dir is '%s', but logs.dir is '%s'; keep one of them", wanted,
                       spec->logs.dir);
    ptrdiff_t index = callback - (const Component *)spec->callbacks.items;
    spec_record_choice(pool, spec, "logs.dir", spec->logs.dir);
    spec_record_choice(pool, spec, short_printf("callbacks.%td.log_dir", index).text,
                       spec->logs.dir);
    return true;
}

bool tensorboard_writes_graph(const Spec *spec)
{
    const Component *callback = find(spec);
    return !callback || ((const Options *)callback->options)->write_graph;
}

typedef struct Expansion {
    MemoryPool *pool;
    Place place;
    CollectionSpec *items;
    const char **keys;
} Expansion;

static void add(Expansion *expansion, List *all, CollectionSpec collection,
                const char *const *names, size_t count)
{
    Place *places = pool_alloc(expansion->pool, count, sizeof *places);
    for (size_t i = 0; i < count; i++)
        places[i] = expansion->place;
    collection.log = (List){names, count, .places = places};
    expansion->items[all->count] = collection;
    expansion->keys[all->count++] = LOGS_BATCH_FOLDER;
}

List tensorboard_add_collections(Network *network)
{
    enum { MOST_ADDED = 3 };
    static const char *const weights[] = {"weights", "kernels"}, *const profile[] = {"profile"};
    const Component *callback = find(&network->spec);
    List given = network->spec.logs.collections;
    if (!callback)
        return given;
    const Options *options = callback->options;
    MemoryPool *pool = &network->pool;
    Expansion more = {pool, callback->written->place,
                      pool_alloc(pool, given.count + MOST_ADDED, sizeof *more.items),
                      pool_alloc(pool, given.count + MOST_ADDED, sizeof *more.keys)};
    List all = {more.items, given.count, .keys = more.keys};
    for (size_t i = 0; i < given.count; i++) {
        more.items[i] = LIST_AT(given, CollectionSpec, i);
        more.keys[i] = given.keys[i];
    }
    if (options->histogram_freq)
        add(&more, &all, (CollectionSpec){.period = (size_t)options->histogram_freq}, weights,
            options->write_images ? 2 : 1);
    if (options->period) {
        size_t count = objective_results(&network->objective);
        const char **results = pool_alloc(pool, count, sizeof *results);
        for (size_t i = 0; i < count; i++)
            results[i] = objective_result_name(&network->objective, i);
        add(&more, &all, (CollectionSpec){.in_batches = true, options->period}, results, count);
    }
    const size_t *steps = options->profile_batch;
    if (steps[1])
        add(&more, &all, (CollectionSpec){.in_batches = true, 1, steps[0], steps[1]}, profile, 1);
    return all;
}
