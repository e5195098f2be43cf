#include "features/source_spec.h"

#include <assert.h>
#include <stdlib.h>
#include <strings.h>

#include "base/os/path.h"
#include "features/class_set.h"
#include "features/feature.h"

const char *const source_dtype_names[] = {"auto",    "uint8",   "int8",   "uint16", "int16",
                                          "uint32",  "int32",   "uint64", "int64",  "float16",
                                          "float32", "float64", NULL};

Element source_spec_dtype(const SourceSpec *spec)
{
    static const Element elements[] = {
        {0},
        {.kind = ELEMENT_UNSIGNED, .size = 1},
        {.kind = ELEMENT_SIGNED, .size = 1},
        {.kind = ELEMENT_UNSIGNED, .size = 2},
        {.kind = ELEMENT_SIGNED, .size = 2},
        {.kind = ELEMENT_UNSIGNED, .size = 4},
        {.kind = ELEMENT_SIGNED, .size = 4},
        {.kind = ELEMENT_UNSIGNED, .size = 8},
        {.kind = ELEMENT_SIGNED, .size = 8},
        {.kind = ELEMENT_FLOAT, .size = 2},
        {.kind = ELEMENT_FLOAT, .size = 4},
        {.kind = ELEMENT_FLOAT, .size = 8},
    };
    _Static_assert(COUNT_OF(elements) + 1 == COUNT_OF(source_dtype_names), "an element a name");
    Element element = elements[spec->dtype];
    return element_little_endian(element.kind, element.size);
}

/* A run's spec leaves out a first choice, such as `auto`, so that must mean the same as nothing. */
static bool gives_value(const Tree *options, const char *option)
{
    const Tree *value = tree_get(options, option);
    if (!value || value->kind != TREE_SCALAR)
        return value && value->count;
    for (const Field *field = source_field.record->fields; field->name; field++)
        if (field->kind == FIELD_CHOICE && text_equal(field->name, option))
            return !text_equal(value->text, field->choices[0]);
    return true;
}

bool source_spec_has(const SourceSpec *spec, const char *option)
{
    return gives_value(spec->written, option);
}

bool source_spec_inherits(const SourceSpec *spec, const char *option)
{
    return gives_value(spec->in_effect, option) && !gives_value(spec->written, option);
}

const char *source_spec_clash_with_features(const SourceSpec *spec)
{
    static const char *const options[] = {"folder",       "transpose", "classes",
                                          "label_offset", "scale",     "offset"};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (source_spec_has(spec, options[i]))
            return options[i];
    return source_spec_has(spec, "features") && source_spec_has(spec, "columns") ? "columns" : NULL;
}

static bool is_one_of(const char *text, const char *characters)
{
    return strlen(text) == 1 && strchr(characters, *text);
}

/* The character that a word stands for, or else `written` itself. */
static const char *spell_delimiter(const char *written)
{
    static const char *const words[][2] = {{"tab", "\t"},      {"\\t", "\t"}, {"comma", ","},
                                           {"semicolon", ";"}, {"bar", "|"},  {"pipe", "|"},
                                           {"colon", ":"},     {"space", " "}};
    for (size_t i = 0; written && i < COUNT_OF(words); i++)
        if (strcasecmp(written, words[i][0]) == 0)
            return words[i][1];
    return written;
}

/* "A..B", where either may be left out. */
static bool parse_rows(const char *text, RowRange *range)
{
    char *end;
    range->first = strtol(text, &end, 10);
    if (!text_starts_with(end, ".."))
        return false;
    const char *last = end + strlen("..");
    range->last = strtol(*last ? last : "-1", &end, 10);
    return !*end;
}

static bool check_source(void *record, const Tree *written, Error *error)
{
    SourceSpec *spec = record;
    spec->written = written;
    spec->in_effect = written;
    const Tree *missing = tree_get(written, "missing");
    spec->lists_missing = missing && missing->kind != TREE_NULL;
    if (spec->label_offset == FIELD_NO_INT)
        spec->label_offset = 0;
    if (!*spec->path)
        return fail_at(error, tree_place(written, "path"), "the path is empty");
    spec->path = path_of_input(spec->path);
    if (!parse_rows(spec->rows ? spec->rows : "..", &spec->row_range))
        return fail_at(error, tree_place(written, "rows"),
                       "rows must be a range such as 0..999 or 1000.., which counts from 0 and "
                       "includes both ends");
    spec->delimiter = spell_delimiter(spec->delimiter);
    if (spec->delimiter && !is_one_of(spec->delimiter, ",;\t| :"))
        return fail_at(error, tree_place(written, "delimiter"),
                       "delimiter must be \",\", \";\", \"\\t\", \"|\", \":\" or \" \", or a word: "
                       "comma, semicolon, tab, bar, colon or space");
    spec->separator = spell_delimiter(spec->separator);
    if (spec->separator && !*spec->separator)
        return fail_at(error, tree_place(written, "separator"),
                       "the separator is empty; give the text between two labels, such as \";\"");
    if (spec->decimal && !is_one_of(spec->decimal, ".,"))
        return fail_at(error, tree_place(written, "decimal"), "decimal must be \".\" or \",\"");
    return !spec->classes || class_option_check(spec->classes, error);
}

static const char *const color_modes[] = {"auto", "grayscale", "rgb", "rgba", NULL};
static const char *const exif_orientations[] = {"warn", "apply", "ignore", NULL};
static const char *const pairings[] = {"name", "order", NULL};

static const Field text_item = {.kind = FIELD_TEXT};

static const Field source_fields[] = {
    {FIELD(SourceSpec, path, TEXT), .is_path = true,
     .help = "a file, a folder of images, or a pattern of shards"},
    {FIELD(SourceSpec, columns, LIST), .item = &text_item, .fallback = "null",
     .help = "which columns to read: names, indices from 0, or ranges such as 1..784"},
    {FIELD(SourceSpec, features, MAP), .fallback = "null",
     .item = &(const Field){.kind = FIELD_COMPONENT, .family = &feature_family},
     .help = "in place of columns: what each column of a table means, by its name or index"},
    {FIELD(SourceSpec, missing, LIST), .item = &text_item, .fallback = "null",
     .help = "what features take for a gap besides an empty cell; by default NA, NaN, null, ? and "
             "the like"},
    {FIELD(SourceSpec, rows, TEXT), .fallback = "null",
     .help = "which samples to read: a range from 0 such as 0..999, which includes both ends"},
    {FIELD(SourceSpec, window, RECORD), .record = &window_record, .fallback = "null",
     .help = "makes each sample a run of rows, as for a forecast"},
    {FIELD(SourceSpec, folder, TEXT), .is_path = true, .fallback = "null",
     .help = "where the images are that a table's column names, with or without their endings"},
    {FIELD(SourceSpec, paired_by, CHOICE), .choices = pairings, .fallback = "name",
     .help = "how its samples meet those of another source, if both name them"},
    {FIELD(SourceSpec, key, TEXT), .fallback = "null",
     .help = "which array of an npz file, or which feature of a TFRecord"},
    {FIELD(SourceSpec, dtype, CHOICE), .choices = source_dtype_names, .fallback = "auto",
     .help = "the type of a TFRecord's raw bytes; uint16 keeps the 16 bits of a PNG input"},
    {FIELD(SourceSpec, resize, PAIR), .range = BETWEEN(1, 65535), .fallback = "null",
     .help = "the height and width to which images are resized"},
    {FIELD(SourceSpec, color_mode, CHOICE), .choices = color_modes, .fallback = "auto",
     .help = "the channels of images; if it is stated, those that are dropped earn no warning"},
    {FIELD(SourceSpec, exif_orientation, CHOICE), .choices = exif_orientations, .fallback = "warn",
     .help = "whether to turn images as their EXIF tag says; warn leaves them, but says so"},
    {FIELD(SourceSpec, transpose, BOOL), .fallback = "null",
     .help = "swap the first two axes of each sample"},
    {FIELD(SourceSpec, classes, TREE), .fallback = "null",
     .help = "true if numbers are class names, a list of the names, or a map of their spellings"},
    {FIELD(SourceSpec, separator, TEXT), .fallback = "null",
     .help = "what separates several labels in one cell of a table"},
    {FIELD(SourceSpec, label_offset, INT), .range = BETWEEN(-1e6, 1e6), .fallback = "null",
     .help = "the label of the first class, which is subtracted from every label"},
    {FIELD(SourceSpec, scale, NUMBER), .fallback = "null",
     .help = "a factor for every value: for targets, which no Rescaling layer reaches"},
    {FIELD(SourceSpec, offset, NUMBER), .fallback = "null", .help = "added after scale"},
    {FIELD(SourceSpec, standardize, BOOL), .fallback = "null",
     .help =
         "let the model learn targets of mean 0 and deviation 1, and predict in the file's units"},
    {FIELD(SourceSpec, header, BOOL), .fallback = "null",
     .help = "whether a table begins with the names of its columns"},
    {FIELD(SourceSpec, delimiter, TEXT), .fallback = "null",
     .help = "what separates the cells of a table"},
    {FIELD(SourceSpec, decimal, TEXT), .fallback = "null", .help = "a table's decimal mark"},
    {0},
};

const Record source_record = {
    .size = sizeof(SourceSpec),
    .fields = source_fields,
    .shorthand = "path",
    .check = check_source,
    .is_terse = true,
};

const Field source_field = {.kind = FIELD_RECORD, .record = &source_record};

bool source_spec_read(MemoryPool *pool, const char *what, const Tree *tree, SourceSpec *spec,
                      Error *error)
{
    *spec = (SourceSpec){0};
    return record_read(pool, &source_record, what, tree, spec, error) != NULL;
}

/* Reads options that have been read before, and so cannot be wrong. */
static Tree *read_again(MemoryPool *pool, const Tree *options, SourceSpec *spec)
{
    Error error;
    *spec = (SourceSpec){0};
    Tree *resolved = record_read(pool, &source_record, "a source", options, spec, &error);
    assert(resolved);
    return resolved;
}

SourceSpec source_spec_of_path(MemoryPool *pool, const char *path, Place place)
{
    SourceSpec spec;
    read_again(pool, tree_text(pool, path, place), &spec);
    return spec;
}

void source_spec_set(MemoryPool *pool, SourceSpec *spec, const char *option, const Tree *value)
{
    const Tree *written = spec->written;
    read_again(pool, tree_with(pool, spec->in_effect, option, value), spec);
    spec->written = written;
}

const Tree *source_spec_portable(MemoryPool *pool, const SourceSpec *spec)
{
    static const char *const left_out[] = {"path", "rows", "folder", "paired_by", "classes"};
    const Tree *options = read_again(pool, spec->in_effect, &(SourceSpec){0});
    for (size_t i = 0; i < COUNT_OF(left_out); i++)
        options = tree_with(pool, options, left_out[i], NULL);
    return options;
}
