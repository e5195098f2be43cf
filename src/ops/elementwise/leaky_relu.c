#include "ops/elementwise/leaky_relu.h"

#include <string.h>

#include "graph/autodiff.h"
#include "graph/task.h"

/* Signs are as good as random, so a branch on them would be mispredicted half the time. Masks on
 * the compiler's generic vectors take its place. */
enum { LANES = 4 };
typedef float Float4 __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t Mask4 __attribute__((vector_size(LANES * sizeof(float))));

static inline Float4 only_where(Mask4 mask, Float4 x)
{
    return (Float4)(mask & (Mask4)x);
}

static inline Float4 value_at(const LeakyRelu *relu, Float4 x)
{
    Mask4 below = x <= relu->threshold, capped = ~below & (x > relu->ceiling);
    return only_where(below, (x - relu->threshold) * relu->slope) +
           only_where(capped, (Float4){0} + relu->ceiling) + only_where(~(below | capped), x);
}

static inline Float4 gradient_at(const LeakyRelu *relu, Float4 x, Float4 dy)
{
    return only_where(x < relu->threshold, dy * relu->slope) +
           only_where(x == relu->threshold, dy * relu->slope_at_threshold) +
           only_where((x > relu->threshold) & (x < relu->ceiling), dy) +
           only_where((x > relu->threshold) & (x == relu->ceiling), dy * relu->slope_at_ceiling);
}

/* The function of `count` elements, or with `dy` its gradient. */
static inline void apply_lanes(const LeakyRelu *relu, float *out, const float *x, const float *dy,
                               size_t count)
{
    Float4 at = {0}, gradient = {0};
    memcpy(&at, x, count * sizeof *x);
    if (dy)
        memcpy(&gradient, dy, count * sizeof *dy);
    Float4 result = dy ? gradient_at(relu, at, gradient) : value_at(relu, at);
    memcpy(out, &result, count * sizeof *out);
}

enum { RELU_X, RELU_DY }; /* only the gradient has the second */

static void apply(const Task *task)
{
    LeakyRelu relu = *(const LeakyRelu *)task->node->params;
    Matrix x = task_flat_in(task, RELU_X), dy = task_flat_in(task, RELU_DY);
    Matrix out = task_flat_out(task, OP_OUTPUT);
    for (size_t i = 0; i < out.rows; i++) {
        for (size_t j = 0; j < out.columns; j += LANES) {
            const float *gradient = dy.data ? matrix_row(dy, i) + j : NULL;
            float *to = matrix_row(out, i) + j;
            if (out.columns - j >= LANES) /* a constant count makes the copies loads and stores */
                apply_lanes(&relu, to, matrix_row(x, i) + j, gradient, LANES);
            else
                apply_lanes(&relu, to, matrix_row(x, i) + j, gradient, out.columns - j);
        }
    }
}

static const Op op_leaky_relu_gradient = {
    .name = "ramp_gradient",
    .run = apply,
    .inputs = {[RELU_X] = REQUIRED(FLAT), [RELU_DY] = REQUIRED(FLAT)},
    .outputs = {REQUIRED(FLAT)},
};

static void backward(Graph *graph, const Node *node)
{
    emit_input_gradient(graph, node, &op_leaky_relu_gradient,
                        VALUES([RELU_X] = node->in[RELU_X], [RELU_DY] = node_dy(node)));
}

static const Op op_leaky_relu = {
    .name = "ramp",
    .run = apply,
    .backward = backward,
    .inputs = {[RELU_X] = REQUIRED(FLAT)},
    .outputs = {REQUIRED(FLAT)},
};

Value *emit_leaky_relu(Graph *graph, LeakyRelu relu, Value *x)
{
    const LeakyRelu *params = pool_copy(graph->pool, &relu, sizeof relu);
    return graph_elementwise(graph, &op_leaky_relu, params, VALUES(x));
}
