#include "train/setup/initial_weights.h"

#include "base/text/unicode.h"
#include "features/columns.h"

enum { MAX_LISTED = 8 };

InitialWeights initial_weights_choose(Trainer *trainer, InitialWeights given)
{
    MemoryPool *pool = &trainer->network.pool;
    InitialWeights initial = given.path ? given : trainer->spec.init_weights;
    if (!initial.path)
        return initial;
    if (run_has_record(initial.path) && !run_is_folds(initial.path))
        initial.path = path_join(pool, initial.path, CHECKPOINT_LAST);
    spec_record_initial_weights(pool, &trainer->spec, initial);
    return initial;
}

static bool file_has_layer(const Checkpoint *checkpoint, const Layer *layer)
{
    Error ignored;
    for (size_t i = 0; i < layer->weight_count; i++) {
        const Weight *weight = layer->weights[i];
        if (!checkpoint_find_tensor(checkpoint, weight->name, weight, &ignored))
            return false;
    }
    return true;
}

/* A head that starts afresh owes nothing to the targets that its namesake had. */
static bool file_has_head(const Checkpoint *checkpoint, const Layer *output)
{
    while (!layer_owner(output)->weight_count && output->input_count)
        output = output->inputs[0];
    return file_has_layer(checkpoint, layer_owner(output));
}

static bool load_decoding(Trainer *trainer, const Checkpoint *checkpoint, Error *error)
{
    Network *network = &trainer->network;
    const Model *model = &network->model;
    Decoding *saved = decoding_new(&network->pool);
    if (!checkpoint_load_decoding(checkpoint, saved, error))
        return false;
    trainer->initial_decoding = decoding_new(&network->pool);
    for (size_t i = 0; i < network->objective.port_count; i++) {
        const PortDecoding *entry = decoding_find(saved, &network->objective.ports[i]);
        if (!entry)
            continue;
        if (!entry->is_target || file_has_head(checkpoint, model->outputs[i - model->input_count]))
            decoding_add(trainer->initial_decoding, entry);
    }
    return true;
}

static bool load(Trainer *trainer, const Checkpoint *checkpoint, bool only_matching, Error *error)
{
    if (checkpoint_load_weights(checkpoint, &trainer->network.model, only_matching,
                                trainer->notices, error))
        return load_decoding(trainer, checkpoint, error);
    if (!only_matching)
        error_append(error, "; --skip-mismatch loads only the layers that match");
    return false;
}

static bool open_checkpoint(Checkpoint *checkpoint, const char *path, Error *error)
{
    if (run_is_folds(path))
        return run_refuse_folds(path, "--init-weights", error);
    if (path_is_folder(path))
        return fail(error, STATUS_DATA,
                    "%s: is not a run; --init-weights takes a checkpoint, or one of the runs that "
                    "cnet runs lists",
                    path);
    return checkpoint_open(checkpoint, path, error);
}

bool initial_weights_peek(MemoryPool *pool, const char *path, const Decoding **decoding,
                          Error *error)
{
    if (!path)
        return true;
    if (run_has_record(path))
        path = path_join(pool, path, CHECKPOINT_LAST);
    Decoding *saved = decoding_new(pool);
    *decoding = saved;
    Checkpoint checkpoint = {0};
    bool ok = open_checkpoint(&checkpoint, path, error);
    if (ok)
        ok = checkpoint_load_decoding(&checkpoint, saved, error);
    checkpoint_close(&checkpoint);
    return ok;
}

bool initial_weights_load(Trainer *trainer, InitialWeights initial, Error *error)
{
    Checkpoint checkpoint = {0};
    bool ok = open_checkpoint(&checkpoint, initial.path, error);
    if (ok)
        ok = load(trainer, &checkpoint, initial.only_matching, error);
    checkpoint_close(&checkpoint);
    return ok;
}

/* A list for a message, which leaves out what is too much. */
typedef struct Differences {
    Text text;
    size_t count;
} Differences;

static void add_difference(Differences *differences, ShortText difference)
{
    if (differences->count < MAX_LISTED)
        text_printf(&differences->text, "%s%s", differences->count ? ", " : "", difference.text);
    else if (differences->count == MAX_LISTED)
        text_add(&differences->text, ", ...");
    differences->count++;
}

static bool has_named_columns(const PortDecoding *entry)
{
    return entry->options.header && !entry->traits.images &&
           !columns_are_positions(&entry->options.columns);
}

static void compare_columns(const PortDecoding *before, const PortDecoding *now, Notices *notices)
{
    const List *old = &before->options.columns, *new = &now->options.columns;
    bool is_one_target = now->is_target && new->count == 1;
    if (!has_named_columns(before) || !has_named_columns(now) || old->count != new->count ||
        is_one_target)
        return;
    Differences differences = {0};
    for (size_t i = 0; i < new->count; i++) {
        const char *was = LIST_AT(*old, char *, i), *is = LIST_AT(*new, char *, i);
        if (unicode_compare_caseless(was, is) != 0)
            add_difference(&differences, short_printf("'%.40s' in place of '%.40s'", is, was));
    }
    if (differences.count)
        notice_warn(notices,
                    "the columns of '%s' are not those that the initial weights were trained on: "
                    "%s; if they mean the same, give them those names and that order",
                    now->port, text_get(&differences.text));
    text_free(&differences.text);
}

static void compare_classes(const PortDecoding *before, const PortDecoding *now, Notices *notices)
{
    const ClassSet *old = &before->classes, *new = &now->classes;
    MemoryPool scratch = {0};
    Differences differences = {0};
    for (size_t i = 0; i < size_min(old->count, new->count); i++)
        if (class_set_find(old, &scratch, label_of_name(new->names[i])) != i)
            add_difference(&differences, short_printf("class %zu was '%.40s' and is now '%.40s'", i,
                                                      old->names[i], new->names[i]));
    if (differences.count)
        notice_warn(notices,
                    "the classes of '%s' are not those that the initial weights were trained on: "
                    "%s; if they mean the same, map them with classes: {NEW: OLD}",
                    now->port, text_get(&differences.text));
    text_free(&differences.text);
    pool_free(&scratch);
}

void initial_weights_compare(const Trainer *trainer)
{
    const Network *network = &trainer->network;
    for (size_t i = 0; i < network->objective.port_count; i++) {
        const Port *port = &network->objective.ports[i];
        const PortDecoding *before = decoding_find(trainer->initial_decoding, port);
        const PortDecoding *now = decoding_find(network->decoding, port);
        if (!before || !now)
            continue;
        compare_columns(before, now, trainer->notices);
        compare_classes(before, now, trainer->notices);
    }
}
