#include "ops/dense/embedding.h"

#include <string.h>

#include "graph/autodiff.h"
#include "graph/batch_sum.h"
#include "graph/task.h"

static void forward(const Task *task)
{
    Matrix indices = task_flat_in(task, EMBEDDING_INDICES), table = task_in(task, EMBEDDING_TABLE);
    Matrix y = task_flat_out(task, OP_OUTPUT);
    size_t width = table.columns;
    for (size_t i = 0; i < indices.rows; i++) {
        for (size_t j = 0; j < indices.columns; j++) {
            size_t index = (size_t)matrix_row(indices, i)[j];
            memcpy(matrix_row(y, i) + j * width, matrix_row(table, index), width * sizeof *y.data);
        }
    }
}

size_t embedding_run_length(const float *indices, size_t count)
{
    size_t run = 1;
    while (run < count && indices[run] == indices[0])
        run++;
    return run;
}

/* A run, such as padding, is summed by itself first, or its row's sum would drift. */
void embedding_add_run(const Kernels *kernels, Matrix sum, Matrix dy, Matrix indices, size_t sample,
                       size_t step)
{
    size_t run = embedding_run_length(matrix_row(indices, sample) + step, indices.columns - step);
    Matrix terms = matrix_dense(matrix_row(dy, sample) + step * sum.columns, run, sum.columns);
    if (run == 1)
        kernels->add(sum, sum, terms);
    else
        kernels->column_sums(sum.data, (CenteredMatrix){.block = terms}, (CenteredMatrix){0}, 1,
                             true);
}

/* Each shard sees the whole batch and owns some rows of the table, so none needs a copy of it. */
static void backward_table(const Task *task)
{
    Matrix dy = task_flat_in(task, BACKWARD_DY), indices = task_flat_in(task, BACKWARD_SAVED);
    Matrix table = task_out(task, OP_OUTPUT);
    Span own = span_share(table.rows, 1, task->shard, task->shards);
    memset(matrix_row(table, own.first), 0, own.count * table.columns * sizeof *table.data);
    for (size_t i = 0; i < indices.rows; i++) {
        const float *sample = matrix_row(indices, i);
        for (size_t j = 0; j < indices.columns;
             j += embedding_run_length(sample + j, indices.columns - j)) {
            size_t index = (size_t)sample[j];
            if (index >= own.first && index < span_end(own))
                embedding_add_run(task->kernels, matrix_rows(table, index, 1), dy, indices, i, j);
        }
    }
}

const Op op_embedding_backward = {
    .name = "embedding_gradient",
    .run = backward_table,
    .inputs = {[BACKWARD_DY] = REQUIRED(WHOLE), [BACKWARD_SAVED] = REQUIRED(WHOLE)},
    .outputs = {REQUIRED(WHOLE)},
};

static void backward(Graph *graph, const Node *node)
{
    Value *indices = node->in[EMBEDDING_INDICES], *table = node->in[EMBEDDING_TABLE];
    Node *sum = graph_node(graph, &op_embedding_backward, BY_FEATURES, NULL,
                           VALUES(node_dy(node), indices));
    graph_add_gradient(graph, table, node_batch_sum(graph, sum, table->shape, table->layout));
}

const Op op_embedding = {
    .name = "embedding",
    .run = forward,
    .backward = backward,
    .inputs = {[EMBEDDING_INDICES] = REQUIRED(SAMPLES), [EMBEDDING_TABLE] = REQUIRED(WHOLE)},
    .outputs = {REQUIRED(SAMPLES)},
};

Value *emit_embedding(Graph *graph, Value *indices, Value *table)
{
    Shape shape = indices->shape;
    shape.dims[shape.rank++] = table->layout.columns;
    Node *node = graph_node(graph, &op_embedding, BY_SAMPLES, NULL, VALUES(indices, table));
    return node_batch_output(graph, node, shape);
}

static void count_positions(const Task *task)
{
    Matrix positions = task_out(task, OP_OUTPUT);
    for (size_t i = 0; i < positions.rows; i++)
        for (size_t j = 0; j < positions.columns; j++)
            matrix_row(positions, i)[j] = (float)j;
}

static const Op op_positions = {
    .name = "positions",
    .run = count_positions,
    .outputs = {REQUIRED(SAMPLES)},
};

Value *emit_positions(Graph *graph, Shape shape)
{
    Node *node = graph_node(graph, &op_positions, BY_SAMPLES, NULL, NO_VALUES);
    return node_batch_output(graph, node, shape);
}
