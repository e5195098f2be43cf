#include "ops/attention/attention.h"

#include "graph/autodiff.h"

/* The gradient's node has the same inputs and then dy, and an output for each of the first three.
 */
enum { QUERY, KEY, VALUE, QUERY_MASK, KEY_MASK, DY };

/* One head's columns, in one sample's rows, of a task's part of a batch. */
static Matrix head_part(const Task *task, Matrix all, size_t sample, size_t head)
{
    const Attention *attention = task->node->params;
    size_t rows = all.rows / task->samples.count;
    Matrix part = matrix_rows(all, sample * rows, rows);
    part.columns /= attention->heads;
    part.data += head * part.columns;
    return part;
}

static const float *mask_of(const Task *task, size_t input, size_t sample)
{
    Matrix masks = task_flat_in(task, input);
    return masks.data ? matrix_row(masks, sample) : NULL;
}

static AttentionHead head_of(const Task *task, size_t sample, size_t head)
{
    const Attention *attention = task->node->params;
    DropoutMask dropout = dropout_mask(&attention->dropout);
    if (dropout.threshold)
        dropout.key = random_at(layer_rng_key(&attention->dropout.rng, task, sample), head);
    return (AttentionHead){.query = head_part(task, task_in(task, QUERY), sample, head),
                           .key = head_part(task, task_in(task, KEY), sample, head),
                           .value = head_part(task, task_in(task, VALUE), sample, head),
                           .query_mask = mask_of(task, QUERY_MASK, sample),
                           .key_mask = mask_of(task, KEY_MASK, sample),
                           .causal = attention->causal,
                           .dropout = dropout,
                           .scratch = task->scratch};
}

static void forward(const Task *task)
{
    const Attention *attention = task->node->params;
    for (size_t i = 0; i < task->samples.count; i++) {
        for (size_t h = 0; h < attention->heads; h++) {
            AttentionHead head = head_of(task, i, h);
            task->kernels->attention(&head, head_part(task, task_out(task, OP_OUTPUT), i, h));
        }
    }
}

static void gradient(const Task *task)
{
    const Attention *attention = task->node->params;
    for (size_t i = 0; i < task->samples.count; i++) {
        for (size_t h = 0; h < attention->heads; h++) {
            AttentionHead head = head_of(task, i, h);
            AttentionGradients gradients = {.y = head_part(task, task_in(task, DY), i, h),
                                            .query = head_part(task, task_out(task, QUERY), i, h),
                                            .key = head_part(task, task_out(task, KEY), i, h),
                                            .value = head_part(task, task_out(task, VALUE), i, h)};
            task->kernels->attention_backward(&head, &gradients);
        }
    }
}

#define ATTENTION_INPUTS                                                                 \
    [QUERY] = REQUIRED(SAMPLES), [KEY] = REQUIRED(SAMPLES), [VALUE] = REQUIRED(SAMPLES), \
    [QUERY_MASK] = OPTIONAL(SAMPLES), [KEY_MASK] = OPTIONAL(SAMPLES)

static const Op op_attention_gradient = {
    .name = "attention_gradient",
    .run = gradient,
    .inputs = {ATTENTION_INPUTS, [DY] = REQUIRED(SAMPLES)},
    .outputs =
        {[QUERY] = REQUIRED(SAMPLES), [KEY] = REQUIRED(SAMPLES), [VALUE] = REQUIRED(SAMPLES)},
};

/* Of one product between the queries and the keys that they may see, with `like`'s width. */
static double product_flops(const Graph *graph, const Node *node, const Value *like)
{
    const Attention *attention = node->params;
    double queries = (double)node->in[QUERY]->layout.rows,
           keys = (double)node->in[KEY]->layout.rows;
    double pairs = queries * keys;
    if (attention->causal) {
        double side = fmin(queries, keys);
        pairs = side * (side + 1) / 2 + (queries - side) * keys;
    }
    return 2 * (double)graph->batch_size * pairs * (double)like->layout.columns;
}

static void backward(Graph *graph, const Node *node)
{
    Value *const *in = node->in;
    Node *back = graph_node(
        graph, &op_attention_gradient, BY_SAMPLES, node->params,
        VALUES(in[QUERY], in[KEY], in[VALUE], in[QUERY_MASK], in[KEY_MASK], node_dy(node)));
    back->scratch = node->scratch;
    back->flops = 2 * node->flops + product_flops(graph, node, in[KEY]); /* the scores, again */
    Value *gradients[VALUE + 1];
    for (size_t i = QUERY; i <= VALUE; i++)
        gradients[i] = node_batch_output(graph, back, in[i]->shape);
    for (size_t i = QUERY; i <= VALUE; i++)
        graph_add_gradient(graph, in[i], gradients[i]);
}

static const Op op_attention = {
    .name = "attention",
    .run = forward,
    .backward = backward,
    .inputs = {ATTENTION_INPUTS},
    .outputs = {REQUIRED(SAMPLES)},
};

Value *emit_attention(Graph *graph, Attention attention, AttentionInputs inputs)
{
    const Attention *params = pool_copy(graph->pool, &attention, sizeof attention);
    Node *node = graph_node(
        graph, &op_attention, BY_SAMPLES, params,
        VALUES(inputs.query, inputs.key, inputs.value, inputs.query_mask, inputs.key_mask));
    const Layout *keys = &inputs.key->layout, *values = &inputs.value->layout;
    node->scratch = attention_scratch(keys->rows, keys->columns / attention.heads,
                                      values->columns / attention.heads);
    node->flops = product_flops(graph, node, inputs.key) + product_flops(graph, node, inputs.value);
    return node_batch_output(graph, node, shape_with_last(inputs.query->shape, values->columns));
}
