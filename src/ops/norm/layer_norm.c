#include "ops/norm/layer_norm.h"

#include "graph/autodiff.h"
#include "graph/task.h"
#include "ops/norm/columns.h"

/* A row of ones in the task's scratch. */
static const float *ones(const Task *task, size_t count)
{
    for (size_t j = 0; j < count; j++)
        task->scratch[j] = 1;
    return task->scratch;
}

enum { STANDARDIZE_Z, STANDARDIZE_RSTD };

static void standardize(const Task *task)
{
    const float *epsilon = task->node->params;
    task->kernels->standardize(task_out(task, STANDARDIZE_Z), task_out(task, STANDARDIZE_RSTD).data,
                               task_in(task, OP_INPUT), *epsilon);
}

enum { BACK_DZ, BACK_Z, BACK_RSTD };

static void standardize_gradient(const Task *task)
{
    task->kernels->standardize_backward(task_out(task, OP_OUTPUT), task_in(task, BACK_DZ),
                                        task_in(task, BACK_Z), task_in(task, BACK_RSTD).data);
}

static const Op op_standardize_gradient = {
    .name = "standardize_gradient",
    .run = standardize_gradient,
    .inputs = {[BACK_DZ] = REQUIRED(SAMPLES),
               [BACK_Z] = REQUIRED(SAMPLES),
               [BACK_RSTD] = REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static void standardize_backward(Graph *graph, const Node *node)
{
    Value *z = node->out[STANDARDIZE_Z], *rstd = node->out[STANDARDIZE_RSTD];
    emit_input_gradient(graph, node, &op_standardize_gradient, VALUES(z->gradient, z, rstd));
}

static const Op op_standardize = {
    .name = "standardize",
    .run = standardize,
    .backward = standardize_backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {[STANDARDIZE_Z] = REQUIRED(SAMPLES), [STANDARDIZE_RSTD] = REQUIRED(SAMPLES)},
};

enum { SCALE_Z, SCALE_GAMMA, SCALE_BETA };

static void scale_and_shift(const Task *task)
{
    Matrix z = task_in(task, SCALE_Z);
    const float *gamma = task_in(task, SCALE_GAMMA).data, *beta = task_in(task, SCALE_BETA).data;
    if (!gamma)
        gamma = ones(task, z.columns);
    task->kernels->affine(task_out(task, OP_OUTPUT),
                          &(Affine){.x = {.block = z}, .scale = gamma, .shift = beta});
}

static void scale_and_shift_backward(Graph *graph, const Node *node)
{
    Value *z = node->in[SCALE_Z], *gamma = node->in[SCALE_GAMMA], *dy = node_dy(node);
    graph_add_gradient(graph, gamma,
                       emit_column_dot(graph, BY_SAMPLES, dy, (CenteredValue){.batch = z}));
    graph_add_gradient(graph, node->in[SCALE_BETA], emit_column_sum(graph, BY_SAMPLES, dy));
    Value *dz = dy;
    if (gamma)
        dz = emit_affine(graph, BY_SAMPLES, (CenteredValue){.batch = dy}, gamma, NULL);
    graph_add_gradient(graph, z, dz);
}

static const Op op_scale_and_shift = {
    .name = "scale_and_shift",
    .run = scale_and_shift,
    .backward = scale_and_shift_backward,
    .inputs = {[SCALE_Z] = REQUIRED(SAMPLES),
               [SCALE_GAMMA] = OPTIONAL(WHOLE),
               [SCALE_BETA] = OPTIONAL(WHOLE)},
    .outputs = {REQUIRED(SAMPLES)},
};

Value *emit_layer_norm(Graph *graph, Value *x, float epsilon, Value *gamma, Value *beta)
{
    const float *params = pool_copy(graph->pool, &epsilon, sizeof epsilon);
    Node *node = graph_node(graph, &op_standardize, BY_SAMPLES, params, VALUES(x));
    Value *z = node_batch_output(graph, node, x->shape);
    node_batch_output(graph, node, shape_with_last(x->shape, 1));
    if (!gamma && !beta)
        return z;

    node = graph_node(graph, &op_scale_and_shift, BY_SAMPLES, NULL, VALUES(z, gamma, beta));
    node->scratch = shape_last(x->shape);
    return node_batch_output(graph, node, x->shape);
}
