/* One line of JSON Lines, and the nested arrays in it. Failures are STATUS_DATA, and do not name
 * the line. */
#pragma once

#include "base/shape.h"
#include "base/text/json.h"
#include "formats/bytes.h"

/* Any JSON value, which the caller releases; null on failure. The NaN that Python writes for a gap
 * is read as null. */
json_t *json_line_parse(Bytes line, Error *error);

/* What is within nested arrays. Any other value is one item, of rank 0. */
typedef struct JsonTensor {
    Shape shape;
    const json_t **items; /* in row-major order; they belong to the value */
    size_t count;
} JsonTensor;

/* Refuses arrays that are ragged. */
bool json_tensor_read(MemoryPool *pool, const json_t *value, JsonTensor *tensor, Error *error);
