#include "train/observe/logs_spec.h"

#include <ctype.h>
#include <stdlib.h>

#include "report/html/report.h"
#include "runs/run.h"
#include "runtime/checkpoint.h"

enum { MAX_COLLECTIONS = 64, MAX_NAME = 100 };

static const Field one_name = {.kind = FIELD_TEXT};

static const Field collection_fields[] = {
    {FIELD(CollectionSpec, every, TEXT), .fallback = "epoch",
     .help = "batch, epoch, 'N batches' or 'N epochs'"},
    {FIELD(CollectionSpec, log, LIST), .item = &one_name,
     .help = "any of loss, a metric, learning_rate, gradient_norm, clipped, dead_relus, queue, "
             "weights, gradients, activations, inputs, kernels, confusion_matrix, "
             "worst_mistakes, pr_curves and profile"},
    {FIELD(CollectionSpec, layers, LIST), .fallback = "null", .item = &one_name,
     .help = "names or patterns such as dense*; by default, every layer"},
    {0},
};

static bool read_cadence(CollectionSpec *collection)
{
    const char *unit = collection->every;
    collection->period = 1;
    if (isdigit((unsigned char)*unit)) {
        char *end;
        collection->period = strtoul(unit, &end, 10);
        unit = end + strspn(end, " ");
    }
    collection->in_batches = text_equal(unit, "batch") || text_equal(unit, "batches");
    bool in_epochs = text_equal(unit, "epoch") || text_equal(unit, "epochs");
    return collection->period > 0 && (collection->in_batches || in_epochs);
}

static bool check_collection(void *record, const Tree *written, Error *error)
{
    CollectionSpec *collection = record;
    if (!read_cadence(collection))
        return fail_at(error, tree_place(written, "every"),
                       "'every' must be batch, epoch, or like '100 batches' or '5 epochs', "
                       "not '%s'",
                       collection->every);
    const Tree *layers = tree_get(written, "layers");
    if (layers && layers->kind == TREE_LIST && !layers->count)
        return fail_at(error, layers->place, "'layers' is empty; leave it out for every layer");
    if (!collection->log.count)
        return fail_at(error, tree_place(written, "log"), "'log' is empty; name something to log");
    return true;
}

static const Record collection_record = {
    .size = sizeof(CollectionSpec),
    .fields = collection_fields,
    .check = check_collection,
};

static const Field logs_fields[] = {
    {FIELD(LogsSpec, dir, TEXT), .is_path = true, .fallback = RUN_DEFAULT_LOG_DIR,
     .help = "where each run gets its directory"},
    {FIELD(LogsSpec, save_every, INT), .fallback = "1", .range = AT_LEAST(1),
     .help = "the epochs from one save of " CHECKPOINT_LAST " and " RUN_HISTORY " to the next"},
    {FIELD(LogsSpec, collections, MAP), .fallback = "{}",
     .item = &(const Field){.kind = FIELD_RECORD, .record = &collection_record},
     .help = "named groups of summaries for TensorBoard, each with its own cadence"},
    {0},
};

bool logs_name_is_folder(const char *name)
{
    return text_equal(name, "train") || text_equal(name, "validation") ||
           text_equal(name, LOGS_BATCH_FOLDER);
}

bool logs_name_is_taken(const char *name)
{
    static const char *const files[] = {RUN_RECORD,  RUN_SPEC,    CHECKPOINT_LAST,
                                        REPORT_FILE, RUN_HISTORY, ".lock"};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (text_equal(name, files[i]))
            return true;
    return logs_name_is_folder(name);
}

static bool can_name_folder(const char *name)
{
    for (const char *c = name; *c; c++)
        if (iscntrl((unsigned char)*c) || *c == '/')
            return false;
    return *name && *name != '.' && strlen(name) <= MAX_NAME && !logs_name_is_taken(name) &&
           !text_ends_with(name, ".safetensors") && !strstr(name, "tfevents");
}

static bool check_logs(void *record, const Tree *written, Error *error)
{
    const List *collections = &((const LogsSpec *)record)->collections;
    if (collections->count > MAX_COLLECTIONS)
        return fail_at(error, tree_place(written, "collections"),
                       "there are %zu collections, and the limit is %d", collections->count,
                       MAX_COLLECTIONS);
    for (size_t i = 0; i < collections->count; i++)
        if (LIST_AT(*collections, CollectionSpec, i).in_batches &&
            !can_name_folder(collections->keys[i]))
            return fail_at(error, collections->places[i],
                           "a collection counted in batches gets a folder of its own in the run, "
                           "which cannot be called '%s'; use a plain name such as per_batch",
                           collections->keys[i]);
    return true;
}

const Record logs_record = {.size = sizeof(LogsSpec), .fields = logs_fields, .check = check_logs};
