#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/element.h"
#include "formats/safetensors/format.h"
#include "spec/json_parse.h"

enum {
    START_BYTES = 100,        /* enough to tell what kind of file it is */
    CONVERTED_BYTES = 16384,  /* at a time */
    HASHED_BYTES = 256 << 10, /* likewise */
    SMALL_FILE_BYTES = 64 << 10,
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
    const char *name, *dtype;     /* only while the file is being opened */
    uint64_t seed;                /* of its hash */
    const SafetensorsDtype *type; /* null if unknown */
    Shape shape;                  /* its rank may be past MAX_RANK */
    size_t begin, end;
} TensorEntry;

typedef struct SafetensorsReader {
    MemoryPool *pool;
    MemoryPool *scratch; /* holds the header */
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

static bool fail_to_read(const SafetensorsFile *file, const char *reason, Error *error)
{
    return fail(error, STATUS_DATA, "%s: cannot read: %s", file->path, reason);
}

/* What is asked for lies within the size that the file had when it was opened. */
static bool read_at(const SafetensorsFile *file, size_t offset, void *bytes, size_t size,
                    Error *error)
{
    if (!file->descriptor) {
        memcpy(bytes, (const char *)file->bytes.data + offset, size);
        return true;
    }
    for (size_t done = 0; done < size;) {
        ssize_t got =
            pread(*file->descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0)
            return fail_to_read(file, "it was cut short while in use", error);
        if (got < 0 && errno != EINTR)
            return fail_to_read(file, strerror(errno), error);
        done += got > 0 ? (size_t)got : 0;
    }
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

/* Null unless `list` is one of whole numbers from 0. */
static const size_t *read_sizes(MemoryPool *pool, const Tree *list)
{
    if (!list || list->kind != TREE_LIST)
        return NULL;
    size_t *sizes = pool_alloc(pool, list->count, sizeof *sizes);
    for (size_t i = 0; i < list->count; i++)
        if (!tree_json_count(list->entries[i].value, &sizes[i]))
            return NULL;
    return sizes;
}

static bool read_entry(const SafetensorsReader *reader, const Tree *json, TensorEntry *entry)
{
    const Tree *shape = tree_get(json, "shape"), *range = tree_get(json, "data_offsets");
    const size_t *extents = read_sizes(reader->scratch, shape);
    const size_t *offsets = read_sizes(reader->scratch, range);
    const char *dtype = tree_json_string(tree_get(json, "dtype"), NULL);
    if (!dtype || !extents || !offsets || range->count != 2 || offsets[0] > offsets[1])
        return damaged(reader, "tensor '%s' lacks a valid dtype, shape or data_offsets",
                       entry->name);
    entry->dtype = dtype;
    entry->seed = safetensors_seed(entry->name, dtype, extents, shape->count);
    entry->begin = offsets[0];
    entry->end = offsets[1];
    entry->shape.rank = shape->count;
    memcpy(entry->shape.dims, extents, size_min(shape->count, MAX_RANK) * sizeof *extents);
    size_t elements = 1;
    for (size_t i = 0; i < shape->count; i++)
        elements = size_mul(elements, extents[i]);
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

static bool read_metadata(const SafetensorsReader *reader, const Tree *metadata,
                          Safetensors *content)
{
    if (!metadata || metadata->kind == TREE_NULL)
        return true;
    if (metadata->kind != TREE_MAP)
        return damaged(reader, "%s is not an object", SAFETENSORS_METADATA);
    MemoryPool *pool = reader->pool;
    for (size_t i = 0; i < metadata->count; i++) {
        const char *key = metadata->entries[i].key;
        const char *value = tree_json_string(metadata->entries[i].value, NULL);
        if (!value)
            return damaged(reader, "its metadata '%s' is not a string", key);
        if (!text_equal(key, SAFETENSORS_CHECKSUM))
            POOL_PUSH(pool, content->metadata, content->metadata_count,
                      (Metadatum){pool_text(pool, key), pool_text(pool, value)});
    }
    return true;
}

static bool add_tensor_hashes(const SafetensorsReader *reader, const TensorEntry *entries,
                              size_t count, uint64_t *sum)
{
    const SafetensorsFile *file = reader->file;
    Hasher *hasher = hasher_new(reader->scratch);
    char *piece = pool_alloc(reader->scratch, size_min(reader->data_size, HASHED_BYTES), 1);
    for (const TensorEntry *entry = entries; entry < entries + count; entry++) {
        hasher_begin(hasher, entry->seed);
        for (size_t at = entry->begin; at < entry->end; at += HASHED_BYTES) {
            size_t size = size_min(entry->end - at, HASHED_BYTES);
            if (!read_at(file, file->data_offset + at, piece, size, reader->error))
                return false;
            hasher_add(hasher, piece, size);
        }
        *sum += hasher_result(hasher);
    }
    return true;
}

static bool verify(const SafetensorsReader *reader, const Tree *metadata,
                   const TensorEntry *entries, Safetensors *content)
{
    const char *expected = tree_json_string(tree_get(metadata, SAFETENSORS_CHECKSUM), NULL);
    if (!expected)
        return true;
    uint64_t sum = 0;
    for (size_t i = 0; i < content->metadata_count; i++)
        sum += safetensors_hash_metadatum(content->metadata[i].key, content->metadata[i].value);
    if (!add_tensor_hashes(reader, entries, content->tensor_count, &sum))
        return false;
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
        tensor.unusable = pool_printf(pool, "is of type %s", entry->dtype);
    return tensor;
}

static bool read_content(const SafetensorsReader *reader, const Tree *header, Safetensors *content)
{
    TensorEntry *entries = pool_alloc(reader->pool, header->count, sizeof *entries);
    const Tree *metadata = tree_get(header, SAFETENSORS_METADATA);
    for (size_t i = 0; i < header->count; i++) {
        if (header->entries[i].value == metadata)
            continue;
        TensorEntry *entry = &entries[content->tensor_count++];
        entry->name = header->entries[i].key;
        if (!read_entry(reader, header->entries[i].value, entry))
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

/* A map, since it begins with a brace; or null on failure. */
static const Tree *parse_header(const SafetensorsReader *reader)
{
    size_t size = reader->file->data_offset - SAFETENSORS_PREFIX;
    char *text = pool_alloc_large(reader->scratch, size + 1, reader->path, reader->error);
    if (!text)
        return NULL;
    if (!read_at(reader->file, SAFETENSORS_PREFIX, text, size, reader->error))
        return NULL;
    const Tree *header =
        tree_parse_json(reader->scratch, (Bytes){text, size}, (Place){0}, reader->error);
    if (!header)
        error_prepend(reader->error,
                      "%s: is damaged: its header is not valid JSON: ", reader->path);
    return header;
}

static bool read_file(MemoryPool *pool, SafetensorsFile *file, Error *error)
{
    MemoryPool scratch = {0};
    SafetensorsReader reader = {
        .pool = pool, .scratch = &scratch, .path = file->path, .file = file, .error = error};
    if (!find_header(&reader, file->bytes.size))
        return false;
    const Tree *header = parse_header(&reader);
    bool ok = header && read_content(&reader, header, &file->content);
    pool_free(&scratch);
    return ok;
}

/* One system call, in place of two for each tensor. */
static bool hold_in_memory(MemoryPool *pool, SafetensorsFile *file, Error *error)
{
    char *bytes = pool_alloc(pool, file->bytes.size, 1);
    if (!read_at(file, 0, bytes, file->bytes.size, error))
        return false;
    file_close(file->descriptor);
    file->descriptor = NULL;
    file->bytes.data = bytes;
    return true;
}

bool safetensors_open(MemoryPool *pool, const char *path, SafetensorsFile *file, Error *error)
{
    *file = (SafetensorsFile){.path = pool_text(pool, path)};
    if (!path_is_regular(path)) { /* a pipe can be read only once, so it is held in memory */
        if (!file_read(pool, path, PTRDIFF_MAX, STATUS_DATA, &file->bytes, error))
            return false;
        return read_file(pool, file, error);
    }
    file->descriptor = file_open_in(pool, path, 0);
    struct stat info;
    if (*file->descriptor < 0 || fstat(*file->descriptor, &info) != 0)
        return fail(error, STATUS_DATA, "%s: cannot open: %s", path, strerror(errno));
    file->bytes.size = (size_t)info.st_size;
    if (file->bytes.size <= SMALL_FILE_BYTES && !hold_in_memory(pool, file, error))
        return false;
    return read_file(pool, file, error);
}

bool safetensors_open_bytes(MemoryPool *pool, const char *name, Bytes bytes, SafetensorsFile *file,
                            Error *error)
{
    *file = (SafetensorsFile){.path = pool_text(pool, name), .bytes = bytes};
    return read_file(pool, file, error);
}

void safetensors_close(SafetensorsFile *file)
{
    if (file->descriptor)
        file_close(file->descriptor);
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
