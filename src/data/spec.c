/* What the `data` section of a spec may hold. */
#include "base/os/inputs.h"
#include "data/data.h"
#include "data/sources/inventory.h"
#include "features/source_spec.h"

static const Field split_fields[] = {
    {FIELD(SplitSpec, x, EACH), .item = &source_field,
     .help = "the inputs: a source, or one for each input's name"},
    {FIELD(SplitSpec, y, EACH), .item = &source_field, .fallback = "null",
     .help = "the targets: a source, or one for each output's name; by default those in x"},
    {0},
};

static const Record split_record = {
    .size = sizeof(SplitSpec), .fields = split_fields, .shorthand = "x"};

static bool check_pipeline(void *record, const Tree *written, Error *error)
{
    PipelineSpec *spec = record;
    const Tree *stream = tree_get(written, "stream");
    spec->stream_is_set = stream && stream->kind != TREE_NULL;
    const char *const switches[] = {"", "true", "True", "false", "False", "on", "off", "yes", "no"};
    for (size_t i = 0; spec->cache && i < COUNT_OF(switches); i++)
        if (text_equal(spec->cache, switches[i]))
            return fail_at(error, tree_place(written, "cache"),
                           "cache must be memory, a path, or null");
    return true;
}

static const Field pipeline_fields[] = {
    {FIELD(PipelineSpec, stream, BOOL), .fallback = "null",
     .help = "read the files again each epoch; by default only if the data does not fit in memory"},
    {FIELD(PipelineSpec, threads, INT), .range = BETWEEN(1, 256), .fallback = "null",
     .help = "how many threads decode samples; by default as many as train"},
    {FIELD(PipelineSpec, shuffle_buffer, INT), .range = AT_LEAST(1), .fallback = "null",
     .help = "how many samples the next one is drawn from"},
    {FIELD(PipelineSpec, capacity, INT), .range = AT_LEAST(1), .fallback = "null",
     .help = "the most decoded samples that wait in the queue"},
    {FIELD(PipelineSpec, prefetch, INT), .range = AT_LEAST(1), .fallback = "null",
     .help = "the most batches that are decoded ahead"},
    {FIELD(PipelineSpec, cache, TEXT), .is_path = true, .fallback = "null",
     .help = "where decoded samples are kept: memory, or a file"},
    {FIELD(PipelineSpec, skip_corrupt, BOOL), .fallback = "false",
     .help = "leave out samples that cannot be read, and count them"},
    {0},
};

static const Record pipeline_record = {
    .size = sizeof(PipelineSpec), .fields = pipeline_fields, .check = check_pipeline};

static bool check_data(void *record, const Tree *written, Error *error)
{
    const DataSpec *spec = record;
    if (spec->validation_split > 0 && spec->validation.x.count)
        return fail_at(error, tree_place(written, "validation_split"),
                       "there is both a validation_split and a validation set; keep one");
    if (spec->stratify && spec->validation_split == 0)
        return fail_at(error, tree_place(written, "stratify"), "stratify needs a validation_split");
    return true;
}

static const Field data_fields[] = {
    {FIELD(DataSpec, dir, TEXT), .is_path = true, .fallback = ".",
     .help = "the folder that data paths start from, relative to the spec"},
    {FIELD(DataSpec, train, RECORD), .record = &split_record, .fallback = "null",
     .help = "the samples to train on"},
    {FIELD(DataSpec, validation, RECORD), .record = &split_record, .fallback = "null",
     .help = "the samples that are scored after each epoch"},
    {FIELD(DataSpec, test, RECORD), .record = &split_record, .fallback = "null",
     .help = "the samples that cnet eval scores"},
    {FIELD(DataSpec, validation_split, NUMBER), .range = FROM_UP_TO(0, 1), .fallback = "0",
     .help = "the share of train, taken from its end, that is used for validation instead"},
    {FIELD(DataSpec, stratify, BOOL), .fallback = "false",
     .help = "draw the validation_split from every class, by the seed"},
    {FIELD(DataSpec, pipeline, RECORD), .record = &pipeline_record, .fallback = "{}",
     .help = "how samples are read, shuffled and queued"},
    {0},
};

const Record data_record = {.size = sizeof(DataSpec), .fields = data_fields, .check = check_data};

bool data_has(const DataSpec *spec, SplitName split)
{
    if (split == SPLIT_VALIDATION)
        return spec->validation.x.count || (spec->train.x.count && spec->validation_split > 0);
    return (split == SPLIT_TRAIN ? spec->train : spec->test).x.count;
}

void data_add_inputs(const DataSpec *spec)
{
    inputs_add(spec->dir);
    inventory_add_split(&spec->train, spec->dir);
    inventory_add_split(&spec->validation, spec->dir);
    inventory_add_split(&spec->test, spec->dir);
}
