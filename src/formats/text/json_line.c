#include "formats/text/json_line.h"

#define NOT_A_NUMBER "NaN"

static void add_with_nulls(Text *text, Bytes line)
{
    bool is_in_string = false;
    while (line.size) {
        char first = *(const char *)line.data;
        size_t length = is_in_string && first == '\\' ? size_min(2, line.size) : 1;
        is_in_string ^= first == '"';
        if (!is_in_string && bytes_start_with(line, NOT_A_NUMBER)) {
            length = strlen(NOT_A_NUMBER);
            text_add(text, "null");
        } else {
            text_write(text, line.data, length);
        }
        line = bytes_after(line, length);
    }
}

json_t *json_line_parse(Bytes line, Error *error)
{
    Text mended = {0};
    if (memmem(line.data, line.size, NOT_A_NUMBER, strlen(NOT_A_NUMBER))) {
        add_with_nulls(&mended, line);
        line = (Bytes){mended.bytes, mended.length};
    }
    json_error_t cause;
    json_t *value =
        json_loadb(line.data, line.size, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &cause);
    text_free(&mended);
    if (value)
        return value;
    error_set(error, STATUS_DATA, "it is not valid JSON: %s", cause.text);
    if (json_error_code(&cause) == json_error_premature_end_of_input)
        error_append(error, "; write each sample on one line, as jq -c does");
    return NULL;
}

static bool add_items(MemoryPool *pool, const json_t *value, size_t axis, JsonTensor *tensor)
{
    if (axis == tensor->shape.rank) {
        POOL_PUSH(pool, tensor->items, tensor->count, value);
        return !json_is_array(value);
    }
    if (!json_is_array(value) || json_array_size(value) != tensor->shape.dims[axis])
        return false;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!add_items(pool, json_array_get(value, i), axis + 1, tensor))
            return false;
    return true;
}

bool json_tensor_read(MemoryPool *pool, const json_t *value, JsonTensor *tensor, Error *error)
{
    *tensor = (JsonTensor){0};
    Shape *shape = &tensor->shape;
    for (const json_t *first = value; json_is_array(first); first = json_array_get(first, 0)) {
        if (shape->rank == COUNT_OF(shape->dims))
            return fail(error, STATUS_DATA, "its arrays are nested more than %zu deep",
                        shape->rank);
        shape->dims[shape->rank++] = json_array_size(first);
    }
    if (add_items(pool, value, 0, tensor))
        return true;
    return fail(error, STATUS_DATA, "its arrays are ragged; the first ones have the shape %s",
                format_shape(*shape).text);
}
