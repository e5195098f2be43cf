#include "ops/shape/broadcast.h"

#include "graph/autodiff.h"
#include "graph/task.h"
#include "ops/shape/reshape.h"

/* Goes through one level of the large sample in order, and returns how far it came. `run` counts
 * the runs of the small sample that precede this part of it. */
static float *walk(const Task *task, size_t depth, float *large, float *small, size_t run,
                   bool first_visit)
{
    const RepeatParams *params = task->node->params;
    RepeatLevel level = params->repetition.levels[depth];
    if (depth + 1 < params->repetition.count) {
        for (size_t copy = 0; copy < level.copies; copy++)
            for (size_t i = 0; i < level.length; i++)
                large = walk(task, depth + 1, large, small, run * level.length + i,
                             first_visit && copy == 0);
        return large;
    }

    Matrix copies = matrix_dense(large, level.copies, level.length);
    float *original = small + run * level.length;
    if (params->sums)
        task->kernels->column_sums(original, (CenteredMatrix){copies, NULL}, (CenteredMatrix){0},
                                   params->scale, !first_visit);
    else
        task->kernels->rescale(copies, matrix_broadcast(original, level.copies, level.length),
                               params->scale, 0);
    return large + level.copies * level.length;
}

static void repeat_or_sum(const Task *task)
{
    const RepeatParams *params = task->node->params;
    Matrix x = task_flat_in(task, OP_INPUT), y = task_flat_out(task, OP_OUTPUT);
    Matrix large = params->sums ? x : y, small = params->sums ? y : x;
    for (size_t i = 0; i < y.rows; i++)
        walk(task, 0, matrix_row(large, i), matrix_row(small, i), 0, true);
}

static void backward(Graph *graph, const Node *node)
{
    const RepeatParams *params = node->params;
    Value *x = node->in[OP_INPUT], *dy = node_dy(node), *dx;
    if (params->sums)
        dx = emit_repeat(graph, dy, params->repetition, params->scale, x->shape);
    else
        dx = emit_reduce_sum(graph, dy, params->repetition, params->scale, x->shape);
    graph_add_gradient(graph, x, dx);
}

const Op op_repeat = {
    .name = "repeat",
    .run = repeat_or_sum,
    .backward = backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

const Op op_reduce_sum = {
    .name = "collapse",
    .run = repeat_or_sum,
    .backward = backward,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(SAMPLES)},
};

static Value *emit(Graph *graph, Value *x, RepeatParams params, Shape shape)
{
    Node *node = graph_node(graph, params.sums ? &op_reduce_sum : &op_repeat, BY_SAMPLES,
                            pool_copy(graph->pool, &params, sizeof params), VALUES(x));
    return node_batch_output(graph, node, shape);
}

Value *emit_repeat(Graph *graph, Value *x, Repetition repetition, float scale, Shape shape)
{
    return emit(graph, x, (RepeatParams){.repetition = repetition, .scale = scale}, shape);
}

Value *emit_reduce_sum(Graph *graph, Value *x, Repetition repetition, float scale, Shape shape)
{
    RepeatParams params = {.repetition = repetition, .scale = scale, .sums = true};
    return emit(graph, x, params, shape);
}

Shape shape_with_rank(Shape shape, size_t rank)
{
    Shape raised = {.rank = rank};
    size_t added = rank - shape.rank;
    for (size_t i = 0; i < rank; i++)
        raised.dims[i] = i < added ? 1 : shape.dims[i - added];
    return raised;
}

Value *emit_broadcast(Graph *graph, Value *x, Shape shape)
{
    if (shape_size(x->shape) == shape_size(shape))
        return emit_reshape(graph, x, shape);

    /* Neighbouring axes share a level, until one that is repeated follows one that is not. */
    const RepeatLevel empty = {.copies = 1, .length = 1};
    Shape small = shape_with_rank(x->shape, shape.rank);
    Repetition repetition = {.count = 1, .levels = {empty}};
    RepeatLevel *level = &repetition.levels[0];
    for (size_t axis = 0; axis < shape.rank; axis++) {
        size_t copies = shape.dims[axis] / small.dims[axis];
        if (copies > 1 && level->length > 1) {
            level = &repetition.levels[repetition.count++];
            *level = empty;
        }
        level->copies *= copies;
        level->length *= small.dims[axis];
    }
    return emit_repeat(graph, x, repetition, 1, shape);
}
