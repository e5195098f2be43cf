#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "formats/element.h"
#include "formats/safetensors/format.h"

enum {
    START_BYTES = 100,       /* enough to tell what kind of file it is */
    CONVERTED_BYTES = 16384, /* at a time */
};

static float from_f64(const char *bytes)
{
    double value;
    memcpy(&value, bytes, sizeof value);
    return (float)value;
}

static float from_f32(const char *bytes)
{
    float value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static float from_bf16(const char *bytes)
{
    return from_f32((const char[]){0, 0, bytes[0], bytes[1]});
}

static float from_f16(const char *bytes)
{
    float value;
    elements_to_floats(element_little_endian(ELEMENT_FLOAT, 2), bytes, 1, &value);
    return value;
}

typedef struct SafetensorsDtype {
    const char *name;
    size_t size;
    float (*to_float)(const char *bytes); /* null for a type that is only skipped */
} SafetensorsDtype;

static const SafetensorsDtype dtypes[] = {
    {.name = "F32", .size = 4, .to_float = from_f32},
    {.name = "F64", .size = 8, .to_float = from_f64},
    {.name = "F16", .size = 2, .to_float = from_f16},
    {.name = "BF16", .size = 2, .to_float = from_bf16},
    {.name = "I64", .size = 8},
    {.name = "U64", .size = 8},
    {.name = "I32", .size = 4},
    {.name = "U32", .size = 4},
    {.name = "I16", .size = 2},
    {.name = "U16", .size = 2},
    {.name = "I8", .size = 1},
    {.name = "U8", .size = 1},
    {.name = "BOOL", .size = 1},
    {.name = "F8_E4M3", .size = 1},
    {.name = "F8_E5M2", .size = 1},
    {.name = "C64", .size = 8},
};

/* A tensor as the header describes it. */
typedef struct TensorEntry {
    const char *name;
    const json_t *json;           /* like the name, only while the file is being opened */
    const SafetensorsDtype *type; /* null if unknown */
    Shape shape;                  /* its rank may be past MAX_RANK */
    size_t begin, end;
} TensorEntry;

typedef struct SafetensorsReader {
    MemoryPool *pool;
    const char *path;
    SafetensorsFile *file;
    size_t data_size;
    Error *error;
} SafetensorsReader;

#define damaged(reader, format, ...) \
    fail((reader)->error, STATUS_DATA, "%s: is damaged: " format, (reader)->path, __VA_ARGS__)

static const char *other_format(Bytes file)
{
    static const struct {
        const char *start, *what;
    } formats[] = {
        {"<", "an HTML or XML page, perhaps from a failed download"},
        {"version https://git-lfs", "a Git LFS pointer (run git lfs pull)"},
        {"\x89HDF", "an HDF5 file"},
        {"PK\3\4", "a zip archive (as .keras, .npz and .pt files are)"},
        {"\x1f\x8b", "compressed with gzip (run gunzip)"},
    };
    ShortText start = short_printf("%.*s", (int)file.size, (const char *)file.data);
    const char *blanks_and_bom = " \t\r\n\xEF\xBB\xBF";
    const char *text = start.text + strspn(start.text, blanks_and_bom);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (text_starts_with(text, formats[i].start))
            return formats[i].what;
    return NULL;
}

static bool fail_to_read(const SafetensorsFile *file, Error *error)
{
    const char *reason = feof(file->stream) ? "it was cut short while in use" : strerror(errno);
    return fail(error, STATUS_DATA, "%s: cannot read: %s", file->path, reason);
}

static bool read_at(const SafetensorsFile *file, size_t offset, void *bytes, size_t size,
                    Error *error)
{
    if (fseeko(file->stream, (off_t)offset, SEEK_SET) != 0)
        return fail_to_read(file, error);
    if (fread(bytes, 1, size, file->stream) != size)
        return fail_to_read(file, error);
    return true;
}

/* Sets where the data begins, and its size. */
static bool find_header(SafetensorsReader *reader, size_t file_size)
{
    const char *path = reader->path;
    if (!file_size)
        return fail(reader->error, STATUS_DATA, "%s: is empty, not a safetensors file", path);
    char bytes[START_BYTES];
    Bytes start = {bytes, size_min(file_size, sizeof bytes)};
    if (!read_at(reader->file, 0, bytes, start.size, reader->error))
        return false;
    uint64_t size = 0;
    if (file_size > SAFETENSORS_PREFIX)
        memcpy(&size, bytes, sizeof size);
    if (!size || size > SAFETENSORS_MAX_HEADER || bytes[SAFETENSORS_PREFIX] != '{') {
        const char *what = other_format(start);
        return fail(reader->error, STATUS_DATA, "%s: is %s%snot a safetensors file", path,
                    what ? what : "", what ? ", " : "");
    }
    size_t rest = file_size - SAFETENSORS_PREFIX;
    if (size > rest)
        return fail(reader->error, STATUS_DATA,
                    "%s: is cut short: it promises a header of %s bytes, but holds %s", path,
                    format_count(size).text, format_count(rest).text);
    reader->file->data_offset = SAFETENSORS_PREFIX + size;
    reader->data_size = rest - size;
    return true;
}

static bool read_size(const json_t *list, size_t index, size_t *size)
{
    const json_t *value = json_array_get(list, index);
    *size = (size_t)json_integer_value(value);
    return json_is_integer(value) && json_integer_value(value) >= 0;
}

/* Also counts the elements, over all the axes, even those past MAX_RANK. */
static bool read_shape(const json_t *list, Shape *shape, size_t *elements)
{
    *elements = 1;
    shape->rank = json_array_size(list);
    for (size_t i = 0; i < shape->rank; i++) {
        size_t extent;
        if (!read_size(list, i, &extent))
            return false;
        *elements = size_mul(*elements, extent);
        if (i < MAX_RANK)
            shape->dims[i] = extent;
    }
    return json_is_array(list);
}

static bool read_offsets(const json_t *list, TensorEntry *entry)
{
    if (json_array_size(list) != 2)
        return false;
    if (!read_size(list, 0, &entry->begin) || !read_size(list, 1, &entry->end))
        return false;
    return entry->begin <= entry->end;
}

static bool read_entry(const SafetensorsReader *reader, TensorEntry *entry)
{
    const json_t *shape = json_object_get(entry->json, "shape");
    const json_t *offsets = json_object_get(entry->json, "data_offsets");
    const char *dtype = json_text_at(entry->json, "dtype", NULL);
    size_t elements;
    if (!dtype || !read_shape(shape, &entry->shape, &elements) || !read_offsets(offsets, entry))
        return damaged(reader, "tensor '%s' lacks a valid dtype, shape or data_offsets",
                       entry->name);
    for (size_t i = 0; i < COUNT_OF(dtypes); i++)
        if (text_equal(dtype, dtypes[i].name))
            entry->type = &dtypes[i];
    size_t size = entry->end - entry->begin;
    if (entry->type && size_mul(elements, entry->type->size) != size)
        return damaged(reader, "the shape of tensor '%s' does not match its %s bytes", entry->name,
                       format_count(size).text);
    return true;
}

static int by_offset(const void *first, const void *second)
{
    const TensorEntry *a = first, *b = second;
    if (a->begin != b->begin)
        return a->begin < b->begin ? -1 : 1;
    if (a->end != b->end)
        return a->end < b->end ? -1 : 1;
    return strcmp(a->name, b->name);
}

/* Sorts the entries, which must cover the data exactly. */
static bool check_coverage(const SafetensorsReader *reader, TensorEntry *entries, size_t count)
{
    qsort(entries, count, sizeof *entries, by_offset);
    size_t covered = 0, size = reader->data_size;
    for (size_t i = 0; i < count; i++) {
        if (entries[i].begin != covered)
            return damaged(reader, "tensor '%s' %s", entries[i].name,
                           entries[i].begin < covered ? "overlaps another" : "follows a gap");
        covered = entries[i].end;
    }
    if (covered > size)
        return fail(reader->error, STATUS_DATA,
                    "%s: is cut short: its header promises %s bytes of tensors, but it holds %s",
                    reader->path, format_count(covered).text, format_count(size).text);
    if (covered < size)
        return damaged(reader, "%s bytes follow its last tensor",
                       format_count(size - covered).text);
    return true;
}

static bool read_metadata(const SafetensorsReader *reader, json_t *metadata, Safetensors *content)
{
    if (metadata && !json_is_null(metadata) && !json_is_object(metadata))
        return damaged(reader, "%s is not an object", SAFETENSORS_METADATA);
    MemoryPool *pool = reader->pool;
    const char *key;
    json_t *value;
    json_object_foreach (metadata, key, value) {
        if (!json_is_string(value))
            return damaged(reader, "its metadata '%s' is not a string", key);
        if (!text_equal(key, SAFETENSORS_CHECKSUM))
            POOL_PUSH(pool, content->metadata, content->metadata_count,
                      (Metadatum){pool_text(pool, key), pool_text(pool, json_string_value(value))});
    }
    return true;
}

static bool verify(const SafetensorsReader *reader, json_t *metadata, const TensorEntry *entries,
                   Safetensors *content)
{
    const char *expected = json_text_at(metadata, SAFETENSORS_CHECKSUM, NULL);
    if (!expected)
        return true;
    uint64_t sum = safetensors_hash_metadata(metadata);
    /* The tensors follow the header, which has just been read, and each other. */
    for (const TensorEntry *entry = entries; entry < entries + content->tensor_count; entry++) {
        uint64_t hash, seed = safetensors_seed(entry->name, entry->json);
        if (!hash_file(reader->file->stream, entry->end - entry->begin, seed, &hash))
            return fail_to_read(reader->file, reader->error);
        sum += hash;
    }
    content->verified = text_equal(expected, hash_digits(sum).text);
    if (content->verified)
        return true;
    return damaged(reader,
                   "its content does not match its checksum; use another copy, or if it was "
                   "edited on purpose, drop %s from its metadata",
                   SAFETENSORS_CHECKSUM);
}

static NamedTensor describe_tensor(MemoryPool *pool, const TensorEntry *entry)
{
    NamedTensor tensor = {.name = pool_text(pool, entry->name)};
    if (entry->shape.rank > MAX_RANK) {
        tensor.unusable = pool_printf(pool, "has %zu axes", entry->shape.rank);
        return tensor;
    }
    tensor.shape = entry->shape;
    if (!entry->type || !entry->type->to_float)
        tensor.unusable =
            pool_printf(pool, "is of type %s", json_text_at(entry->json, "dtype", ""));
    return tensor;
}

static bool read_content(const SafetensorsReader *reader, json_t *header, Safetensors *content)
{
    TensorEntry *entries = pool_alloc(reader->pool, json_object_size(header), sizeof *entries);
    json_t *metadata = json_object_get(header, SAFETENSORS_METADATA), *value;
    const char *key;
    json_object_foreach (header, key, value) {
        if (text_equal(key, SAFETENSORS_METADATA))
            continue;
        TensorEntry *entry = &entries[content->tensor_count++];
        *entry = (TensorEntry){.name = key, .json = value};
        if (!read_entry(reader, entry))
            return false;
    }
    if (!check_coverage(reader, entries, content->tensor_count))
        return false;
    if (!read_metadata(reader, metadata, content))
        return false;
    if (!verify(reader, metadata, entries, content))
        return false;
    content->tensors = pool_alloc(reader->pool, content->tensor_count, sizeof(NamedTensor));
    for (size_t i = 0; i < content->tensor_count; i++)
        content->tensors[i] = describe_tensor(reader->pool, &entries[i]);
    reader->file->entries = entries;
    return true;
}

/* Null on failure. `scratch` holds its text. */
static json_t *parse_header(const SafetensorsReader *reader, MemoryPool *scratch)
{
    size_t size = reader->file->data_offset - SAFETENSORS_PREFIX;
    char *text = pool_alloc_large(scratch, size, reader->path, reader->error);
    if (!text)
        return NULL;
    if (!read_at(reader->file, SAFETENSORS_PREFIX, text, size, reader->error))
        return NULL;
    json_error_t problem;
    json_t *header = json_loadb(text, size, JSON_REJECT_DUPLICATES, &problem);
    if (!header)
        error_set(reader->error, STATUS_DATA, "%s: is damaged: its header is not valid JSON: %s",
                  reader->path, problem.text);
    return header;
}

/* A pipe can be read only once, so it is held in memory. */
static bool open_stream(MemoryPool *pool, SafetensorsFile *file, size_t *size, Error *error)
{
    if (path_is_regular(file->path)) {
        file->stream = fopen(file->path, "rbe");
    } else {
        Bytes whole;
        if (!file_read(pool, file->path, PTRDIFF_MAX, STATUS_DATA, &whole, error))
            return false;
        file->stream = fmemopen((void *)whole.data, whole.size, "r");
    }
    if (!file->stream && errno == ENOMEM)
        memory_exhausted();
    if (!file->stream)
        return fail(error, STATUS_DATA, "%s: cannot open: %s", file->path, strerror(errno));
    if (fseeko(file->stream, 0, SEEK_END) != 0)
        return fail_to_read(file, error);
    *size = (size_t)ftello(file->stream);
    return true;
}

bool safetensors_open(MemoryPool *pool, const char *path, SafetensorsFile *file, Error *error)
{
    *file = (SafetensorsFile){.path = pool_text(pool, path)};
    SafetensorsReader reader = {.pool = pool, .path = path, .file = file, .error = error};
    size_t size = 0;
    if (!open_stream(pool, file, &size, error))
        return false;
    if (!find_header(&reader, size))
        return false;
    MemoryPool scratch = {0};
    json_t *header = parse_header(&reader, &scratch);
    pool_free(&scratch);
    if (!header)
        return false;
    bool ok = read_content(&reader, header, &file->content);
    json_decref(header);
    return ok;
}

void safetensors_close(SafetensorsFile *file)
{
    if (file->stream)
        fclose(file->stream);
    *file = (SafetensorsFile){0};
}

bool safetensors_read(const SafetensorsFile *file, const NamedTensor *tensor, size_t first,
                      size_t count, float *floats, Error *error)
{
    const TensorEntry *entry = &file->entries[tensor - file->content.tensors];
    const SafetensorsDtype *type = entry->type;
    size_t offset = file->data_offset + entry->begin + first * type->size;
    if (type->to_float == from_f32)
        return read_at(file, offset, floats, count * sizeof *floats, error);
    char bytes[CONVERTED_BYTES];
    for (size_t done = 0; done < count;) {
        size_t piece = size_min(count - done, sizeof bytes / type->size);
        if (!read_at(file, offset + done * type->size, bytes, piece * type->size, error))
            return false;
        for (size_t i = 0; i < piece; i++)
            floats[done + i] = type->to_float(bytes + i * type->size);
        done += piece;
    }
    return true;
}

const NamedTensor *safetensors_tensor(const Safetensors *content, const char *name)
{
    for (size_t i = 0; i < content->tensor_count; i++)
        if (text_equal(content->tensors[i].name, name))
            return &content->tensors[i];
    return NULL;
}

const char *safetensors_metadatum(const Safetensors *content, const char *key)
{
    for (size_t i = 0; i < content->metadata_count; i++)
        if (text_equal(content->metadata[i].key, key))
            return content->metadata[i].value;
    return NULL;
}
