/* Winograd's transforms, with the channels along the vectors. Each goes down a tile's columns and
 * then along its rows. The points come in pairs, +p and -p, which share their even and odd terms.
 */
#pragma once

#include "kernels/simd/vector.h"

#define FOR_POINTS(index, count) FOR_UP_TO (index, count, WINOGRAD_POINTS)

typedef struct Line {
    Vec at[WINOGRAD_POINTS];
} Line;

typedef enum LineTransform { LINE_WINDOW, LINE_EVALUATE, LINE_COMBINE } LineTransform;

/* a + factor * b */
SPECIALIZED Vec plus_times(Vec a, float factor, Vec b)
{
    return vec_fma(vec_splat(factor), b, a);
}

SPECIALIZED Line window_line(Line line)
{
    const Vec *d = line.at;
    Vec even_1 = plus_times(d[4], -4, d[2]), odd_1 = plus_times(d[3], -4, d[1]);
    Vec even_2 = d[4] - d[2], odd_2 = d[3] - d[1];
    return (Line){{plus_times(even_2, 4, d[0] - d[2]), even_1 + odd_1, even_1 - odd_1,
                   plus_times(even_2, 2, odd_2), plus_times(even_2, -2, odd_2),
                   plus_times(d[5] - d[3], -4, odd_2)}};
}

SPECIALIZED Line evaluate_line(Line line, size_t count)
{
    const Vec *c = line.at;
    Vec even_1 = c[0], odd_1 = c[1], even_2 = c[0], odd_2 = c[1], last = c[1];
    if (count > 2) {
        even_1 += last = c[2];
        even_2 = plus_times(even_2, 4, last);
    }
    if (count > 3) {
        odd_1 += last = c[3];
        odd_2 = plus_times(odd_2, 4, last);
    }
    if (count > 4) {
        even_1 += last = c[4];
        even_2 = plus_times(even_2, 16, last);
    }
    return (Line){{c[0], even_1 + odd_1, even_1 - odd_1, plus_times(even_2, 2, odd_2),
                   plus_times(even_2, -2, odd_2), last}};
}

SPECIALIZED Line combine_line(Line line, size_t count)
{
    const Vec *m = line.at;
    Vec even_1 = m[1] + m[2], odd_1 = m[1] - m[2], even_2 = m[3] + m[4], odd_2 = m[3] - m[4];
    Line sums = {{m[0] + even_1 + even_2, plus_times(odd_1, 2, odd_2),
                  plus_times(even_1, 4, even_2), plus_times(odd_1, 8, odd_2),
                  plus_times(even_1, 16, even_2)}};
    FOR_POINTS (i, count)
        if (i + 1 == count)
            sums.at[i] += m[5];
    return sums;
}

SPECIALIZED Line scale_line(Line line)
{
    FOR_POINTS (i, WINOGRAD_POINTS - 1)
        line.at[i] *= winograd_scale(i);
    return line;
}

/* What selects a variant of transform_lanes. Each member is a constant where speed matters. */
typedef struct TileForm {
    LineTransform transform;
    size_t height, width;
    bool scaled;
} TileForm;

/* `pixels` is how many the line has before it is evaluated, or after it is combined. */
SPECIALIZED Line transform_line(TileForm form, Line line, size_t pixels)
{
    if (form.transform == LINE_WINDOW)
        return window_line(line);
    if (form.transform == LINE_COMBINE)
        return combine_line(form.scaled ? scale_line(line) : line, pixels);
    line = evaluate_line(line, pixels);
    return form.scaled ? scale_line(line) : line;
}

/* Finishes and stores the pixels, from columns of results. The outer loop is left rolled, since its
 * branches would otherwise make up most of the code. */
SPECIALIZED void put_pixels(const WinogradTile *tile, TileForm form, const Line *columns, size_t c,
                            size_t left)
{
    const Vec bias = tile->bias ? vec_get(tile->bias + c, left) : vec_zero();
    const ptrdiff_t addend = tile->addend_offset, gate = tile->gate_offset;
    const bool accumulate = tile->accumulate;
    const Rectifier relu = tile->relu;
    const size_t at = tile->shift + c;
    for (size_t i = 0; i < form.height; i++) {
        FOR_UP_TO (j, form.width, WINOGRAD_POINTS - 1) {
            if (!tile->pixels[i][j])
                continue;
            float *pixel = tile->pixels[i][j] + at;
            Vec value = columns[j].at[i] + bias;
            if (accumulate)
                value += vec_get(pixel + addend, left);
            if (relu)
                value = vec_rectify(relu, value);
            if (gate)
                value = vec_gate(vec_get(pixel + gate, left), value);
            vec_put(pixel, value, left);
        }
    }
}

/* One vector of channels from `c`, of which `left` exist. */
SPECIALIZED void transform_lanes(const WinogradTile *tile, TileForm form, size_t c, size_t left)
{
    const bool combines = form.transform == LINE_COMBINE;
    const size_t point_rows = winograd_rows(form.height), stride = tile->point_stride;
    const size_t rows_in = combines ? point_rows : form.height;
    const size_t rows_out = combines ? form.height : point_rows;
    const size_t columns_in = combines ? WINOGRAD_POINTS : form.width;
    const size_t at = tile->shift + c;
    float *point = tile->points + c;

    Line rows[WINOGRAD_POINTS] = {0};
    FOR_POINTS (i, rows_in) {
        Line row = {0};
        FOR_POINTS (j, columns_in) {
            row.at[j] = vec_get(combines ? point : tile->pixels[i][j] + at, left);
            point += combines ? stride : 0;
        }
        rows[i] = transform_line(form, row, form.width);
    }

    Line results[WINOGRAD_POINTS];
    FOR_POINTS (j, combines ? form.width : WINOGRAD_POINTS) {
        Line column = {0};
        FOR_POINTS (i, rows_in)
            column.at[i] = rows[i].at[j];
        if (form.height > 1)
            column = transform_line(form, column, form.height);
        FOR_POINTS (i, rows_out) {
            if (combines)
                results[j].at[i] = column.at[i];
            else
                vec_put(point + (i * WINOGRAD_POINTS + j) * stride, column.at[i], left);
        }
    }
    if (combines)
        put_pixels(tile, form, results, c, left);
}

/* Whole vectors from channel 0. Returns where they end. */
SPECIALIZED size_t transform_vectors(const WinogradTile *tile, TileForm form)
{
    size_t c = 0;
    for (; c + LANES <= tile->channels; c += LANES)
        transform_lanes(tile, form, c, LANES);
    return c;
}

SPECIALIZED void transform_tile(const WinogradTile *tile, TileForm form)
{
    size_t c = transform_vectors(tile, form);
    if (c < tile->channels)
        transform_lanes(tile, form, c, tile->channels % LANES);
}

/* The tiles and the taps of a kernel of size 3 get code of their own. */
SPECIALIZED void transform_any_tile(const WinogradTile *tile, LineTransform transform)
{
    const TileForm any = {transform, tile->height, tile->width, tile->scaled};
    size_t c = 0;
    if (any.height == 4 && any.width == 4 && !any.scaled) {
        transform_tile(tile, (TileForm){transform, 4, 4, false});
        return;
    }
    if (any.height == 1 && any.width == 4 && !any.scaled)
        c = transform_vectors(tile, (TileForm){transform, 1, 4, false});
    else if (any.height == 3 && any.width == 3 && any.scaled)
        c = transform_vectors(tile, (TileForm){transform, 3, 3, true});
    for (; c < tile->channels; c += LANES)
        transform_lanes(tile, any, c, tile->channels - c);
}

static void winograd_window(const WinogradTile *tile)
{
    if (tile->height == 1)
        transform_tile(tile, (TileForm){LINE_WINDOW, 1, WINOGRAD_POINTS, false});
    else
        transform_tile(tile, (TileForm){LINE_WINDOW, WINOGRAD_POINTS, WINOGRAD_POINTS, false});
}

static void winograd_evaluate(const WinogradTile *tile)
{
    transform_any_tile(tile, LINE_EVALUATE);
}

static void winograd_combine(const WinogradTile *tile)
{
    transform_any_tile(tile, LINE_COMBINE);
}
