#include "ops/image/warp.h"

#include "formats/onnx/builder.h"

const char *const fill_names[] = {"reflect", "constant", "wrap", "nearest", NULL};
const char *const interpolation_names[] = {"nearest", "bilinear", NULL};

View view_whole(Shape image)
{
    return (View){{0, image.dims[0]}, {0, image.dims[1]}, {1, 0, 0}, {0, 1, 0}};
}

/* The centres of pixels are half a pixel in from their corners. */
View view_resized(Span rows, Span columns, Shape to)
{
    float down = (float)rows.count / (float)to.dims[0];
    float across = (float)columns.count / (float)to.dims[1];
    return (View){rows, columns, {down, 0, (down - 1) / 2}, {0, across, (across - 1) / 2}};
}

/* Brings a position outside [0, length - 1] back in, with TensorFlow's arithmetic. */
static float fold(float at, float length, Fill fill)
{
    float last = length - 1;
    if (fill == FILL_CONSTANT)
        return fminf(fmaxf(at, -2), length + 1); /* outside is outside, and this fits an integer */
    if (fill == FILL_REFLECT) {
        at = fmodf(at, 2 * length);
        at = at < -length ? at + 2 * length : at < 0 ? -at - 1 : at;
        at = at >= length ? 2 * length - at - 1 : at;
    } else if (fill == FILL_WRAP && last > 0) {
        at += length * (at < 0 ? truncf(-at / last) + 1 : -truncf(at / last));
    }
    return fminf(fmaxf(at, 0), last);
}

/* Two neighbours along one axis, and their shares. One that is outside the window has none. */
typedef struct Taps {
    size_t index[2];
    float share[2];
} Taps;

static inline Taps find_taps(const Warp *warp, float at, Span window)
{
    long length = (long)window.count;
    if (!(at >= 0 && at <= (float)(length - 1)))
        at = fold(at, (float)length, warp->fill_mode);
    if (warp->interpolation == INTERPOLATION_NEAREST)
        at = (float)(long)(at + copysignf(0.5F, at));
    long before = (long)at - ((float)(long)at > at);
    float part = at - (float)before;
    bool inside[] = {before >= 0 && before < length, before >= -1 && before + 1 < length};
    return (Taps){{window.first + (inside[0] ? (size_t)before : 0),
                   window.first + (inside[1] ? (size_t)(before + 1) : 0)},
                  {inside[0] ? 1 - part : 0, inside[1] ? part : 0}};
}

/* The four pixels of the source that one pixel of the result is made of. */
typedef struct Blend {
    float *pixels[4];
    float shares[4];
    float fill; /* what the outside adds */
} Blend;

static inline Blend find_blend(const Warp *warp, const View *view, float *source, const Shape *from,
                               float row, float column)
{
    Taps y = find_taps(warp, view->y[0] * row + view->y[1] * column + view->y[2], view->rows);
    Taps x = find_taps(warp, view->x[0] * row + view->x[1] * column + view->x[2], view->columns);
    Blend blend = {.fill = 0};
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

static inline void gather(const Blend *blend, float *pixel, size_t channels)
{
    for (size_t c = 0; c < channels; c++)
        pixel[c] = blend->shares[0] * blend->pixels[0][c] + blend->shares[1] * blend->pixels[1][c] +
                   blend->shares[2] * blend->pixels[2][c] + blend->shares[3] * blend->pixels[3][c] +
                   blend->fill;
}

static inline void scatter(const Blend *blend, const float *pixel, size_t channels)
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

/* Flips and crops need no blending. Returns false, having done nothing, for any other view. */
static bool copy_pixels(const View *view, const float *source, Shape from, float *result, Shape to)
{
    if (!steps_whole(view->y[0], view->y[1], view->y[2], to.dims[0], view->rows) ||
        !steps_whole(view->x[1], view->x[0], view->x[2], to.dims[1], view->columns))
        return false;
    size_t channels = to.dims[2], width = to.dims[1];
    size_t top = view->rows.first + (size_t)view->y[2];
    size_t left = view->columns.first + (size_t)view->x[2];
    for (size_t row = 0; row < to.dims[0]; row++, result += width * channels) {
        const float *line =
            source + (view->y[0] > 0 ? top + row : top - row) * from.dims[1] * channels;
        if (view->x[1] > 0)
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
        Random random = {.key = task_seeded_key(task, sample, warp->seed)};
        View view = warp->choose(task->node->layer->spec.options, &random, from, to);
        float *source = matrix_row(sources, sample), *pixel = matrix_row(results, sample);
        if (backward)
            memset(source, 0, sources.columns * sizeof *source);
        else if (copy_pixels(&view, source, from, pixel, to))
            continue;
        for (size_t row = 0; row < to.dims[0]; row++) {
            for (size_t column = 0; column < to.dims[1]; column++, pixel += to.dims[2]) {
                Blend blend = find_blend(warp, &view, source, &from, (float)row, (float)column);
                if (backward)
                    scatter(&blend, pixel, to.dims[2]);
                else
                    gather(&blend, pixel, to.dims[2]);
            }
        }
    }
}

static void warp_forward(const Task *task)
{
    resample(task, task_flat_in(task, 0), task->node->in[0]->shape, task_flat_out(task, 0),
             task->node->out[0]->shape, false);
}

static void warp_gradient(const Task *task)
{
    resample(task, task_flat_out(task, 0), task->node->out[0]->shape, task_flat_in(task, 0),
             task->node->in[0]->shape, true);
}

static const Op op_warp_gradient = {.name = "warp_gradient", .run = warp_gradient};

static void derive_warp(Graph *graph, const Node *node, Value *dy)
{
    Node *chain = graph_node(graph, &op_warp_gradient, BY_SAMPLES, node->params, VALUES(dy));
    graph_add_gradient(graph, node->in[0], node_batch_output(graph, chain, node->in[0]->shape));
}

static const Op op_warp = {.name = "warp", .run = warp_forward, .derive = derive_warp};

Value *emit_warp(Graph *graph, Value *x, Warp warp, Shape to)
{
    const Warp *params = pool_copy(graph->pool, &warp, sizeof warp);
    return node_batch_output(graph, graph_node(graph, &op_warp, BY_SAMPLES, params, VALUES(x)), to);
}

/* By sizes, because a scale such as 7/3 may be rounded to give a pixel too few. */
OnnxValue *resize_to_onnx(Onnx *onnx, OnnxValue *x, Interpolation interpolation, Shape to)
{
    x = onnx_channels_first(onnx, x);
    OnnxValue *sizes = ONNX_OP(onnx, "Shape", x);
    onnx_set_int(onnx, "end", 1);
    Integers image = INTEGERS((int64_t)to.dims[2], (int64_t)to.dims[0], (int64_t)to.dims[1]);
    sizes = ONNX_OP(onnx, "Concat", sizes, onnx_integers(onnx, image));
    onnx_set_int(onnx, "axis", 0);
    OnnxValue *y = ONNX_OP(onnx, "Resize", x, NULL, NULL, sizes);
    onnx_set_text(onnx, "mode", interpolation == INTERPOLATION_BILINEAR ? "linear" : "nearest");
    return y;
}
