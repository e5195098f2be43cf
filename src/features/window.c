#include "features/window.h"

#define MAX_EXTENT 1e9

static const Field fields[] = {
    {FIELD(WindowSpec, length, INT), .range = BETWEEN(1, MAX_EXTENT), .fallback = "null",
     .help = "the rows in a sample; by default as many as the model's shape has steps"},
    {FIELD(WindowSpec, stride, INT), .range = BETWEEN(1, MAX_EXTENT), .fallback = "null",
     .help = "the rows from one sample to the next; by default as in the other sources, or 1"},
    {FIELD(WindowSpec, sampling_rate, INT), .range = BETWEEN(1, MAX_EXTENT), .fallback = "null",
     .help = "the rows from one step of a sample to the next; by default 1"},
    {FIELD(WindowSpec, offset, INT), .range = BETWEEN(0, MAX_EXTENT), .fallback = "null",
     .help = "the row at which the first sample begins; by default 0"},
    {0},
};

static const Misnomer misnomers[] = {
    {"sequence_length", "write length"},
    {"sequence_stride", "write stride"},
    {"start_index", "write offset, or give the source rows: A..B"},
    {"end_index", "give the source rows: A..B"},
    {0},
};

const Record window_record = {
    .size = sizeof(WindowSpec),
    .fields = fields,
    .shorthand = "length",
    .is_terse = true,
    .misnomers = misnomers,
};

bool window_has_row(const WindowSpec *window, size_t row)
{
    if (row < window_row(window, 0) || row > window_last_row(window))
        return false;
    return (row - window_row(window, 0)) % (size_t)window->sampling_rate == 0;
}

Shape window_sample_shape(const WindowSpec *window, Shape row)
{
    if (!window->length)
        return row;
    Shape sample = SHAPE(window_steps(window));
    for (size_t axis = 0; axis < row.rank && sample.rank < MAX_RANK; axis++)
        sample.dims[sample.rank++] = row.dims[axis];
    return sample;
}
