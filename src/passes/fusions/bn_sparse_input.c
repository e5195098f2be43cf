#include "passes/fusions/bn_sparse_input.h"

#include "ops/dense/matmul.h"
#include "ops/norm/batch_norm.h"
#include "ops/norm/columns.h"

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

static const Op op_split_mean = {.name = "split_mean", .run = split_mean};

SplitMean emit_split_mean(Graph *graph, const Node *norm)
{
    const Node *cursor = graph->cursor;
    graph->cursor = norm;
    Node *node = graph_node(graph, &op_split_mean, BY_FEATURES, norm,
                            VALUES(norm->in[AFFINE_CENTER], batch_norm_stddev(norm),
                                   norm->in[AFFINE_SCALE], norm->in[AFFINE_SHIFT]));
    for (size_t i = 0; i <= OUT_SHIFT; i++)
        node_feature_output(graph, node, norm->out[0]->layout.columns);
    node->layer = norm->layer;
    node->phase = norm->phase;
    graph->cursor = cursor;
    return (SplitMean){node->out[OUT_CENTER], node->out[OUT_REST], node->out[OUT_SHIFT]};
}

static void keep_zeros(Graph *graph, Node *split)
{
    const Node *norm = split->params;
    Node *product = graph_find_reader(graph, norm->out[0], &op_matmul, 0);
    graph->cursor = product;
    product->in[0] =
        emit_affine(graph, BY_FEATURES, (Term){norm->in[AFFINE_X], split->out[OUT_CENTER]},
                    norm->in[AFFINE_SCALE], NULL);
    graph->layer = product->layer;
    Node *row = graph_node(graph, &op_matmul, BY_FEATURES, NULL,
                           VALUES(split->out[OUT_SHIFT], product->in[1], product->in[2]));
    product->in[2] = node_feature_output(graph, row, product->in[1]->layout.columns);
}

const Fusion fuse_keep_zeros = {&op_split_mean, keep_zeros};
