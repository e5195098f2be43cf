#include <assert.h>
#include <stdlib.h>

#include "formats/safetensors/format.h"

enum { CHECKSUM_DIGITS = 16 };

typedef struct Extent {
    size_t offset, size; /* in the data */
    uint64_t seed;
} Extent;

typedef struct SafetensorsLayout {
    MemoryPool pool; /* of `bytes` */
    char *bytes;
    size_t capacity;
    size_t checksum_offset, data_offset;
    uint64_t metadata_hash;
    Extent *extents;
    size_t count;
} Layout;

uint64_t safetensors_hash_metadata(json_t *metadata)
{
    uint64_t sum = 0;
    const char *key;
    json_t *value;
    json_object_foreach (metadata, key, value)
        if (!text_equal(key, SAFETENSORS_CHECKSUM))
            sum += hash_text(json_string_value(value), hash_text(key, 0));
    return sum;
}

uint64_t safetensors_seed(const char *name, const json_t *entry)
{
    uint64_t seed = hash_text(json_text_at(entry, "dtype", ""), hash_text(name, 1));
    const json_t *shape = json_object_get(entry, "shape");
    for (size_t i = 0; i < json_array_size(shape); i++) {
        int64_t extent = json_integer_value(json_array_get(shape, i));
        seed = hash_bytes(&extent, sizeof extent, seed);
    }
    return seed;
}

static json_t *describe_metadata(const Safetensors *content)
{
    json_t *metadata = json_pack("{ss}", SAFETENSORS_CHECKSUM, hash_digits(0).text);
    for (size_t i = 0; i < content->metadata_count; i++)
        json_object_set_new(metadata, content->metadata[i].key,
                            json_text(content->metadata[i].value));
    assert(json_object_size(metadata) == content->metadata_count + 1);
    return metadata;
}

static json_t *describe_tensor(Shape shape, Extent extent)
{
    json_t *dims = json_array();
    for (size_t i = 0; i < shape.rank; i++)
        json_array_append_new(dims, json_integer((json_int_t)shape.dims[i]));
    return json_pack("{ss so s[II]}", "dtype", "F32", "shape", dims, "data_offsets",
                     (json_int_t)extent.offset, (json_int_t)size_add(extent.offset, extent.size));
}

/* Adds the header to `text`, fills the layout's extents, and gives the size of the data. */
static bool describe(Layout *layout, const Safetensors *content, Text *text, size_t *size,
                     Error *error)
{
    json_t *metadata = describe_metadata(content);
    json_t *header = json_pack("{so}", SAFETENSORS_METADATA, metadata);
    layout->metadata_hash = safetensors_hash_metadata(metadata);
    layout->count = content->tensor_count;
    layout->extents = memory_resize(layout->extents, layout->count, sizeof(Extent));
    bool ok = true;
    for (size_t i = 0; ok && i < layout->count; i++) {
        const NamedTensor *tensor = &content->tensors[i];
        Extent *extent = &layout->extents[i];
        *extent = (Extent){*size, size_mul(shape_size(tensor->shape), sizeof(float)), 0};
        *size = size_add(*size, extent->size);
        json_t *entry = describe_tensor(tensor->shape, *extent);
        extent->seed = safetensors_seed(tensor->name, entry);
        if (json_object_set_new(header, tensor->name, entry) || json_object_size(header) != i + 2)
            ok = fail(error, STATUS_USAGE, "the tensor name '%s' is taken or is not UTF-8",
                      tensor->name);
    }
    json_write(text, header, 0);
    json_decref(header);
    return ok && (text->length <= SAFETENSORS_MAX_HEADER - CACHE_LINE ||
                  fail(error, STATUS_RESOURCE, "a header of %s is more than safetensors allows",
                       format_bytes(text->length).text));
}

static bool reserve(Layout *layout, size_t size, Error *error)
{
    if (size <= layout->capacity)
        return true;
    /* A checkpoint's header grows a little with every epoch of history. */
    size_t capacity = size_add(size, 64 << 10);
    pool_free(&layout->pool);
    layout->bytes = pool_alloc_large(&layout->pool, capacity, "a safetensors file", error);
    layout->capacity = layout->bytes ? capacity : 0;
    return layout->bytes;
}

static void place(Layout *layout, const Text *header, Safetensors *content)
{
    uint64_t padded = layout->data_offset - SAFETENSORS_PREFIX;
    char *text = layout->bytes + SAFETENSORS_PREFIX;
    memcpy(layout->bytes, &padded, sizeof padded);
    memset(text, ' ', padded);
    memcpy(text, header->bytes, header->length);
    /* The checksum comes first in the header, before any text of the caller's. */
    const char *digits = strstr(header->bytes, hash_digits(0).text);
    layout->checksum_offset = SAFETENSORS_PREFIX + (size_t)(digits - header->bytes);
    for (size_t i = 0; i < layout->count; i++) {
        void *data = layout->bytes + layout->data_offset + layout->extents[i].offset;
        if (content->tensors[i].data)
            memcpy(data, content->tensors[i].data, layout->extents[i].size);
        content->tensors[i].data = data;
    }
}

bool safetensors_lay_out(SafetensorsBuffer *buffer, Safetensors *content, Error *error)
{
    if (!buffer->layout)
        buffer->layout = memory_new(1, sizeof(Layout));
    Layout *layout = buffer->layout;
    Text header = {0};
    size_t size = 0;
    bool ok = describe(layout, content, &header, &size, error);
    layout->data_offset = round_up(SAFETENSORS_PREFIX + header.length, CACHE_LINE);
    size = size_add(size, layout->data_offset);
    ok = ok && reserve(layout, size, error);
    if (ok)
        place(layout, &header, content);
    buffer->file = ok ? (Bytes){layout->bytes, size} : (Bytes){0};
    text_free(&header);
    return ok;
}

void safetensors_seal(void *buffer)
{
    Layout *layout = ((SafetensorsBuffer *)buffer)->layout;
    const char *data = layout->bytes + layout->data_offset;
    uint64_t sum = layout->metadata_hash;
    for (const Extent *extent = layout->extents; extent < layout->extents + layout->count; extent++)
        sum += hash_bytes(data + extent->offset, extent->size, extent->seed);
    memcpy(layout->bytes + layout->checksum_offset, hash_digits(sum).text, CHECKSUM_DIGITS);
}

void safetensors_buffer_free(SafetensorsBuffer *buffer)
{
    if (buffer->layout) {
        pool_free(&buffer->layout->pool);
        free(buffer->layout->extents);
        free(buffer->layout);
    }
    *buffer = (SafetensorsBuffer){0};
}
