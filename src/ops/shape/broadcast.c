#include "ops/shape/broadcast.h"

#include "graph/task.h"
#include "ops/shape/reshape.h"

typedef struct Params {
    Repetition repetition;
    float scale;
    bool collapses;
} Params;

/* Goes through the large sample in order, and returns how far it came. `small` counts the runs of
 * the small sample that precede this part of it. */
static float *walk(const Task *task, size_t level, float *large, float *sample, size_t small,
                   bool first_visit)
{
    const Params *params = task->node->params;
    size_t copies = params->repetition.levels[level].copies;
    size_t length = params->repetition.levels[level].length;
    if (level + 1 < params->repetition.count) {
        for (size_t copy = 0; copy < copies; copy++)
            for (size_t i = 0; i < length; i++)
                large = walk(task, level + 1, large, sample, small * length + i,
                             first_visit && copy == 0);
        return large;
    }
    Matrix rows = {large, copies, length, length};
    Matrix run = {sample + small * length, copies, length, 0};
    if (params->collapses)
        task->kernels->column_sums(run.data, (CenteredMatrix){rows, NULL}, (CenteredMatrix){0},
                                   params->scale, !first_visit);
    else
        task->kernels->rescale(rows, run, params->scale, 0);
    return large + copies * length;
}

static void run(const Task *task)
{
    const Params *params = task->node->params;
    Matrix x = task_flat_in(task, 0), y = task_flat_out(task, 0);
    Matrix large = params->collapses ? x : y, small = params->collapses ? y : x;
    for (size_t i = 0; i < y.rows; i++)
        walk(task, 0, matrix_row(large, i), matrix_row(small, i), 0, true);
}

static void derive(Graph *graph, const Node *node, Value *dy)
{
    const Params *params = node->params;
    Value *dx = (params->collapses ? emit_repeat : emit_collapse)(
        graph, dy, params->repetition, params->scale, node->in[0]->shape);
    graph_add_gradient(graph, node->in[0], dx);
}

static const Op op_repeat = {.name = "repeat", .run = run, .derive = derive};
static const Op op_collapse = {.name = "collapse", .run = run, .derive = derive};

static Value *emit(Graph *graph, Value *x, Params params, Shape shape)
{
    Node *node = graph_node(graph, params.collapses ? &op_collapse : &op_repeat, BY_SAMPLES,
                            pool_copy(graph->pool, &params, sizeof params), VALUES(x));
    return node_batch_output(graph, node, shape);
}

Value *emit_repeat(Graph *graph, Value *x, Repetition repetition, float scale, Shape shape)
{
    return emit(graph, x, (Params){repetition, scale, false}, shape);
}

Value *emit_collapse(Graph *graph, Value *x, Repetition repetition, float scale, Shape shape)
{
    return emit(graph, x, (Params){repetition, scale, true}, shape);
}

Shape shape_raised(Shape shape, size_t rank)
{
    Shape raised = {.rank = rank};
    for (size_t i = 0; i < rank; i++)
        raised.dims[i] = i + shape.rank < rank ? 1 : shape.dims[i + shape.rank - rank];
    return raised;
}

Value *emit_broadcast(Graph *graph, Value *x, Shape shape)
{
    if (shape_size(x->shape) == shape_size(shape))
        return emit_reshape(graph, x, shape);
    Shape small = shape_raised(x->shape, shape.rank);
    Repetition repetition = {1, {{1, 1}}};
    for (size_t axis = 0; axis < shape.rank; axis++) {
        size_t copies = shape.dims[axis] / small.dims[axis], last = repetition.count - 1;
        if (copies > 1 && repetition.levels[last].length > 1) {
            last = repetition.count++;
            repetition.levels[last].copies = repetition.levels[last].length = 1;
        }
        repetition.levels[last].copies *= copies;
        repetition.levels[last].length *= small.dims[axis];
    }
    return emit_repeat(graph, x, repetition, 1, shape);
}

static void multiply(const Task *task)
{
    task->kernels->multiply(task_flat_out(task, 0), task_flat_in(task, 0), task_flat_in(task, 1));
}

static void derive_multiply(Graph *graph, const Node *node, Value *dy)
{
    graph_add_gradient(graph, node->in[0], emit_multiply(graph, dy, node->in[1]));
    graph_add_gradient(graph, node->in[1], emit_multiply(graph, dy, node->in[0]));
}

static const Op op_multiply = {.name = "multiply", .run = multiply, .derive = derive_multiply};

Value *emit_multiply(Graph *graph, Value *a, Value *b)
{
    return graph_elementwise(graph, &op_multiply, NULL, VALUES(a, b));
}
