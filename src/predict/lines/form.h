/* What a network takes for one sample, in the terms of someone who writes it on a line. */
#pragma once

#include "formats/csv/lex.h"
#include "runtime/row_encoder.h"

/* A sample as a Session takes it: the one or the other is null. */
typedef struct LineSample {
    const Bytes *cells;
    DecimalMark decimal;
    const float **tensors;
} LineSample;

typedef struct SampleForm {
    const Network *network;
    const RowEncoder *encoder; /* null if the inputs are tensors */
    bool takes_image;          /* its only input does, so a cell is a path */
    bool takes_json;           /* a line of JSON can hold a sample */

    /* A row of cells that is one sample, or one step of a window. */
    size_t cell_count;        /* 0 if a row cannot hold the inputs */
    const char *const *names; /* of those cells, if the training table named them */
    const size_t *positions;  /* or else where it had them; null if there was no table */
    size_t trained_width;
    CsvDialect dialect; /* of that table */
} SampleForm;

SampleForm sample_form(MemoryPool *pool, const Network *network);

/* Where the cells are in a row of `width` that has no names, as for a file: where training had
 * them, or else in the model's order. Null if the width suits neither. */
const size_t *form_place_cells(MemoryPool *pool, const SampleForm *form, size_t width,
                               Error *error);

/* Those at `count` positions. */
const Bytes *cells_gather(MemoryPool *pool, const Bytes *cells, const size_t *positions,
                          size_t count);

/* From `cell_count` cells. The sample refers to them, and to `pool`. */
bool form_read_cells(MemoryPool *pool, const SampleForm *form, const Bytes *cells,
                     DecimalMark decimal, LineSample *sample, Error *error);

/* Whether those cells could be a sample at all. */
bool form_accepts(const SampleForm *form, const Bytes *cells, DecimalMark decimal);

/* The shape of an input's samples as its files had them. */
Shape form_stored_shape(const SampleForm *form, size_t input);

/* An input's tensor from numbers of that shape, or from the image at `path`. Null on failure. */
const float *form_read_numbers(MemoryPool *pool, const SampleForm *form, size_t input,
                               const float *numbers, Error *error);
const float *form_read_image(MemoryPool *pool, const SampleForm *form, size_t input,
                             const char *path, Error *error);
