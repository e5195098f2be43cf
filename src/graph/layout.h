/* How a tensor lies in memory, seen as a matrix whose columns are its last axis. */
#pragma once

#include "base/shape.h"
#include "kernels/kernels.h"

typedef struct Layout {
    size_t rows, columns;
    size_t stride, panel; /* element (i, j) is at i * stride + panel_at(panel, j) */
    size_t size;          /* in floats, with any padding */
    bool packed;
} Layout;

/* Row-major, as in Keras. */
Layout layout_plain(Shape shape);

/* Panel after panel, so that a thread's columns are one run of memory and a gemm reads them in
 * order. The last panel is padded with zeros. */
Layout layout_packed(Shape shape);

/* One sample of a batch: row-major, but flat samples are padded to whole cache lines, so that
 * threads that own different columns share none. */
Layout layout_sample(Shape shape);

static inline size_t layout_at(const Layout *layout, size_t row, size_t column)
{
    return row * layout->stride + panel_at(layout->panel, column);
}

/* Copies between a tensor in `layout` and a row-major one. Padding is left alone. */
void layout_export(const Layout *layout, const float *stored, float *plain);
void layout_import(const Layout *layout, float *stored, const float *plain);

typedef struct Span {
    size_t first, count;
} Span;

static inline size_t span_end(Span span)
{
    return span.first + span.count;
}

/* One shard's part of [0, total), cut at multiples of `grain`. It may be empty. */
static inline Span span_share(size_t total, size_t grain, size_t shard, size_t shards)
{
    size_t grains = divide_up(total, grain);
    size_t first = size_min(divide_up(grains * shard, shards) * grain, total);
    size_t end = size_min(divide_up(grains * (shard + 1), shards) * grain, total);
    return (Span){first, end - first};
}

/* One shard's part of the memory. */
Span layout_share(const Layout *layout, size_t shard, size_t shards);

/* Whether that part is the shard's columns: in a vector, or a packed matrix with a panel for each
 * shard. */
bool layout_shares_columns(const Layout *layout, size_t shards);
