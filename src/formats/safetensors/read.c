#include <math.h>
#include <stdlib.h>

#include "formats/safetensors/format.h"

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
    uint16_t bits;
    memcpy(&bits, bytes, sizeof bits);
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                      : exponent == 0 ? ldexpf(fraction, -24)
                                      : ldexpf(fraction + 1024, exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
}

typedef struct ElementType {
    const char *name;
    size_t size;
    float (*to_float)(const char *bytes);
} ElementType;

static const ElementType element_types[] = {
    {"F32", 4, from_f32}, {"F64", 8, from_f64}, {"F16", 2, from_f16}, {"BF16", 2, from_bf16},
    {"I64", 8, NULL},     {"U64", 8, NULL},     {"I32", 4, NULL},     {"U32", 4, NULL},
    {"I16", 2, NULL},     {"U16", 2, NULL},     {"I8", 1, NULL},      {"U8", 1, NULL},
    {"BOOL", 1, NULL},    {"F8_E4M3", 1, NULL}, {"F8_E5M2", 1, NULL}, {"C64", 8, NULL},
};

/* A tensor as the header describes it. */
typedef struct Entry {
    const char *name;
    const json_t *json;
    const ElementType *type; /* null if unknown */
    Shape shape;             /* its rank may be past MAX_RANK */
    size_t begin, end;
} Entry;

typedef struct Decoder {
    MemoryPool *pool;
    const char *path;
    Bytes data;
    Error *error;
} Decoder;

#define damaged(decoder, format, ...) \
    fail((decoder)->error, STATUS_DATA, "%s: is damaged: " format, (decoder)->path, __VA_ARGS__)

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
    ShortText start = short_printf("%.*s", (int)size_min(file.size, 100), (const char *)file.data);
    const char *text = start.text + strspn(start.text, " \t\r\n\xEF\xBB\xBF");
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (text_starts_with(text, formats[i].start))
            return formats[i].what;
    return NULL;
}

static bool find_header(Decoder *decoder, Bytes file, Bytes *header)
{
    const char *bytes = file.data, *path = decoder->path;
    uint64_t size = 0;
    if (!file.size)
        return fail(decoder->error, STATUS_DATA, "%s: is empty, not a safetensors file", path);
    if (file.size > SAFETENSORS_PREFIX)
        memcpy(&size, bytes, sizeof size);
    if (!size || size > SAFETENSORS_MAX_HEADER || bytes[SAFETENSORS_PREFIX] != '{') {
        const char *what = other_format(file);
        return fail(decoder->error, STATUS_DATA, "%s: is %s%snot a safetensors file", path,
                    what ? what : "", what ? ", " : "");
    }
    size_t rest = file.size - SAFETENSORS_PREFIX;
    if (size > rest)
        return fail(decoder->error, STATUS_DATA,
                    "%s: is cut short: it promises a header of %s bytes, but holds %s", path,
                    format_count(size).text, format_count(rest).text);
    *header = (Bytes){bytes + SAFETENSORS_PREFIX, size};
    decoder->data = (Bytes){bytes + SAFETENSORS_PREFIX + size, rest - size};
    return true;
}

static bool read_size(const json_t *list, size_t index, size_t *size)
{
    const json_t *value = json_array_get(list, index);
    *size = (size_t)json_integer_value(value);
    return json_is_integer(value) && json_integer_value(value) >= 0;
}

static bool read_entry(const Decoder *decoder, Entry *entry)
{
    const json_t *shape = json_object_get(entry->json, "shape");
    const json_t *offsets = json_object_get(entry->json, "data_offsets");
    const char *dtype = json_text_at(entry->json, "dtype", NULL);
    bool ok = dtype && json_is_array(shape) && json_array_size(offsets) == 2 &&
              read_size(offsets, 0, &entry->begin) && read_size(offsets, 1, &entry->end) &&
              entry->begin <= entry->end;
    size_t elements = 1, extent;
    entry->shape.rank = json_array_size(shape);
    for (size_t i = 0; ok && i < entry->shape.rank; i++) {
        ok = read_size(shape, i, &extent);
        elements = size_mul(elements, extent);
        if (i < MAX_RANK)
            entry->shape.dims[i] = extent;
    }
    if (!ok)
        return damaged(decoder, "tensor '%s' lacks a valid dtype, shape or data_offsets",
                       entry->name);
    for (size_t i = 0; i < COUNT_OF(element_types); i++)
        if (text_equal(dtype, element_types[i].name))
            entry->type = &element_types[i];
    size_t size = entry->end - entry->begin;
    if (entry->type && size_mul(elements, entry->type->size) != size)
        return damaged(decoder, "the shape of tensor '%s' does not match its %s bytes", entry->name,
                       format_count(size).text);
    return true;
}

static int by_offset(const void *first, const void *second)
{
    const Entry *a = first, *b = second;
    if (a->begin != b->begin)
        return a->begin < b->begin ? -1 : 1;
    return a->end != b->end ? (a->end < b->end ? -1 : 1) : strcmp(a->name, b->name);
}

/* Sorts the entries, which must cover the data exactly. */
static bool check_coverage(const Decoder *decoder, Entry *entries, size_t count)
{
    qsort(entries, count, sizeof *entries, by_offset);
    size_t covered = 0, size = decoder->data.size;
    for (size_t i = 0; i < count; covered = entries[i++].end)
        if (entries[i].begin != covered)
            return damaged(decoder, "tensor '%s' %s", entries[i].name,
                           entries[i].begin < covered ? "overlaps another" : "follows a gap");
    if (covered > size)
        return fail(decoder->error, STATUS_DATA,
                    "%s: is cut short: its header promises %s bytes of tensors, but it holds %s",
                    decoder->path, format_count(covered).text, format_count(size).text);
    return covered == size ||
           damaged(decoder, "%s bytes follow its last tensor", format_count(size - covered).text);
}

static bool read_metadata(const Decoder *decoder, json_t *metadata, Safetensors *content)
{
    if (metadata && !json_is_null(metadata) && !json_is_object(metadata))
        return damaged(decoder, "%s is not an object", SAFETENSORS_METADATA);
    MemoryPool *pool = decoder->pool;
    const char *key;
    json_t *value;
    json_object_foreach (metadata, key, value) {
        if (!json_is_string(value))
            return damaged(decoder, "its metadata '%s' is not a string", key);
        if (!text_equal(key, SAFETENSORS_CHECKSUM))
            POOL_PUSH(pool, content->metadata, content->metadata_count,
                      (Metadatum){pool_text(pool, key), pool_text(pool, json_string_value(value))});
    }
    return true;
}

static bool verify(const Decoder *decoder, json_t *metadata, const Entry *entries,
                   Safetensors *content)
{
    const char *expected = json_text_at(metadata, SAFETENSORS_CHECKSUM, NULL);
    if (!expected)
        return true;
    uint64_t sum = safetensors_hash_metadata(metadata);
    for (const Entry *entry = entries; entry < entries + content->tensor_count; entry++)
        sum += hash_bytes((const char *)decoder->data.data + entry->begin,
                          entry->end - entry->begin, safetensors_seed(entry->name, entry->json));
    content->verified = text_equal(expected, hash_digits(sum).text);
    return content->verified ||
           damaged(decoder,
                   "its content does not match its checksum; use another copy, or if it was "
                   "edited on purpose, drop %s from its metadata",
                   SAFETENSORS_CHECKSUM);
}

static bool read_tensor(const Decoder *decoder, const Entry *entry, NamedTensor *tensor)
{
    MemoryPool *pool = decoder->pool;
    tensor->name = pool_text(pool, entry->name);
    if (entry->shape.rank > MAX_RANK) {
        tensor->unusable = pool_printf(pool, "has %zu axes", entry->shape.rank);
        return true;
    }
    tensor->shape = entry->shape;
    const ElementType *type = entry->type;
    if (!type || !type->to_float) {
        tensor->unusable =
            pool_printf(pool, "is of type %s", json_text_at(entry->json, "dtype", ""));
        return true;
    }
    const char *bytes = (const char *)decoder->data.data + entry->begin;
    /* The file belongs to the pool, so floats may stay where they are. */
    if (type->to_float == from_f32 && (uintptr_t)bytes % sizeof(float) == 0) {
        tensor->data = (float *)bytes;
        return true;
    }
    size_t count = (entry->end - entry->begin) / type->size;
    tensor->data =
        pool_alloc_large(pool, size_mul(count, sizeof(float)), decoder->path, decoder->error);
    for (size_t i = 0; tensor->data && i < count; i++)
        tensor->data[i] = type->to_float(bytes + i * type->size);
    return tensor->data;
}

static bool read_content(const Decoder *decoder, json_t *header, Safetensors *content)
{
    Entry *entries = pool_alloc(decoder->pool, json_object_size(header), sizeof *entries);
    json_t *metadata = json_object_get(header, SAFETENSORS_METADATA), *value;
    const char *key;
    json_object_foreach (header, key, value) {
        if (text_equal(key, SAFETENSORS_METADATA))
            continue;
        Entry *entry = &entries[content->tensor_count++];
        *entry = (Entry){.name = key, .json = value};
        if (!read_entry(decoder, entry))
            return false;
    }
    bool ok = check_coverage(decoder, entries, content->tensor_count) &&
              read_metadata(decoder, metadata, content) &&
              verify(decoder, metadata, entries, content);
    content->tensors = pool_alloc(decoder->pool, content->tensor_count, sizeof(NamedTensor));
    for (size_t i = 0; ok && i < content->tensor_count; i++)
        ok = read_tensor(decoder, &entries[i], &content->tensors[i]);
    return ok;
}

static bool decode(Decoder decoder, Bytes file, Safetensors *content)
{
    *content = (Safetensors){0};
    Bytes text;
    if (!find_header(&decoder, file, &text))
        return false;
    json_error_t problem;
    json_t *header = json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES, &problem);
    if (!header)
        return damaged(&decoder, "its header is not valid JSON: %s", problem.text);
    bool ok = read_content(&decoder, header, content);
    json_decref(header);
    return ok;
}

bool safetensors_read(MemoryPool *pool, const char *path, Safetensors *content, Error *error)
{
    Decoder decoder = {.pool = pool, .path = path, .error = error};
    Bytes file;
    return file_read(pool, path, PTRDIFF_MAX, STATUS_DATA, &file, error) &&
           decode(decoder, file, content);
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
