#include "ops/dense/batch_dot.h"

#include "graph/autodiff.h"
#include "graph/task.h"

/* A sample as the matrix [vectors, length] of its vectors along one axis. */
typedef struct AxisVectors {
    size_t count, length;
    size_t step; /* from one element of a vector to the next: the size of the later axes */
} AxisVectors;

static AxisVectors vectors_along(Shape shape, size_t axis)
{
    AxisVectors vectors = {.length = shape.dims[axis], .step = 1};
    vectors.count = shape_size(shape) / vectors.length;
    for (size_t later = axis + 1; later < shape.rank; later++)
        vectors.step *= shape.dims[later];
    return vectors;
}

static size_t vector_start(AxisVectors vectors, size_t index)
{
    return index / vectors.step * vectors.step * vectors.length + index % vectors.step;
}

/* Copies a sample's vectors to `out`, with these distances between vectors and between elements. */
static void pack(float *out, size_t vector_stride, size_t element_stride, const float *sample,
                 AxisVectors vectors)
{
    for (size_t v = 0; v < vectors.count; v++) {
        const float *vector = sample + vector_start(vectors, v);
        for (size_t k = 0; k < vectors.length; k++)
            out[v * vector_stride + k * element_stride] = vector[k * vectors.step];
    }
}

typedef struct BatchDot {
    AxisVectors a, b;
} BatchDot;

/* y [a.count, b.count] = A B' */
static void forward(const Task *task)
{
    const BatchDot *dot = task->node->params;
    Matrix a = task_flat_in(task, BINARY_A), b = task_flat_in(task, BINARY_B);
    Matrix y = task_flat_out(task, OP_OUTPUT);
    if (y.columns == 1) { /* two plain vectors, as in a recommender or a siamese net */
        for (size_t i = 0; i < y.rows; i++)
            *matrix_row(y, i) = task->kernels->dot(matrix_row(a, i), matrix_row(b, i), a.columns);
        return;
    }
    float *left = task->scratch, *right = left + a.columns;
    for (size_t i = 0; i < y.rows; i++) {
        pack(left, dot->a.length, 1, matrix_row(a, i), dot->a);
        pack(right, 1, dot->b.count, matrix_row(b, i), dot->b);
        task->kernels->gemm(&(Gemm){.rows = dot->a.count,
                                    .columns = dot->b.count,
                                    .depth = dot->a.length,
                                    .a = left,
                                    .a_rows = {.stride = dot->a.length},
                                    .a_depth = {.stride = 1},
                                    .b = right,
                                    .b_stride = dot->b.count,
                                    .b_panel = PANEL,
                                    .c = matrix_row(y, i),
                                    .c_rows = {.stride = dot->b.count},
                                    .c_panel = PANEL});
    }
}

/* The gradient of one side. dy has these distances between that side's vectors and the other's. */
typedef struct BatchDotGradient {
    AxisVectors own, other;
    size_t own_stride, other_stride;
} BatchDotGradient;

/* Each vector's gradient is the sum of the other side's vectors, weighted by dy. */
static void gradient(const Task *task)
{
    const BatchDotGradient *side = task->node->params;
    Matrix dy = task_flat_in(task, BACKWARD_DY), other = task_flat_in(task, BACKWARD_SAVED);
    Matrix dx = task_flat_out(task, OP_OUTPUT);
    size_t length = side->own.length;
    float *packed = task->scratch, *result = packed + other.columns;
    for (size_t i = 0; i < dx.rows; i++) {
        pack(packed, length, 1, matrix_row(other, i), side->other);
        task->kernels->gemm(&(Gemm){.rows = side->own.count,
                                    .columns = length,
                                    .depth = side->other.count,
                                    .a = matrix_row(dy, i),
                                    .a_rows = {.stride = side->own_stride},
                                    .a_depth = {.stride = side->other_stride},
                                    .b = packed,
                                    .b_stride = length,
                                    .b_panel = PANEL,
                                    .c = result,
                                    .c_rows = {.stride = length},
                                    .c_panel = PANEL});
        for (size_t v = 0; v < side->own.count; v++) {
            float *vector = matrix_row(dx, i) + vector_start(side->own, v);
            for (size_t k = 0; k < length; k++)
                vector[k * side->own.step] = result[v * length + k];
        }
    }
}

static const Op op_batch_dot_gradient = {
    .name = "batch_dot_gradient",
    .run = gradient,
    .inputs = {[BACKWARD_DY] = REQUIRED(SAMPLES), [BACKWARD_SAVED] = REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static void add_gradient(Graph *graph, const Node *dot, Value *own, Value *other,
                         BatchDotGradient side)
{
    Node *node =
        graph_node(graph, &op_batch_dot_gradient, BY_SAMPLES,
                   pool_copy(graph->pool, &side, sizeof side), VALUES(node_dy(dot), other));
    node->scratch = dot->scratch;
    node->flops = dot->flops;
    graph_add_gradient(graph, own, node_batch_output(graph, node, own->shape));
}

static void backward(Graph *graph, const Node *node)
{
    const BatchDot *dot = node->params;
    Value *a = node->in[BINARY_A], *b = node->in[BINARY_B];
    BatchDotGradient of_a = {
        .own = dot->a, .other = dot->b, .own_stride = dot->b.count, .other_stride = 1};
    BatchDotGradient of_b = {
        .own = dot->b, .other = dot->a, .own_stride = 1, .other_stride = dot->b.count};
    add_gradient(graph, node, a, b, of_a);
    add_gradient(graph, node, b, a, of_b);
}

static const Op op_batch_dot = {
    .name = "batch_dot",
    .run = forward,
    .backward = backward,
    .inputs = {[BINARY_A] = REQUIRED(SAMPLES), [BINARY_B] = REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

Value *emit_batch_dot(Graph *graph, Value *a, size_t a_axis, Value *b, size_t b_axis, Shape shape)
{
    BatchDot *dot = POOL_NEW(graph->pool, BatchDot);
    dot->a = vectors_along(a->shape, a_axis);
    dot->b = vectors_along(b->shape, b_axis);
    Node *node = graph_node(graph, &op_batch_dot, BY_SAMPLES, dot, VALUES(a, b));
    node->scratch = shape_size(a->shape) + shape_size(b->shape);
    node->flops = 2.0 * graph->batch_size * dot->a.count * dot->b.count * dot->a.length;
    return node_batch_output(graph, node, shape);
}

static double strided_dot(const float *a, const float *b, AxisVectors vectors)
{
    double sum = 0;
    for (size_t k = 0; k < vectors.length; k++)
        sum += (double)a[k * vectors.step] * b[k * vectors.step];
    return sum;
}

enum { NORMALIZE_X, NORMALIZE_DY }; /* only the gradient has the second */

/* y = x / |x|, and dx = (dy - x <dy, x> / |x|^2) / |x|. Below epsilon the length is a constant. */
static void l2_normalize(const Task *task)
{
    AxisVectors vectors = *(const AxisVectors *)task->node->params;
    Matrix xs = task_flat_in(task, NORMALIZE_X), dys = task_flat_in(task, NORMALIZE_DY);
    Matrix outs = task_flat_out(task, OP_OUTPUT);
    for (size_t i = 0; i < outs.rows; i++) {
        for (size_t v = 0; v < vectors.count; v++) {
            size_t start = vector_start(vectors, v);
            const float *x = matrix_row(xs, i) + start;
            const float *scaled = dys.data ? matrix_row(dys, i) + start : x;
            double squares = strided_dot(x, x, vectors), along = 0;
            if (dys.data && squares >= L2_NORMALIZE_EPSILON)
                along = strided_dot(scaled, x, vectors) / squares;
            double inverse = 1 / sqrt(fmax(squares, L2_NORMALIZE_EPSILON));
            float *out = matrix_row(outs, i) + start;
            for (size_t at = 0; at < vectors.length * vectors.step; at += vectors.step)
                out[at] = (float)((scaled[at] - x[at] * along) * inverse);
        }
    }
}

static const Op op_l2_normalize_gradient = {
    .name = "l2_normalize_gradient",
    .run = l2_normalize,
    .inputs = {[NORMALIZE_X] = REQUIRED(SAMPLES), [NORMALIZE_DY] = REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static void l2_normalize_backward(Graph *graph, const Node *node)
{
    emit_input_gradient(graph, node, &op_l2_normalize_gradient,
                        VALUES(node->in[NORMALIZE_X], node_dy(node)));
}

static const Op op_l2_normalize = {
    .name = "l2_normalize",
    .run = l2_normalize,
    .backward = l2_normalize_backward,
    .inputs = {[NORMALIZE_X] = REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

Value *emit_l2_normalize(Graph *graph, Value *x, size_t axis)
{
    AxisVectors vectors = vectors_along(x->shape, axis);
    Node *node = graph_node(graph, &op_l2_normalize, BY_SAMPLES,
                            pool_copy(graph->pool, &vectors, sizeof vectors), VALUES(x));
    return node_batch_output(graph, node, x->shape);
}
