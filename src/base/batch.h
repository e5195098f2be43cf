/* Samples on their way from the data to a plan. They stay in their compact type until the thread
 * that needs them converts them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Element types, in the machine's byte order. Samples are DTYPE_U8 or DTYPE_F32, which readers turn
 * any other type into. DTYPE_U32 is for the indices that ops pass each other, and DTYPE_F64 for the
 * counters of metrics and the values of features, before they are encoded. */
typedef enum Dtype { DTYPE_F32, DTYPE_U8, DTYPE_U32, DTYPE_F64 } Dtype;

static inline size_t dtype_size(Dtype dtype)
{
    static const size_t sizes[] = {
        [DTYPE_F32] = 4, [DTYPE_U8] = 1, [DTYPE_U32] = 4, [DTYPE_F64] = 8};
    return sizes[dtype];
}

/* Where sparse rows are not zero: row r at elements[starts[r]] up to elements[starts[r + 1]]. */
typedef struct Nonzeros {
    const size_t *starts; /* null if they are not known */
    const uint32_t *elements;
    const float *values; /* of those elements */
} Nonzeros;

/* The values of one input or target: rows of `size` elements, one after another. */
typedef struct Column {
    const void *data;
    Dtype dtype;
    size_t size;
    Nonzeros nonzeros;
} Column;

typedef struct Batch {
    size_t rows;
    const Column *columns; /* the model's inputs, then its targets if there are any */
    const uint32_t *index; /* sample i is row index[i] of every column */
    const float *weights;  /* sample i's factor on the loss; null if all are 1 */
    size_t position;       /* how many samples came before this batch in its pass over the data */
} Batch;

static inline const void *batch_sample(const Batch *batch, size_t column, size_t sample)
{
    const Column *source = &batch->columns[column];
    size_t row = batch->index[sample];
    return (const char *)source->data + row * source->size * dtype_size(source->dtype);
}

static inline float batch_element(const Batch *batch, size_t column, size_t sample, size_t element)
{
    const void *row = batch_sample(batch, column, sample);
    return batch->columns[column].dtype == DTYPE_U8 ? (float)((const uint8_t *)row)[element]
                                                    : ((const float *)row)[element];
}
