/* What the `data` section of a spec may hold. */
#include "data/sources/source.h"

const char *const source_dtype_names[] = {"auto",    "uint8",   "int8",   "uint16", "int16",
                                          "uint32",  "int32",   "uint64", "int64",  "float16",
                                          "float32", "float64", NULL};

Element source_dtype(const SourceSpec *spec)
{
    static const Element elements[] = {
        {0},
        {ELEMENT_UNSIGNED, 1, false},
        {ELEMENT_SIGNED, 1, false},
        {ELEMENT_UNSIGNED, 2, MACHINE_IS_BIG_ENDIAN},
        {ELEMENT_SIGNED, 2, MACHINE_IS_BIG_ENDIAN},
        {ELEMENT_UNSIGNED, 4, MACHINE_IS_BIG_ENDIAN},
        {ELEMENT_SIGNED, 4, MACHINE_IS_BIG_ENDIAN},
        {ELEMENT_UNSIGNED, 8, MACHINE_IS_BIG_ENDIAN},
        {ELEMENT_SIGNED, 8, MACHINE_IS_BIG_ENDIAN},
        {ELEMENT_FLOAT, 2, MACHINE_IS_BIG_ENDIAN},
        {ELEMENT_FLOAT, 4, MACHINE_IS_BIG_ENDIAN},
        {ELEMENT_FLOAT, 8, MACHINE_IS_BIG_ENDIAN},
    };
    _Static_assert(COUNT_OF(elements) + 1 == COUNT_OF(source_dtype_names), "an element a name");
    return elements[spec->dtype > 0 && (size_t)spec->dtype < COUNT_OF(elements) ? spec->dtype : 0];
}

static bool is_set(const Tree *map, const char *key)
{
    const Tree *value = tree_get(map, key);
    return value && value->kind != TREE_NULL && (value->kind != TREE_LIST || value->count);
}

bool source_sets(const SourceSpec *spec, const char *option)
{
    return is_set(spec->written, option);
}

static bool is_one_of(const char *text, const char *characters)
{
    return strlen(text) == 1 && strchr(characters, *text);
}

static bool check_source(void *record, const Tree *written, Error *error)
{
    SourceSpec *spec = record;
    spec->written = written;
    if (spec->label_offset == FIELD_NO_INT)
        spec->label_offset = 0;
    if (!*spec->path)
        return fail_at(error, tree_place(written, "path"), "the path is empty");
    if (spec->delimiter && !is_one_of(spec->delimiter, ",;\t| :"))
        return fail_at(error, tree_place(written, "delimiter"),
                       "delimiter must be \",\", \";\", \"\\t\", \"|\", \":\" or \" \"");
    if (spec->decimal && !is_one_of(spec->decimal, ".,"))
        return fail_at(error, tree_place(written, "decimal"), "decimal must be \".\" or \",\"");
    return true;
}

static const Field text_item = {.kind = FIELD_TEXT};

static const Field source_fields[] = {
    {FIELD(SourceSpec, path, TEXT), .help = "a file, a folder of images, or a pattern of shards"},
    {FIELD(SourceSpec, columns, LIST), .item = &text_item, .fallback = "null",
     .help = "which columns to read: names, indices from 0, or ranges such as 1..784"},
    {FIELD(SourceSpec, key, TEXT), .fallback = "null",
     .help = "which array of an npz file, or which feature of a TFRecord"},
    {FIELD(SourceSpec, dtype, CHOICE), .choices = source_dtype_names, .fallback = "auto",
     .help = "the type of a TFRecord's raw bytes; uint16 keeps the 16 bits of a PNG input"},
    {FIELD(SourceSpec, resize, PAIR), .range = BETWEEN(1, 65535), .fallback = "null",
     .help = "the height and width to which images are resized"},
    {FIELD(SourceSpec, transpose, BOOL), .fallback = "null",
     .help = "swap the first two axes of each sample"},
    {FIELD(SourceSpec, label_offset, INT), .range = BETWEEN(-1e6, 1e6), .fallback = "null",
     .help = "the label of the first class, which is subtracted from every label"},
    {FIELD(SourceSpec, scale, NUMBER), .fallback = "null",
     .help = "a factor for every value: for targets, which no Rescaling layer reaches"},
    {FIELD(SourceSpec, offset, NUMBER), .fallback = "null", .help = "added after scale"},
    {FIELD(SourceSpec, header, BOOL), .fallback = "null",
     .help = "whether a table begins with the names of its columns"},
    {FIELD(SourceSpec, delimiter, TEXT), .fallback = "null",
     .help = "what separates the cells of a table"},
    {FIELD(SourceSpec, decimal, TEXT), .fallback = "null", .help = "a table's decimal mark"},
    {0},
};

static const Record source_record = {sizeof(SourceSpec), source_fields, "path", check_source,
                                     .is_terse = true};

static const Field source_item = {.kind = FIELD_RECORD, .record = &source_record};

static const Field split_fields[] = {
    {FIELD(SplitSpec, x, EACH), .item = &source_item,
     .help = "the inputs: a source, or one for each input's name"},
    {FIELD(SplitSpec, y, EACH), .item = &source_item, .fallback = "null",
     .help = "the targets: a source, or one for each output's name; by default those in x"},
    {0},
};

static const Record split_record = {sizeof(SplitSpec), split_fields, .shorthand = "x"};

static bool check_pipeline(void *record, const Tree *written, Error *error)
{
    PipelineSpec *spec = record;
    spec->stream_is_set = is_set(written, "stream");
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
    {FIELD(PipelineSpec, cache, TEXT), .fallback = "null",
     .help = "where decoded samples are kept: memory, or a file"},
    {FIELD(PipelineSpec, skip_corrupt, BOOL), .fallback = "false",
     .help = "leave out samples that cannot be read, and count them"},
    {0},
};

static const Record pipeline_record = {sizeof(PipelineSpec), pipeline_fields,
                                       .check = check_pipeline};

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
    {FIELD(DataSpec, dir, TEXT), .fallback = ".",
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

const Record data_record = {sizeof(DataSpec), data_fields, .check = check_data};

bool data_has(const DataSpec *spec, SplitName split)
{
    if (split == SPLIT_VALIDATION)
        return spec->validation.x.count || (spec->train.x.count && spec->validation_split > 0);
    return (split == SPLIT_TRAIN ? spec->train : spec->test).x.count;
}

/* The length of NAME in NAME=PATH, or 0. A file that exists is a path, whatever its name. */
static size_t name_length(const char *argument)
{
    size_t length = strcspn(argument, "={");
    return argument[length] == '=' && !path_exists(argument) &&
                   !(memchr(argument, '/', length) && strpbrk(argument, "*?["))
               ? length
               : 0;
}

bool sources_from_arguments(MemoryPool *pool, const char *option, const char *const *arguments,
                            size_t count, List *sources, Error *error)
{
    Place place = {.file = option};
    SourceSpec *items = pool_alloc(pool, count, sizeof *items);
    const char **keys = pool_alloc(pool, count, sizeof *keys);
    Place *places = pool_alloc(pool, count, sizeof *places);
    *sources = (List){items, 0, NULL, places};
    for (size_t i = 0; i < count; i++) {
        size_t length = name_length(arguments[i]);
        const char *value = arguments[i] + (length ? length + 1 : 0);
        keys[i] = pool_printf(pool, "%.*s", (int)length, arguments[i]);
        if (count > 1 && (!length || list_find(sources, keys[i]) >= 0))
            return fail_at(error, place, "give it once, or once for each name as NAME=FILE");
        const Tree *tree = *value == '{' && !path_exists(value)
                               ? tree_parse(pool, (Bytes){value, strlen(value)}, option, error)
                               : tree_text(pool, value, place);
        if (!tree || !record_read(pool, &source_record, option, tree, &items[i], error))
            return false;
        places[i] = place;
        sources->keys = length ? keys : NULL;
        sources->count++;
    }
    return true;
}
