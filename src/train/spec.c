#include "train/spec.h"

#include <assert.h>
#include <stdlib.h>

#include "layers/registry.h"
#include "train/callbacks/callback.h"
#include "train/optimizers/optimizer.h"

static const Field fit_fields[] = {
    {FIELD(FitSpec, epochs, INT), .fallback = "1", .range = BETWEEN(1, 1e9),
     .help = "how many passes to make over the training data"},
    {FIELD(FitSpec, batch_size, INT), .fallback = "32", .null_is_default = true,
     .range = BETWEEN(1, INT32_MAX), .help = "the samples of one step"},
    {FIELD(FitSpec, shuffle, BOOL), .fallback = "true",
     .help = "take the samples in a new order each epoch"},
    {FIELD(FitSpec, class_weight, MAP), .fallback = "null",
     .item = &(const Field){.kind = FIELD_NUMBER, .range = AT_LEAST(0)},
     .help = "a factor on the training loss by class number, such as {0: 1, 1: 20}"},
    {0},
};

static const Misnomer fit_misnomers[] = {
    {"x", "that is data.train.x"},
    {"y", "that is data.train.y"},
    {"validation_data", "that is data.validation"},
    {"validation_split", "that is data.validation_split"},
    {"callbacks", "they are a section of their own, beside fit"},
    {"verbose", "leave it out; --quiet hides the progress"},
    {0},
};

static const Field one_metric = {.kind = FIELD_COMPONENT, .family = &metric_family};

#define OBJECTIVE_FIELD(member) #member, offsetof(Spec, objective.member), FIELD_EACH

static const Field spec_fields[] = {
    {FIELD(Spec, name, TEXT), .fallback = "null",
     .help = "what runs are called; by default, the file's name"},
    {FIELD(Spec, seed, INT), .fallback = "1", .range = AT_LEAST(0),
     .help = "decides the initial weights, the shuffling and every other random number"},
    {FIELD(Spec, data, RECORD), .fallback = "{}", .record = &data_record,
     .help = "the files to train and evaluate on"},
    {FIELD(Spec, model, RECORD), .record = &model_record,
     .help = "the input's shape and the layers"},
    {OBJECTIVE_FIELD(loss), .item = &(const Field){.kind = FIELD_COMPONENT, .family = &loss_family},
     .help = "what training minimizes, such as sparse_categorical_crossentropy"},
    {OBJECTIVE_FIELD(loss_weights), .fallback = "null",
     .item = &(const Field){.kind = FIELD_NUMBER, .range = AT_LEAST(0)},
     .help = "a factor on each output's loss"},
    {OBJECTIVE_FIELD(metrics), .fallback = "null",
     .item = &(const Field){.kind = FIELD_LIST, .fallback = "null", .item = &one_metric},
     .help = "what else to measure"},
    {FIELD(Spec, optimizer, COMPONENT), .fallback = "RMSprop", .family = &optimizer_family,
     .help = "how gradients become updates"},
    {FIELD(Spec, fit, RECORD), .fallback = "{}",
     .record = &(const Record){sizeof(FitSpec), .fields = fit_fields, .misnomers = fit_misnomers},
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

const Record spec_record = {sizeof(Spec), .fields = spec_fields};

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
    return set_text(pool, tree, path, value < 0 ? NULL : short_printf("%ld", value).text, option,
                    error);
}

static const Tree *apply_overrides(MemoryPool *pool, const Tree *tree, Overrides overrides,
                                   Error *error)
{
    const char *variable = getenv("CNET_DATA_DIR"), *data_dir = overrides.data_dir;
    const Tree *own_dir = tree_get(tree_get(tree, "data"), "dir");
    for (size_t i = 0; tree && i < overrides.assignment_count; i++)
        tree = tree_assign(pool, tree, overrides.assignments[i], error);
    const Tree *dir = tree_get(tree_get(tree, "data"), "dir");
    if (!data_dir && variable && *variable && (!dir || dir == own_dir))
        data_dir = variable;
    tree = set_count(pool, tree, "fit.epochs", overrides.epochs, "--epochs", error);
    tree = set_count(pool, tree, "seed", overrides.seed, "--seed", error);
    tree = set_text(pool, tree, "data.dir", data_dir ? path_absolute(pool, data_dir) : NULL,
                    "--data-dir", error);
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

static const char *stem_of(MemoryPool *pool, const char *path)
{
    const char *name = path_name(path), *dot = strrchr(name, '.');
    return dot && dot != name ? pool_printf(pool, "%.*s", (int)(dot - name), name) : name;
}

bool spec_read(MemoryPool *pool, const Tree *tree, const char *path, Overrides overrides,
               Spec *spec, Error *error)
{
    *spec = (Spec){0};
    if (tree->kind != TREE_MAP)
        return fail_at(error, tree->place, "%s; a spec is a YAML map of data, model, loss and more",
                       tree->kind == TREE_NULL ? "the file is empty" : "this is not a spec");
    spec->written = apply_overrides(pool, tree, overrides, error);
    if (spec->written)
        spec->resolved = record_read(pool, &spec_record, "the spec", spec->written, spec, error);
    if (!spec->resolved)
        return false;
    spec->resolved = tree_with(pool, spec->resolved, "sweep", NULL);
    spec->objective.class_weight = spec->fit.class_weight;
    if (!spec->name)
        spec->name = stem_of(pool, path);
    const char *dir = spec->data.dir ? spec->data.dir : ".";
    spec->data.dir = path_absolute(pool, path_join(pool, path_folder(pool, path), dir));
    spec_record_choice(pool, spec, "name", spec->name);
    spec_record_choice(pool, spec, "data.dir", spec->data.dir);
    return true;
}

bool spec_load(MemoryPool *pool, const char *path, Overrides overrides, Spec *spec, Error *error)
{
    const Tree *tree = tree_load(pool, path, error);
    return tree && spec_read(pool, tree, path, overrides, spec, error);
}

char *spec_text(MemoryPool *pool, const Spec *spec)
{
    Text text = {0};
    tree_write(&text, spec->resolved);
    return text_finish(&text, pool);
}
