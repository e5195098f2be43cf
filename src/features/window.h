/* The `window` option, by which a sample is several rows of its source. Sample i has the rows
 *
 *     i * stride + offset + k * sampling_rate,    for 0 <= k < length
 */
#pragma once

#include "spec/field.h"

/* Zero is no window. What a spec leaves out is FIELD_NO_INT, until feed_bind_window settles it. */
typedef struct WindowSpec {
    long length, stride, sampling_rate, offset;
} WindowSpec;

extern const Record window_record;

/* The rows in a sample: one if there is no window. */
static inline size_t window_steps(const WindowSpec *window)
{
    return window->length > 0 ? (size_t)window->length : 1;
}

/* Where a step lies, counted from the row at which its sample begins. */
static inline size_t window_row(const WindowSpec *window, size_t step)
{
    return (size_t)window->offset + step * (size_t)window->sampling_rate;
}

static inline size_t window_last_row(const WindowSpec *window)
{
    return window_row(window, window_steps(window) - 1);
}

/* Whether one of its steps lies at `row`. */
bool window_has_row(const WindowSpec *window, size_t row);

/* The shape of a sample, from that of a row. */
Shape window_sample_shape(const WindowSpec *window, Shape row);
