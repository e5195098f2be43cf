/* The verifier, on a small graph in which each of its rules is broken in turn. */
#include "graph/verify.h"
#include "ops/dense/matmul.h"
#include "ops/pool/pooling.h"
#include "ops/shape/reshape.h"
#include "ops/update/update.h"
#include "support/rig.h"

static const char spec[] =
    "{model: {input_shape: [6, 6, 1], layers: [{type: Conv2D, filters: 3, kernel_size: 3},"
    " MaxPooling2D, Flatten, {type: Dense, units: 64}]}, loss: mse, optimizer: SGD}";

static Node *node_of(const Graph *graph, const Op *op)
{
    for (size_t n = 0; n < graph->node_count; n++)
        if (graph->nodes[n]->op == op)
            return graph->nodes[n];
    print_error("the graph has no %s\n", op->name);
    assert_true(false);
    return NULL;
}

static void drop_an_operand(Graph *graph)
{
    node_of(graph, &op_matmul)->in[MATMUL_KERNEL] = NULL;
}

static void add_an_operand(Graph *graph)
{
    Node *matmul = node_of(graph, &op_matmul);
    matmul->in[PRODUCT_GATE + 1] = matmul->in[MATMUL_BIAS];
}

static void read_indices_as_floats(Graph *graph)
{
    Node *unpool = node_of(graph, &op_max_unpool);
    unpool->in[MAX_UNPOOL_DY] = unpool->in[MAX_UNPOOL_WINNERS];
}

static void split_pooling_by_features(Graph *graph)
{
    node_of(graph, &op_max_pool)->split = BY_FEATURES;
}

static void split_update_by_samples(Graph *graph)
{
    node_of(graph, &op_update)->split = BY_SAMPLES;
}

static void share_a_sum_between_samples(Graph *graph)
{
    Node *node = node_of(graph, &op_matmul_backward_weights);
    node->split = BY_SAMPLES;
    node->out[OP_OUTPUT]->storage = STORAGE_ONCE;
}

static void read_too_early(Graph *graph)
{
    node_move_before(graph, node_of(graph, &op_matmul), graph->nodes[0]);
}

static void write_twice(Graph *graph)
{
    node_of(graph, &op_max_unpool)->out[OP_OUTPUT] = graph->nodes[0]->out[OP_OUTPUT];
}

static void forget_a_producer(Graph *graph)
{
    node_of(graph, &op_matmul)->out[OP_OUTPUT]->producer = graph->nodes[0];
}

static void hide_a_node(Graph *graph)
{
    node_of(graph, &op_matmul_backward_weights)->params = node_of(graph, &op_matmul);
}

static void hide_a_value(Graph *graph)
{
    Node *matmul = node_of(graph, &op_matmul);
    matmul->params = matmul->in[MATMUL_X];
}

static void fuse_relu_into_pooling(Graph *graph)
{
    node_of(graph, &op_max_pool)->relu = RELU;
}

static void pad_a_view(Graph *graph)
{
    Value *flat = node_of(graph, &op_matmul)->in[MATMUL_X];
    assert_true(op_is_reshape(flat->producer->op) && op_is_view(flat->producer->op));
    flat->layout.size += PANEL;
}

static void each_broken_rule_is_named(void **state)
{
    static const struct {
        void (*spoil)(Graph *graph);
        const char *message;
    } faults[] = {
        {drop_an_operand, "(matmul): input 1 is missing"},
        {add_an_operand, "(matmul): input 5 is more than the op takes"},
        {read_indices_as_floats, "(max_pool_gradient): input 0 has the wrong element type"},
        {split_pooling_by_features, "needs a split by samples"},
        {split_update_by_samples, "needs a split by features"},
        {share_a_sum_between_samples, "written by every shard at once"},
        {read_too_early, "(matmul): input 0 is read before it is written"},
        {write_twice, "is written twice"},
        {forget_a_producer, "names another node as its producer"},
        {hide_a_node, "(matmul_kernel_gradient) hides an edge"},
        {hide_a_value, "(matmul) hides an edge"},
        {fuse_relu_into_pooling, "cannot apply a ReLU"},
        {pad_a_view, "(reshape) is a view of memory that is laid out otherwise"},
    };
    Sandbox *box = *state;
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        Rig rig;
        rig_open(&rig, spec, (Setting){.shards = 2}, 4);
        Graph *graph = &rig_program(&rig, MODE_TRAIN, NULL)->graph;
        assert_true(graph_verify(graph, &box->error));
        faults[i].spoil(graph);
        assert_false(graph_verify(graph, &box->error));
        sandbox_expect_text(box->error.message, faults[i].message);
        rig_close(&rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {SANDBOX_TEST(each_broken_rule_is_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
