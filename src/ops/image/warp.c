#include "ops/image/warp.h"

#include <string.h>

#include "graph/autodiff.h"

AffineMap affine_map_identity(Shape image)
{
    return (AffineMap){.rows = {0, image.dims[0]},
                       .columns = {0, image.dims[1]},
                       .y = {.per_row = 1},
                       .x = {.per_column = 1}};
}

/* The centres of pixels are half a pixel in from their corners. */
AffineMap affine_map_resize(Span rows, Span columns, Shape to)
{
    float down = (float)rows.count / (float)to.dims[0];
    float across = (float)columns.count / (float)to.dims[1];
    return (AffineMap){.rows = rows,
                       .columns = columns,
                       .y = {.per_row = down, .offset = (down - 1) / 2},
                       .x = {.per_column = across, .offset = (across - 1) / 2}};
}

/* Brings a position outside [0, length - 1] back in, with TensorFlow's arithmetic. */
static float bring_inside(float at, float length, FillMode fill)
{
    float last = length - 1;
    if (fill == FILL_CONSTANT)
        return fminf(fmaxf(at, -2), length + 1); /* outside is outside, and this fits an integer */
    if (fill == FILL_REFLECT) {
        at = fmodf(at, 2 * length);
        if (at < -length)
            at += 2 * length;
        else if (at < 0)
            at = -at - 1;
        if (at >= length)
            at = 2 * length - at - 1;
    } else if (fill == FILL_WRAP && last > 0) {
        at += length * (at < 0 ? truncf(-at / last) + 1 : -truncf(at / last));
    }
    return fminf(fmaxf(at, 0), last);
}

/* Two neighbours along one axis, and their shares. One that is outside the window has none. */
typedef struct AxisTaps {
    size_t index[2];
    float share[2];
} AxisTaps;

static inline AxisTaps find_taps(const Warp *warp, float at, Span window)
{
    long length = (long)window.count;
    if (!(at >= 0 && at <= (float)(length - 1)))
        at = bring_inside(at, (float)length, warp->fill_mode);
    if (warp->interpolation == INTERPOLATION_NEAREST)
        at = (float)(long)(at + copysignf(0.5F, at));
    long before = (long)at - ((float)(long)at > at); /* floor, without the call */
    float part = at - (float)before;
    bool inside[] = {before >= 0 && before < length, before >= -1 && before + 1 < length};
    return (AxisTaps){.index = {window.first + (inside[0] ? (size_t)before : 0),
                                window.first + (inside[1] ? (size_t)(before + 1) : 0)},
                      .share = {inside[0] ? 1 - part : 0, inside[1] ? part : 0}};
}

/* The four pixels of the source that one pixel of the result is made of. */
typedef struct PixelBlend {
    float *pixels[4];
    float shares[4];
    float fill; /* what the outside adds */
} PixelBlend;

static inline float coordinate_at(AffineCoordinate coordinate, float row, float column)
{
    return coordinate.per_row * row + coordinate.per_column * column + coordinate.offset;
}

static inline PixelBlend find_blend(const Warp *warp, const AffineMap *map, float *source,
                                    const Shape *from, float row, float column)
{
    AxisTaps y = find_taps(warp, coordinate_at(map->y, row, column), map->rows);
    AxisTaps x = find_taps(warp, coordinate_at(map->x, row, column), map->columns);
    PixelBlend blend = {.fill = 0};
    for (size_t i = 0; i < 4; i++) {
        blend.pixels[i] =
            source + (y.index[i / 2] * from->dims[1] + x.index[i % 2]) * from->dims[2];
        blend.shares[i] = y.share[i / 2] * x.share[i % 2];
    }
    if (warp->fill_mode == FILL_CONSTANT)
        blend.fill =
            (float)warp->fill_value * (1 - (y.share[0] + y.share[1]) * (x.share[0] + x.share[1]));
    return blend;
}

static inline void blend_pixel(const PixelBlend *blend, float *pixel, size_t channels)
{
    for (size_t c = 0; c < channels; c++)
        pixel[c] = blend->shares[0] * blend->pixels[0][c] + blend->shares[1] * blend->pixels[1][c] +
                   blend->shares[2] * blend->pixels[2][c] + blend->shares[3] * blend->pixels[3][c] +
                   blend->fill;
}

static inline void spread_gradient(const PixelBlend *blend, const float *pixel, size_t channels)
{
    for (size_t i = 0; i < 4; i++)
        for (size_t c = 0; c < channels; c++)
            blend->pixels[i][c] += blend->shares[i] * pixel[c];
}

/* Whether the result's `count` pixels along an axis are whole neighbours within the window. */
static bool steps_whole(float step, float drift, float start, size_t count, Span window)
{
    float end = start + step * (float)(count - 1);
    return fabsf(step) == 1 && drift == 0 && start == truncf(start) && fminf(start, end) >= 0 &&
           fmaxf(start, end) < (float)window.count;
}

/* Flips and crops need no blending. Returns false, having done nothing, for any other map. */
static bool copy_pixels(const AffineMap *map, const float *source, Shape from, float *result,
                        Shape to)
{
    if (!steps_whole(map->y.per_row, map->y.per_column, map->y.offset, to.dims[0], map->rows) ||
        !steps_whole(map->x.per_column, map->x.per_row, map->x.offset, to.dims[1], map->columns))
        return false;
    size_t channels = to.dims[2], width = to.dims[1];
    size_t top = map->rows.first + (size_t)map->y.offset;
    size_t left = map->columns.first + (size_t)map->x.offset;
    for (size_t row = 0; row < to.dims[0]; row++, result += width * channels) {
        const float *line =
            source + (map->y.per_row > 0 ? top + row : top - row) * from.dims[1] * channels;
        if (map->x.per_column > 0)
            memcpy(result, line + left * channels, width * channels * sizeof *result);
        else
            for (size_t c = 0; c < channels; c++)
                for (size_t column = 0; column < width; column++)
                    result[column * channels + c] = line[(left - column) * channels + c];
    }
    return true;
}

/* Backward, `sources` and `results` are gradients, and the former is written. */
static void resample(const Task *task, Matrix sources, Shape from, Matrix results, Shape to,
                     bool backward)
{
    const Warp *warp = task->node->params;
    for (size_t sample = 0; sample < results.rows; sample++) {
        Random random = {.key = layer_rng_key(&warp->rng, task, sample)};
        AffineMap map = warp->choose(warp->options, &random, from, to);
        float *source = matrix_row(sources, sample), *pixel = matrix_row(results, sample);
        if (backward)
            memset(source, 0, sources.columns * sizeof *source);
        else if (copy_pixels(&map, source, from, pixel, to))
            continue;
        for (size_t row = 0; row < to.dims[0]; row++) {
            for (size_t column = 0; column < to.dims[1]; column++, pixel += to.dims[2]) {
                PixelBlend blend = find_blend(warp, &map, source, &from, (float)row, (float)column);
                if (backward)
                    spread_gradient(&blend, pixel, to.dims[2]);
                else
                    blend_pixel(&blend, pixel, to.dims[2]);
            }
        }
    }
}

static void warp_forward(const Task *task)
{
    resample(task, task_flat_in(task, OP_INPUT), task->node->in[OP_INPUT]->shape,
             task_flat_out(task, OP_OUTPUT), task->node->out[OP_OUTPUT]->shape, false);
}

static void warp_gradient(const Task *task)
{
    resample(task, task_flat_out(task, OP_OUTPUT), task->node->out[OP_OUTPUT]->shape,
             task_flat_in(task, OP_INPUT), task->node->in[OP_INPUT]->shape, true);
}

static const Op op_warp_gradient = {
    .name = "warp_gradient",
    .run = warp_gradient,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static void warp_backward(Graph *graph, const Node *node)
{
    emit_input_gradient(graph, node, &op_warp_gradient, VALUES(node_dy(node)));
}

static const Op op_warp = {
    .name = "warp",
    .run = warp_forward,
    .backward = warp_backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

Value *emit_warp(Graph *graph, Value *x, Warp warp, Shape to)
{
    const Warp *params = pool_copy(graph->pool, &warp, sizeof warp);
    return node_batch_output(graph, graph_node(graph, &op_warp, BY_SAMPLES, params, VALUES(x)), to);
}
