#include "graph/layout.h"

#include <string.h>

Layout layout_plain(Shape shape)
{
    size_t columns = shape_last(shape), rows = shape_size(shape_without_last(shape));
    return (Layout){.rows = rows,
                    .columns = columns,
                    .stride = columns,
                    .panel = PANEL,
                    .size = size_mul(rows, columns)};
}

Layout layout_packed(Shape shape)
{
    Layout layout = layout_plain(shape);
    layout.stride = PANEL;
    layout.panel = size_mul(layout.rows, PANEL);
    layout.size = size_mul(layout.rows, round_up(layout.columns, PANEL));
    layout.packed = true;
    return layout;
}

Layout layout_sample(Shape shape)
{
    Layout layout = layout_plain(shape);
    if (shape.rank == 1 && layout.columns > PANEL) {
        layout.stride = round_up(layout.columns, PANEL);
        /* Rows a large power of two apart would all fall in the same few sets of the cache. */
        if (layout.stride % (8 * PANEL) == 0)
            layout.stride += PANEL;
        layout.size = layout.stride;
    }
    return layout;
}

/* A band of rows at a time, so that both layouts are read or written in runs of several lines. */
static void copy(const Layout *to_layout, float *to, const Layout *from_layout, const float *from)
{
    enum { BAND = 8 };
    const size_t rows = to_layout->rows, columns = to_layout->columns;
    for (size_t top = 0; top < rows; top += BAND) {
        for (size_t column = 0; column < columns; column += PANEL) {
            for (size_t row = top; row < size_min(top + BAND, rows); row++) {
                float *out = to + layout_at(to_layout, row, column);
                const float *in = from + layout_at(from_layout, row, column);
                if (columns - column >= PANEL)
                    memcpy(out, in, PANEL * sizeof *in);
                else
                    memcpy(out, in, (columns - column) * sizeof *in);
            }
        }
    }
}

void layout_export(const Layout *layout, const float *stored, float *plain)
{
    Layout rows = layout_plain(SHAPE(layout->rows, layout->columns));
    copy(&rows, plain, layout, stored);
}

void layout_import(const Layout *layout, float *stored, const float *plain)
{
    Layout rows = layout_plain(SHAPE(layout->rows, layout->columns));
    copy(layout, stored, &rows, plain);
}

bool layout_shares_columns(const Layout *layout, size_t shards)
{
    if (layout->packed)
        return layout->size >= shards * layout->panel;
    return layout->rows == 1;
}

Span layout_share(const Layout *layout, size_t shard, size_t shards)
{
    bool by_panels = layout->packed && layout_shares_columns(layout, shards);
    return span_share(layout->size, by_panels ? layout->panel : PANEL, shard, shards);
}
