#include "passes/fusions/bn_sparse_input.h"

#include "ops/dense/matmul.h"
#include "ops/norm/batch_norm.h"
#include "ops/norm/columns.h"
#include "passes/fusion.h"

enum { IN_MEAN, IN_STDDEV, IN_SCALE, IN_SHIFT };
enum { OUT_CENTER, OUT_REST, OUT_SHIFT };

/* A feature that is zero in a fifth of the samples has its mean within two deviations of zero. */
#define FAR_DEVIATIONS 2

static void split_mean(const Task *task)
{
    Matrix mean = task_in(task, IN_MEAN);
    const float *stddev = task_in(task, IN_STDDEV).data, *scale = task_in(task, IN_SCALE).data;
    const float *shift = task_in(task, IN_SHIFT).data;
    float *center = task_out(task, OUT_CENTER).data, *rest = task_out(task, OUT_REST).data;
    float *new_shift = task_out(task, OUT_SHIFT).data;
    for (size_t j = 0; j < mean.columns; j++) {
        center[j] = fabsf(mean.data[j]) > FAR_DEVIATIONS * stddev[j] ? mean.data[j] : 0;
        rest[j] = mean.data[j] - center[j];
        new_shift[j] = shift[j] - rest[j] * scale[j];
    }
}

static const Op op_split_mean = {
    .name = "split_mean",
    .run = split_mean,
    .inputs = {[IN_MEAN] = REQUIRED(COLUMNS),
               [IN_STDDEV] = REQUIRED(COLUMNS),
               [IN_SCALE] = REQUIRED(COLUMNS),
               [IN_SHIFT] = REQUIRED(COLUMNS)},
    .outputs = {[OUT_CENTER] = REQUIRED(COLUMNS),
                [OUT_REST] = REQUIRED(COLUMNS),
                [OUT_SHIFT] = REQUIRED(COLUMNS)},
};

SplitMean emit_split_mean(Graph *graph, const Node *norm)
{
    graph_insert_before(graph, norm);
    Node *node = graph_node(graph, &op_split_mean, BY_FEATURES, NULL,
                            VALUES(norm->in[AFFINE_CENTER], batch_norm_stddev(norm),
                                   norm->in[AFFINE_SCALE], norm->in[AFFINE_SHIFT]));
    size_t features = norm->out[OP_OUTPUT]->layout.columns;
    SplitMean split;
    split.center = node_vector_output(graph, node, features);
    split.rest = node_vector_output(graph, node, features);
    split.shift = node_vector_output(graph, node, features);
    return split;
}

static void apply(Graph *graph, Node *split)
{
    Value *scale = split->in[IN_SCALE];
    const Node *norm = graph_find_reader(graph, scale, &op_batch_norm, AFFINE_SCALE);
    Node *matmul = graph_find_reader(graph, norm->out[OP_OUTPUT], &op_matmul, MATMUL_X);
    Value *kernel = matmul->in[MATMUL_KERNEL], *bias = matmul->in[MATMUL_BIAS];

    graph->cursor = matmul;
    CenteredValue x = {.batch = norm->in[AFFINE_X], .center = split->out[OUT_CENTER]};
    Value *sparse = emit_affine(graph, BY_FEATURES, x, scale, NULL);

    graph_insert_before(graph, matmul);
    Node *row = graph_node(graph, &op_matmul, BY_FEATURES, NULL,
                           VALUES(split->out[OUT_SHIFT], kernel, bias));
    Value *new_bias = node_vector_output(graph, row, kernel->layout.columns);
    node_rewrite(graph, matmul, &op_matmul, NULL, VALUES(sparse, kernel, new_bias));
}

const Fusion fuse_bn_sparse_input = {
    .name = "bn_sparse_input", .op = &op_split_mean, .apply = apply};
