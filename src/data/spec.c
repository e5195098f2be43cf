/* What the `data` section of a spec may hold. */
#include "base/os/inputs.h"
#include "data/data.h"
#include "data/sources/inventory.h"
#include "data/split.h"
#include "features/source_spec.h"

static const Field split_fields[] = {
    {FIELD(SplitSpec, x, EACH), .item = &source_field,
     .help = "the inputs: a source, or one for each input's name"},
    {FIELD(SplitSpec, y, EACH), .item = &source_field, .fallback = "null",
     .help = "the targets: a source, or one for each output's name; by default those in x"},
    {FIELD(SplitSpec, sample_weight, RECORD), .record = &source_record, .fallback = "null",
     .help = "a source of one number a sample, by which its loss is multiplied"},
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

static bool check_fold(void *record, const Tree *written, Error *error)
{
    const FoldSpec *fold = record;
    if (fold->index < fold->of)
        return true;
    return fail_at(error, tree_place(written, "index"),
                   "folds are counted from 0, so the last of %ld has the index %ld", fold->of,
                   fold->of - 1);
}

static const Field fold_fields[] = {
    {FIELD(FoldSpec, index, INT), .range = AT_LEAST(0), .help = "which fold validates, from 0"},
    {FIELD(FoldSpec, of, INT), .range = AT_LEAST(2), .help = "how many folds there are"},
    {0},
};

static const Record fold_record = {
    .size = sizeof(FoldSpec), .fields = fold_fields, .check = check_fold};

static bool check_data(void *record, const Tree *written, Error *error)
{
    const DataSpec *spec = record;
    const char *validator = spec->fold.of ? "fold" : "validation_split";
    if (split_is_carved(spec, SPLIT_VALIDATION) && spec->validation.x.count)
        return fail_at(error, tree_place(written, validator),
                       "there is both a %s and a validation set; keep one", validator);
    if (spec->test_split > 0 && spec->test.x.count)
        return fail_at(error, tree_place(written, "test_split"),
                       "there is both a test_split and a test set; keep one");
    if (!spec->fold.of && spec->validation_split + spec->test_split >= 1)
        return fail_at(error, tree_place(written, "test_split"),
                       "validation_split and test_split are both shares of all the rows, and leave "
                       "none to train on; lower them");
    const char *manner = spec->stratify ? "stratify" : "random_split";
    if ((spec->stratify || spec->random_split) && !split_is_carved(spec, SPLIT_TRAIN))
        return fail_at(error, tree_place(written, manner),
                       "%s needs a validation_split or a test_split", manner);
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
     .help = "the share of train that is used for validation instead"},
    {FIELD(DataSpec, test_split, NUMBER), .range = FROM_UP_TO(0, 1), .fallback = "0",
     .help = "the share of train that is kept for cnet eval instead"},
    {FIELD(DataSpec, random_split, BOOL), .fallback = "false",
     .help = "draw those shares at random, rather than taking the last rows"},
    {FIELD(DataSpec, stratify, BOOL), .fallback = "false",
     .help = "draw those shares at random from every class"},
    {FIELD(DataSpec, fold, RECORD), .record = &fold_record, .fallback = "null",
     .help =
         "the part of train that validates in a cross-validation, in place of validation_split"},
    {FIELD(DataSpec, split_seed, INT), .range = AT_LEAST(0), .fallback = "null",
     .help = "decides random splits and folds; by default 0, or for stratify alone the seed"},
    {FIELD(DataSpec, pipeline, RECORD), .record = &pipeline_record, .fallback = "{}",
     .help = "how samples are read, shuffled and queued"},
    {0},
};

const Record data_record = {.size = sizeof(DataSpec), .fields = data_fields, .check = check_data};

bool data_has(const DataSpec *spec, SplitName split)
{
    if (split == SPLIT_TRAIN || split_is_carved(spec, split))
        return spec->train.x.count;
    return (split == SPLIT_TEST ? spec->test : spec->validation).x.count;
}

void data_add_inputs(const DataSpec *spec)
{
    inputs_add(spec->dir);
    inventory_add_split(&spec->train, spec->dir);
    inventory_add_split(&spec->validation, spec->dir);
    inventory_add_split(&spec->test, spec->dir);
}
