/* NumPy's files. An npy is a magic, a Python dict that describes the array, and the array; an npz
 * is a zip of them. */
#include <ctype.h>
#include <stdlib.h>

#include "base/hint.h"
#include "data/sources/array.h"
#include "data/sources/feed.h"
#include "formats/zip.h"

#define NPY_MAGIC "\x93NUMPY"

enum { VERSION_AT = 6, LENGTH_AT = 8, MAX_HEADER = 64 << 10 };

/* The text after `'key':` in the dict, or an empty one. */
static const char *value_of(const char *dict, const char *key)
{
    const char *at = strstr(dict, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

/* A byte order, a kind and a size, as in '<f4'. */
static bool parse_type(const char *type, Element *element, Error *error)
{
    const char *kind = type + (*type && strchr("<>|=", *type));
    size_t size = *kind ? strtoul(kind + 1, NULL, 10) : 0;
    bool is_wide = size == 2 || size == 4 || size == 8;
    *element = (Element){*kind == 'f'   ? ELEMENT_FLOAT
                         : *kind == 'i' ? ELEMENT_SIGNED
                                        : ELEMENT_UNSIGNED,
                         size, *type == (MACHINE_IS_BIG_ENDIAN ? '<' : '>')};
    if (*kind == 'f' ? is_wide || size == sizeof(long double)
                     : *kind && strchr("iub", *kind) && (is_wide || size == 1))
        return true;
    if (*kind == 'U' || *kind == 'S')
        return fail(error, STATUS_DATA,
                    "the array holds text; save class names as a column of a CSV file, or number "
                    "them with numpy.unique(array, return_inverse=True)[1]");
    const char *what = *kind == 'O'   ? "Python objects, which only pickle can read"
                       : *kind == 'c' ? "complex numbers"
                       : *kind == '[' ? "records with fields"
                                      : "values of an unknown type";
    return fail(error, STATUS_DATA,
                "the array holds %s; save real numbers, as in array.astype('float32')", what);
}

static bool parse_shape(const char *shape, Array *array, Error *error)
{
    if (*shape++ != '(')
        return fail(error, STATUS_DATA, "the npy header is corrupt: it has no shape");
    for (char *end; isdigit((unsigned char)*shape); shape = end + strspn(end, "L, ")) {
        if (array->rank == COUNT_OF(array->dims))
            return fail(error, STATUS_DATA, "the array has more than %zu axes", array->rank);
        array->dims[array->rank++] = strtoull(shape, &end, 10);
    }
    if (*shape != ')')
        return fail(error, STATUS_DATA,
                    "the npy header is corrupt: its shape is not whole numbers");
    return array->rank ||
           fail(error, STATUS_DATA, "the array is one number, with no axis of samples");
}

static bool parse_header(Bytes head, Array *array, Error *error)
{
    const char *bytes = head.data;
    if (!bytes_start_with(head, NPY_MAGIC) || head.size < LENGTH_AT + 4)
        return fail(error, STATUS_DATA, "the npy header is missing or truncated");
    if (bytes[VERSION_AT] < 1 || bytes[VERSION_AT] > 3)
        return fail(error, STATUS_DATA, "the npy version is %d; cnet reads 1 to 3",
                    bytes[VERSION_AT]);
    size_t width = bytes[VERSION_AT] == 1 ? 2 : 4, length = little_endian(bytes + LENGTH_AT, width);
    array->header_size = LENGTH_AT + width + length;
    if (array->header_size > size_min(head.size, MAX_HEADER))
        return fail(error, STATUS_DATA, "the npy header is truncated, or longer than %d bytes",
                    MAX_HEADER);
    char *dict = memcpy(memory_new(length + 1, 1), bytes + LENGTH_AT + width, length);
    array->column_major = text_starts_with(value_of(dict, "fortran_order"), "True");
    bool ok = parse_type(value_of(dict, "descr"), &array->element, error) &&
              parse_shape(value_of(dict, "shape"), array, error);
    free(dict);
    return ok;
}

static bool open_array(Source *source, const Member *member, Error *error)
{
    Array array = {.path = source->files[0], .member = member};
    Bytes head;
    Stream *stream = stream_open(array.path, member, error);
    bool ok = stream && stream_peek(stream, MAX_HEADER, &head, error);
    if (ok && !(ok = parse_header(head, &array, error)))
        error_prepend(error, "%s: ", source->path);
    stream_close(stream);
    return ok && array_open(source, &array, error);
}

static bool npy_recognise(Bytes head)
{
    return bytes_start_with(head, NPY_MAGIC);
}

static bool npy_open(Source *source, Error *error)
{
    return open_array(source, NULL, error);
}

static const ZipEntry *find_array(const Zip *zip, const char *key)
{
    for (size_t i = 0; i < zip->count; i++) {
        const char *name = zip->entries[i].name;
        if (text_starts_with(name, key) &&
            (!name[strlen(key)] || text_equal(name + strlen(key), ".npy")))
            return &zip->entries[i];
    }
    return NULL;
}

/* x_train as in Keras's mnist.npz, train_images as in MedMNIST, and so on. */
static const ZipEntry *guess_array(const Source *source, const Zip *zip)
{
    static const char *const splits[][4] = {[SPLIT_TRAIN] = {"train"},
                                            [SPLIT_VALIDATION] = {"val", "valid", "validation"},
                                            [SPLIT_TEST] = {"test"}};
    const Feed *feed = source->feeds[0];
    const char *const inputs[] = {feed->port.name, "x", "X", "images", "features"};
    const char *const targets[] = {feed->port.name, "y", "Y", "labels", "targets"};
    const char *const *stem = feed->port.is_target ? targets : inputs;
    const ZipEntry *found = NULL;
    for (size_t left = feed->is_alone ? COUNT_OF(inputs) : 1; left && !found; left--, stem++) {
        for (const char *const *split = splits[source->split]; *split && !found; split++) {
            found = find_array(zip, pool_printf(source->pool, "%s_%s", *stem, *split));
            found =
                found ? found : find_array(zip, pool_printf(source->pool, "%s_%s", *split, *stem));
        }
        found = found ? found : find_array(zip, *stem);
    }
    return found || zip->count != 1 || feed->is_implied ? found : zip->entries;
}

static bool no_such_array(const Source *source, const Zip *zip, const char *key, Error *error)
{
    Hint hint = {.given = key ? key : ""};
    for (size_t i = 0; i < zip->count; i++) {
        const char *name = zip->entries[i].name;
        if (text_ends_with(name, ".npy"))
            hint_offer(&hint, pool_printf(source->pool, "%.*s", (int)strlen(name) - 4, name));
    }
    if (!hint.all.length)
        return fail(
            error, STATUS_DATA, "%s is a zip archive with no NumPy arrays; %s", source->path,
            find_array(zip, "xl/workbook.xml") ? "save the Excel workbook as CSV" : "unpack it");
    if (key)
        error_set(error, STATUS_DATA, "%s has no array '%s'", source->path, key);
    else
        error_set(error, STATUS_DATA, "%s: say which array is for %s, with {path: ..., key: NAME}",
                  source->path, format_port(&source->feeds[0]->port).text);
    hint_explain_fully(&hint, error);
    return false;
}

static bool npz_recognise(Bytes head)
{
    return bytes_start_with(head, "PK\3\4") || bytes_start_with(head, "PK\5\6");
}

static bool npz_open(Source *source, Error *error)
{
    Feed *feed = source->feeds[0];
    Zip zip;
    if (!zip_list(source->pool, source->files[0], &zip, error))
        return false;
    if (feed->inherits_key && !find_array(&zip, feed->options.key))
        feed->options.key = NULL;
    const char *key = feed->options.key;
    const ZipEntry *entry = key ? find_array(&zip, key) : guess_array(source, &zip);
    if (!entry || !text_ends_with(entry->name, ".npy"))
        return no_such_array(source, &zip, key, error);
    source->path = pool_printf(source->pool, "%s[%.*s]", source->path, (int)strlen(entry->name) - 4,
                               entry->name);
    Member *member = POOL_NEW(source->pool, Member);
    return zip_locate(source->files[0], entry, member, error) && open_array(source, member, error);
}

const Format npy_format = {
    .name = "npy",
    .options = "columns",
    .recognise = npy_recognise,
    .open = npy_open,
    .next = array_next,
    .pick = array_pick,
    .load = array_load,
};

const Format npz_format = {
    .name = "npz",
    .options = "columns key",
    .has_targets = true,
    .recognise = npz_recognise,
    .open = npz_open,
    .next = array_next,
    .pick = array_pick,
    .load = array_load,
};
