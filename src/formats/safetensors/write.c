#include <assert.h>
#include <stdlib.h>

#include "base/text/json.h"
#include "formats/safetensors/format.h"

enum {
    CHECKSUM_DIGITS = 16,
    SPARE_BYTES = 64 << 10, /* a checkpoint's header grows a little with every epoch of history */
};

typedef struct TensorExtent {
    size_t offset, size; /* in the data */
    uint64_t seed;
} TensorExtent;

typedef struct SafetensorsLayout {
    MemoryPool pool; /* of `bytes` */
    char *bytes;
    size_t capacity;
    size_t checksum_offset, data_offset;
    uint64_t metadata_hash;
    TensorExtent *extents;
    size_t count;
} SafetensorsLayout;

static json_t *describe_metadata(const Safetensors *content)
{
    json_t *metadata = json_pack("{ss}", SAFETENSORS_CHECKSUM, hash_digits(0).text);
    for (size_t i = 0; i < content->metadata_count; i++)
        json_object_set_new(metadata, content->metadata[i].key,
                            json_text(content->metadata[i].value));
    assert(json_object_size(metadata) == content->metadata_count + 1);
    return metadata;
}

static uint64_t hash_metadata(json_t *metadata)
{
    uint64_t sum = 0;
    const char *key;
    json_t *value;
    json_object_foreach (metadata, key, value)
        sum += safetensors_hash_metadatum(key, json_string_value(value));
    return sum;
}

static json_t *describe_tensor(Shape shape, TensorExtent extent)
{
    json_t *dims = json_array();
    for (size_t i = 0; i < shape.rank; i++)
        json_array_append_new(dims, json_integer((json_int_t)shape.dims[i]));
    return json_pack("{ss so s[II]}", "dtype", "F32", "shape", dims, "data_offsets",
                     (json_int_t)extent.offset, (json_int_t)size_add(extent.offset, extent.size));
}

/* Adds the header to `text`, fills the layout's extents, and gives the size of the data. */
static bool describe(SafetensorsLayout *layout, const Safetensors *content, Text *text,
                     size_t *size, Error *error)
{
    json_t *metadata = describe_metadata(content);
    json_t *header = json_pack("{so}", SAFETENSORS_METADATA, metadata);
    layout->metadata_hash = hash_metadata(metadata);
    layout->count = content->tensor_count;
    layout->extents = memory_resize(layout->extents, layout->count, sizeof(TensorExtent));
    bool ok = true;
    for (size_t i = 0; ok && i < layout->count; i++) {
        const NamedTensor *tensor = &content->tensors[i];
        TensorExtent *extent = &layout->extents[i];
        *extent = (TensorExtent){.offset = *size,
                                 .size = size_mul(shape_size(tensor->shape), sizeof(float))};
        *size = size_add(*size, extent->size);
        json_t *entry = describe_tensor(tensor->shape, *extent);
        extent->seed =
            safetensors_seed(tensor->name, "F32", tensor->shape.dims, tensor->shape.rank);
        bool is_taken = json_object_get(header, tensor->name) != NULL;
        bool is_added = json_object_set_new(header, tensor->name, entry) == 0;
        if (is_taken || !is_added)
            ok = fail(error, STATUS_USAGE, "the tensor name '%s' is taken or is not UTF-8",
                      tensor->name);
    }
    json_write(text, header, 0);
    json_decref(header);
    if (ok && text->length > SAFETENSORS_MAX_HEADER - CACHE_LINE)
        return fail(error, STATUS_RESOURCE, "a header of %s is more than safetensors allows",
                    format_bytes(text->length).text);
    return ok;
}

static bool reserve(SafetensorsLayout *layout, size_t size, Error *error)
{
    if (size <= layout->capacity)
        return true;
    size_t capacity = size_add(size, SPARE_BYTES);
    pool_free(&layout->pool);
    layout->bytes = pool_alloc_large(&layout->pool, capacity, "a safetensors file", error);
    layout->capacity = layout->bytes ? capacity : 0;
    return layout->bytes;
}

static void place(SafetensorsLayout *layout, const Text *header, Safetensors *content)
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
        buffer->layout = memory_new(1, sizeof(SafetensorsLayout));
    SafetensorsLayout *layout = buffer->layout;
    Text header = {0};
    size_t size = 0;
    buffer->file = (Bytes){0};
    bool ok = describe(layout, content, &header, &size, error);
    if (ok) {
        layout->data_offset = round_up(SAFETENSORS_PREFIX + header.length, CACHE_LINE);
        size = size_add(size, layout->data_offset);
        ok = reserve(layout, size, error);
    }
    if (ok) {
        place(layout, &header, content);
        buffer->file = (Bytes){layout->bytes, size};
    }
    text_free(&header);
    return ok;
}

void safetensors_seal(void *buffer)
{
    SafetensorsLayout *layout = ((SafetensorsBuffer *)buffer)->layout;
    const char *data = layout->bytes + layout->data_offset;
    uint64_t sum = layout->metadata_hash;
    for (const TensorExtent *extent = layout->extents; extent < layout->extents + layout->count;
         extent++)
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
