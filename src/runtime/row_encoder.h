/* From the cells of a table's row to a network's inputs, by its record of how the training data was
 * read. It never changes, so any thread may use it. */
#pragma once

#include "runtime/network.h"

typedef struct RowEncoder {
    /* The columns that the inputs read, each once. One that had no name goes by its index in the
     * training table. If inputs came from different tables that share a name, every name has its
     * input's before it, as in "left.width". */
    const char **columns;
    size_t column_count;
    size_t rows;      /* that make one sample: more than 1 with windows */
    bool has_names;   /* the training tables named all of those columns */
    bool is_one_text; /* a sample is one cell, which is a text */

    struct InputEncoder *inputs;
} RowEncoder;

/* Null, with the reason, if some input was read from anything but a table's cells or a text. */
const RowEncoder *row_encoder_new(MemoryPool *pool, const Network *network, Error *error);

/* Sets positions[i] to where columns[i] is among the `count` `names`, which it matches as a file's
 * header is matched. A failure is STATUS_DATA. */
bool row_encoder_find(const RowEncoder *encoder, const char *const *names, size_t count,
                      size_t *positions, Error *error);

/* Where among `columns` an input has each of its own. */
const size_t *row_encoder_columns_of(const RowEncoder *encoder, size_t input);

/* Fills one input's sample from `cells`: `rows` rows of `column_count` cells, in the order of
 * `columns`. Numbers have training's decimal mark, unless `decimal` gives another. A failure is
 * STATUS_DATA, and names the column.
 *
 * It allocates only to explain a failure, or for a cell that is not UTF-8, or for one of over
 * ROW_ENCODER_SHORT_CELL bytes that is no text. */
bool row_encoder_encode(const RowEncoder *encoder, size_t input, const Bytes *cells,
                        const DecimalMark *decimal, EncodedSample *sample, Error *error);

enum { ROW_ENCODER_SHORT_CELL = 1000 };
