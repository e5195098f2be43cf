#include "ops/image/resize.h"

#include <string.h>

#include "graph/autodiff.h"
#include "graph/task.h"

Resize resize_whole(Shape from, Interpolation interpolation)
{
    return (Resize){
        .rows = {0, from.dims[0]}, .columns = {0, from.dims[1]}, .interpolation = interpolation};
}

Resize resize_centre(Shape from, Shape to, Interpolation interpolation)
{
    size_t height = from.dims[0], width = from.dims[1];
    size_t rows = size_max(size_min(height, width * to.dims[0] / to.dims[1]), 1);
    size_t columns = size_max(size_min(width, height * to.dims[1] / to.dims[0]), 1);
    return (Resize){.rows = {(height - rows) / 2, rows},
                    .columns = {(width - columns) / 2, columns},
                    .interpolation = interpolation};
}

/* How far into the window the centre of a pixel of the result is. One that lands on the border of
 * two pixels goes to either by rounding, so these are TensorFlow's own steps in float32. */
static float centre_in(Span window, size_t count, size_t index)
{
    return ((float)index + 0.5F) * ((float)window.count / (float)count);
}

size_t resize_nearest(Span window, size_t count, size_t index)
{
    return window.first + size_min((size_t)centre_in(window, count, index), window.count - 1);
}

/* Two places along an axis of the source, and the share that the second has in a pixel. */
typedef struct Neighbours {
    size_t before, after;
    float share;
} Neighbours;

static inline Neighbours neighbours_of(const Resize *resize, Span window, size_t count,
                                       size_t index)
{
    if (resize->interpolation == INTERPOLATION_NEAREST) {
        size_t nearest = resize_nearest(window, count, index);
        return (Neighbours){.before = nearest, .after = nearest};
    }
    float centre = centre_in(window, count, index), at = centre < 0.5F ? 0 : centre - 0.5F;
    size_t last = window.count - 1, before = size_min((size_t)at, last);
    return (Neighbours){.before = window.first + before,
                        .after = window.first + size_min(before + 1, last),
                        .share = at - (float)before};
}

/* Adds `share` of one row of the source to one of the result, or the other way if `backward`. */
static inline void add_row(const Resize *resize, float *source, float *result, Shape to,
                           float share, bool backward)
{
    size_t width = to.dims[1], channels = to.dims[2];
    for (size_t column = 0; column < width; column++, result += channels) {
        Neighbours across = neighbours_of(resize, resize->columns, width, column);
        float *left = source + across.before * channels, *right = source + across.after * channels;
        float of_left = share * (1 - across.share), of_right = share * across.share;
        for (size_t c = 0; c < channels; c++) {
            if (backward) {
                left[c] += of_left * result[c];
                right[c] += of_right * result[c];
            } else {
                result[c] += of_left * left[c] + of_right * right[c];
            }
        }
    }
}

/* Backward, `sources` and `results` are gradients, and the former is written. */
static inline void resample(const Resize *resize, Matrix sources, Shape from, Matrix results,
                            Shape to, bool backward)
{
    size_t source_pitch = from.dims[1] * from.dims[2], result_pitch = to.dims[1] * to.dims[2];
    Matrix written = backward ? sources : results;
    for (size_t sample = 0; sample < results.rows; sample++) {
        float *source = matrix_row(sources, sample), *result = matrix_row(results, sample);
        memset(matrix_row(written, sample), 0, written.columns * sizeof *written.data);
        for (size_t row = 0; row < to.dims[0]; row++, result += result_pitch) {
            Neighbours down = neighbours_of(resize, resize->rows, to.dims[0], row);
            float *above = source + down.before * source_pitch;
            float *below = source + down.after * source_pitch;
            add_row(resize, above, result, to, 1 - down.share, backward);
            if (down.share > 0)
                add_row(resize, below, result, to, down.share, backward);
        }
    }
}

static void forward(const Task *task)
{
    const Node *node = task->node;
    resample(node->params, task_flat_in(task, OP_INPUT), node->in[OP_INPUT]->shape,
             task_flat_out(task, OP_OUTPUT), node->out[OP_OUTPUT]->shape, false);
}

static void gradient(const Task *task)
{
    const Node *node = task->node;
    resample(node->params, task_flat_out(task, OP_OUTPUT), node->out[OP_OUTPUT]->shape,
             task_flat_in(task, BACKWARD_DY), node->in[BACKWARD_DY]->shape, true);
}

static const Op op_resize_gradient = {
    .name = "resize_gradient",
    .run = gradient,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static void backward(Graph *graph, const Node *node)
{
    emit_input_gradient(graph, node, &op_resize_gradient, VALUES(node_dy(node)));
}

static const Op op_resize = {
    .name = "resize",
    .run = forward,
    .backward = backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

Value *emit_resize(Graph *graph, Value *x, Resize resize, Shape to)
{
    const Resize *params = pool_copy(graph->pool, &resize, sizeof resize);
    Node *node = graph_node(graph, &op_resize, BY_SAMPLES, params, VALUES(x));
    return node_batch_output(graph, node, to);
}
