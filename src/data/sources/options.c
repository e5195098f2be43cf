#include "data/sources/options.h"

#include <strings.h>

#include "formats/bytes.h"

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

bool source_spec_has(const SourceSpec *spec, const char *option)
{
    const Tree *value = tree_get(spec->written, option);
    if (!value || value->kind == TREE_NULL)
        return false;
    return value->kind != TREE_LIST || value->count;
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

static bool check_source(void *record, const Tree *written, Error *error)
{
    SourceSpec *spec = record;
    spec->written = written;
    if (spec->label_offset == FIELD_NO_INT)
        spec->label_offset = 0;
    if (!*spec->path)
        return fail_at(error, tree_place(written, "path"), "the path is empty");
    spec->delimiter = spell_delimiter(spec->delimiter);
    if (spec->delimiter && !is_one_of(spec->delimiter, ",;\t| :"))
        return fail_at(error, tree_place(written, "delimiter"),
                       "delimiter must be \",\", \";\", \"\\t\", \"|\", \":\" or \" \", or a word: "
                       "comma, semicolon, tab, bar, colon or space");
    if (spec->decimal && !is_one_of(spec->decimal, ".,"))
        return fail_at(error, tree_place(written, "decimal"), "decimal must be \".\" or \",\"");
    return true;
}

static const char *const color_modes[] = {"auto", "grayscale", "rgb", "rgba", NULL};
static const char *const exif_orientations[] = {"warn", "apply", "ignore", NULL};

static const Field text_item = {.kind = FIELD_TEXT};

static const Field source_fields[] = {
    {FIELD(SourceSpec, path, TEXT), .is_path = true,
     .help = "a file, a folder of images, or a pattern of shards"},
    {FIELD(SourceSpec, columns, LIST), .item = &text_item, .fallback = "null",
     .help = "which columns to read: names, indices from 0, or ranges such as 1..784"},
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

static const Record source_record = {
    .size = sizeof(SourceSpec),
    .fields = source_fields,
    .shorthand = "path",
    .check = check_source,
    .is_terse = true,
};

const Field source_field = {.kind = FIELD_RECORD, .record = &source_record};

/* The length of NAME in NAME=PATH, or 0. A file that exists is a path, whatever its name. */
static size_t name_length(const char *argument)
{
    size_t length = strcspn(argument, "={");
    if (argument[length] != '=' || path_exists(argument))
        return 0;
    bool is_pattern = memchr(argument, '/', length) && strpbrk(argument, "*?[");
    return is_pattern ? 0 : length;
}

/* A path, or a map of options in YAML. */
static bool read_argument(MemoryPool *pool, const char *option, const char *value, SourceSpec *spec,
                          Error *error)
{
    bool is_map = *value == '{' && !path_exists(value);
    const Tree *tree = is_map ? tree_parse(pool, bytes_of_text(value), option, error)
                              : tree_text(pool, value, (Place){.file = option});
    if (!tree)
        return false;
    return record_read(pool, &source_record, option, tree, spec, error) != NULL;
}

bool source_specs_from_arguments(MemoryPool *pool, const char *option, const char *const *arguments,
                                 size_t count, List *sources, Error *error)
{
    Place place = {.file = option};
    SourceSpec *items = pool_alloc(pool, count, sizeof *items);
    const char **keys = pool_alloc(pool, count, sizeof *keys);
    Place *places = pool_alloc(pool, count, sizeof *places);
    *sources = (List){.items = items, .places = places};
    for (size_t i = 0; i < count; i++) {
        size_t length = name_length(arguments[i]);
        const char *value = arguments[i] + (length ? length + 1 : 0);
        keys[i] = pool_printf(pool, "%.*s", (int)length, arguments[i]);
        if (count > 1 && (!length || list_find(sources, keys[i]) >= 0))
            return fail_at(error, place, "give it once, or once for each name as NAME=FILE");
        if (!read_argument(pool, option, value, &items[i], error))
            return false;
        places[i] = place;
        sources->keys = length ? keys : NULL;
        sources->count++;
    }
    return true;
}
