#include "train/spec.h"

#include <assert.h>
#include <stdlib.h>

#include "base/os/home.h"
#include "base/os/pipe.h"
#include "model/blocks/blocks.h"
#include "runs/inspect.h"
#include "train/callbacks/callback_list.h"
#include "train/callbacks/tensorboard.h"
#include "train/optimizers/optimizer.h"

enum { MAX_RESOLVED_BYTES = 64 << 20 };

static const Field fit_fields[] = {
    {FIELD(FitSpec, epochs, INT), .fallback = "1", .range = BETWEEN(1, 1e9),
     .help = "how many passes to make over the training data"},
    NETWORK_BATCH_SIZE_FIELD(FitSpec),
    {FIELD(FitSpec, shuffle, BOOL), .fallback = "true",
     .help = "take the samples in a new order each epoch"},
    {FIELD(FitSpec, class_weight, TREE), .fallback = "null",
     .help = "balanced, or a factor on the training loss by class name or number: {0: 1, 1: 20}"},
    {0},
};

static const Misnomer fit_misnomers[] = {
    {"x", "that is data.train.x"},
    {"y", "that is data.train.y"},
    {"sample_weight", "that is data.train.sample_weight"},
    {"validation_data", "that is data.validation"},
    {"validation_split", "that is data.validation_split"},
    {"callbacks", "they are a section of their own, beside fit"},
    {"verbose", "leave it out; --quiet hides the progress"},
    {0},
};

static const Record fit_record = {
    .size = sizeof(FitSpec),
    .fields = fit_fields,
    .misnomers = fit_misnomers,
};

static const Field initial_weights_fields[] = {
    {FIELD(InitialWeights, path, TEXT), .is_path = true,
     .help = "a checkpoint or a run, relative to the spec"},
    {.name = "skip_mismatch",
     .offset = offsetof(InitialWeights, only_matching),
     .kind = FIELD_BOOL,
     .fallback = "false",
     .help = "leave layers that do not match to their initializers"},
    {0},
};

static const Record initial_weights_record = {
    .size = sizeof(InitialWeights),
    .fields = initial_weights_fields,
    .shorthand = "path",
};

static const Field spec_fields[] = {
    NETWORK_NAME_FIELD(Spec),
    {FIELD(Spec, seed, INT), .fallback = "1", .range = AT_LEAST(0),
     .help = "decides the initial weights, the shuffling and every other random number"},
    {FIELD(Spec, data, RECORD), .fallback = "{}", .record = &data_record,
     .help = "the files to train and evaluate on"},
    NETWORK_MODEL_FIELD(Spec),
    {FIELD(Spec, init_weights, RECORD), .fallback = "null", .record = &initial_weights_record,
     .help = "the weights to start from, unless --init-weights gives others"},
    NETWORK_OBJECTIVE_FIELDS(Spec),
    {FIELD(Spec, optimizer, COMPONENT), .fallback = "RMSprop", .family = &optimizer_family,
     .help = "how gradients become updates"},
    {FIELD(Spec, fit, RECORD), .fallback = "{}", .record = &fit_record,
     .help = "the epochs and batches"},
    {FIELD(Spec, callbacks, LIST), .fallback = "[]",
     .item = &(const Field){.kind = FIELD_COMPONENT, .family = &callback_family},
     .help = "what happens after each epoch, in order"},
    {FIELD(Spec, logs, RECORD), .fallback = "{}", .record = &logs_record,
     .help = "what is logged, and where"},
    {FIELD(Spec, sweep, TREE), .fallback = "null",
     .help = "for cnet sweep: a map from a dotted path to a list or range of values"},
    {0},
};

const Record spec_record = {.size = sizeof(Spec), .fields = spec_fields};

/* Each passes on a null tree, which an earlier one returned on failure. */
static const Tree *set_text(MemoryPool *pool, const Tree *tree, const char *path, const char *value,
                            const char *option, Error *error)
{
    if (!tree || !value)
        return tree;
    return tree_set(pool, tree, path, tree_text(pool, value, (Place){.file = option}), error);
}

static const Tree *set_count(MemoryPool *pool, const Tree *tree, const char *path, long value,
                             const char *option, Error *error)
{
    if (value < 0)
        return tree;
    return set_text(pool, tree, path, short_printf("%ld", value).text, option, error);
}

static const Tree *data_dir_node(const Tree *tree)
{
    return tree_get(tree_get(tree, "data"), "dir");
}

static const Tree *apply_overrides(MemoryPool *pool, const Tree *tree, Overrides overrides,
                                   Error *error)
{
    const Tree *dir_before = data_dir_node(tree);
    for (size_t i = 0; tree && i < overrides.assignment_count; i++)
        tree = tree_assign(pool, tree, overrides.assignments[i], error);
    const Tree *dir_after = data_dir_node(tree);
    bool dir_was_assigned = dir_after && dir_after != dir_before;

    const char *data_dir = overrides.data_dir;
    const char *variable = getenv("CNET_DATA_DIR");
    if (!data_dir && !dir_was_assigned && variable && *variable)
        data_dir = path_expand_home(pool, variable);

    tree = set_count(pool, tree, "fit.epochs", overrides.epochs, "--epochs", error);
    tree = set_count(pool, tree, "seed", overrides.seed, "--seed", error);
    if (data_dir)
        tree = set_text(pool, tree, "data.dir", path_absolute(pool, data_dir), "--data-dir", error);
    return set_text(pool, tree, "logs.dir", overrides.log_dir, "--log-dir", error);
}

void spec_record_choice(MemoryPool *pool, Spec *spec, const char *path, const char *value)
{
    Error error;
    Tree *scalar = tree_scalar(pool, value, spec->resolved->place);
    scalar->is_text = !text_equal(value, "true") && !text_equal(value, "false");
    spec->resolved = tree_set(pool, spec->resolved, path, scalar, &error);
    assert(spec->resolved);
}

void spec_record_count(MemoryPool *pool, Spec *spec, const char *path, size_t count)
{
    Error error;
    Tree *scalar = tree_scalar(pool, pool_printf(pool, "%zu", count), spec->resolved->place);
    spec->resolved = tree_set(pool, spec->resolved, path, scalar, &error);
    assert(spec->resolved);
}

void spec_record_initial_weights(MemoryPool *pool, Spec *spec, InitialWeights initial)
{
    spec->init_weights = initial;
    spec->init_weights.path = path_absolute(pool, initial.path);
    spec_record_choice(pool, spec, "init_weights.path", spec->init_weights.path);
    spec_record_choice(pool, spec, "init_weights.skip_mismatch",
                       initial.only_matching ? "true" : "false");
}

static bool expand_blocks(MemoryPool *pool, const char *path, Spec *spec, Error *error)
{
    const Tree *model = tree_get(spec->written, "model");
    spec->expanded = spec->written;
    if (!model)
        return true;
    model = blocks_import(pool, model, path, error);
    if (!model)
        return false;
    spec->written = tree_with(pool, spec->written, "model", model);
    model = blocks_expand(pool, model, error);
    if (!model)
        return false;
    spec->expanded = tree_with(pool, spec->written, "model", model);
    return true;
}

/* They would only clutter a run's spec. */
static const Tree *without_empty_block_keys(MemoryPool *pool, const Tree *resolved)
{
    static const char *const keys[] = {"blocks", "import", "set", "groups"};
    const Tree *model = tree_get(resolved, "model");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (!tree_get(model, keys[i])->count)
            model = tree_with(pool, model, keys[i], NULL);
    return tree_with(pool, resolved, "model", model);
}

const char *spec_home(const char *path)
{
    return path_is_descriptor(path) ? path_name(path) : path;
}

bool spec_read(MemoryPool *pool, const Tree *tree, const char *path, Overrides overrides,
               Spec *spec, Error *error)
{
    *spec = (Spec){0};
    path = spec_home(path);
    if (tree->kind != TREE_MAP)
        return fail_at(error, tree->place, "%s; a spec is a YAML map of data, model, loss and more",
                       tree->kind == TREE_NULL ? "the file is empty" : "this is not a spec");
    spec->written = apply_overrides(pool, tree, overrides, error);
    if (!spec->written)
        return false;
    if (!expand_blocks(pool, path, spec, error))
        return false;
    spec->resolved = record_read(pool, &spec_record, "the spec", spec->expanded, spec, error);
    if (!spec->resolved)
        return false;
    spec->resolved = tree_with(pool, spec->resolved, "sweep", NULL);
    spec->resolved = without_empty_block_keys(pool, spec->resolved);
    if (!spec->name)
        spec->name = network_default_name(pool, path);
    const char *dir = spec->data.dir ? spec->data.dir : ".";
    spec->data.dir = path_absolute(pool, path_join(pool, path_folder(pool, path), dir));
    const char *weights = spec->init_weights.path;
    if (weights)
        spec->init_weights.path = path_join(pool, path_folder(pool, path), weights);
    else
        spec->resolved = tree_with(pool, spec->resolved, "init_weights", NULL);
    spec_record_choice(pool, spec, "name", spec->name);
    spec_record_choice(pool, spec, "data.dir", spec->data.dir);
    data_add_inputs(&spec->data);
    return true;
}

void spec_mark_stored(Spec *spec)
{
    spec->is_stored = true;
    spec->data.pipeline.cache_is_read_only = true;
}

/* Places in the tree name `path`. */
static const Tree *read_tree(MemoryPool *pool, const char *file, const char *path, size_t limit,
                             Error *error)
{
    Bytes yaml;
    if (!file_read(pool, file, limit, STATUS_USAGE, &yaml, error))
        return NULL;
    return tree_parse(pool, yaml, path, error);
}

static const Tree *load_tree(MemoryPool *pool, const char *path, Error *error)
{
    /* Filling in the defaults can make a spec many times as long as the user may write one. */
    if (path_is_regular(path) && run_has_record(path_folder(pool, path)))
        return read_tree(pool, path, path, MAX_RESOLVED_BYTES, error);
    if (!pipe_bytes(path))
        return tree_load(pool, path, error);
    /* The pipe has been read already, in case it held a checkpoint. */
    const char *copy = pipe_as_file(path, error);
    return copy ? read_tree(pool, copy, path, TREE_MAX_BYTES, error) : NULL;
}

bool spec_check_storable(const Spec *spec, Error *error)
{
    MemoryPool pool = {0};
    const char *text = spec_text(&pool, spec);
    Bytes yaml = {text, strlen(text)};
    bool fits = yaml.size <= MAX_RESOLVED_BYTES;
    if (fits && yaml.size > TREE_MAX_BYTES)
        fits = tree_parse(&pool, yaml, RUN_SPEC, error) != NULL;
    pool_free(&pool);
    if (!fits)
        return fail_at(error, spec->written->place,
                       "with its defaults filled in, this spec is too large to be read back from a "
                       "checkpoint; use fewer layers");
    return true;
}

bool spec_load(MemoryPool *pool, const char *path, Overrides overrides, Spec *spec, Error *error)
{
    const Tree *tree = load_tree(pool, path, error);
    if (!tree)
        return false;
    return spec_read(pool, tree, path, overrides, spec, error);
}

bool spec_from_checkpoint(MemoryPool *pool, const Checkpoint *checkpoint, Overrides overrides,
                          Spec *spec, Error *error)
{
    const Tree *tree = checkpoint_spec_tree(checkpoint, pool, error);
    if (!tree)
        return false;
    if (!spec_read(pool, tree, checkpoint->path, overrides, spec, error)) {
        error->status = STATUS_DATA; /* the fault is the file's, not the user's */
        return false;
    }
    spec_mark_stored(spec);
    return true;
}

bool spec_settle_log_dir(MemoryPool *pool, Spec *spec, Error *error)
{
    const char *wanted = tensorboard_log_dir(spec);
    if (!wanted)
        return true;
    const Component *callback = tensorboard_find(spec);
    const Tree *given = tree_get(tree_get(spec->written, "logs"), "dir");
    bool from_command_line = given && text_starts_with(given->place.file, "--");
    if (!given)
        spec->logs.dir = wanted;
    else if (!from_command_line && !text_equal(spec->logs.dir, wanted))
        return fail_at(error, tree_place(callback->written, "log_dir"),
                       "log_dir is '%s', but logs.dir is '%s'; keep one of them", wanted,
                       spec->logs.dir);
    ptrdiff_t index = callback - (const Component *)spec->callbacks.items;
    spec_record_choice(pool, spec, "logs.dir", spec->logs.dir);
    spec_record_choice(pool, spec, short_printf("callbacks.%td.log_dir", index).text,
                       spec->logs.dir);
    return true;
}

char *spec_text(MemoryPool *pool, const Spec *spec)
{
    Text text = {0};
    tree_write(&text, spec->resolved);
    return text_finish(&text, pool);
}

NetworkSpec spec_network(const Spec *spec)
{
    return (NetworkSpec){
        .name = spec->name,
        .model = spec->model,
        .objective = spec->objective,
        .batch_size = spec->fit.batch_size,
    };
}

DataRequest spec_data_request(const Spec *spec, Network *network, bool labelled, Notices *notices)
{
    return (DataRequest){
        .ports = network->objective.ports,
        .port_count = labelled ? network->objective.port_count : network->model.input_count,
        .seed = (uint64_t)spec->seed,
        .threads = network->engine.threads,
        .budget = &network->budget,
        .decoding = network->decoding,
        .notices = notices,
    };
}
