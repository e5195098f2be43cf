#include "passes/distribute.h"

#include "exec/cluster/cluster.h"
#include "graph/task.h"

/* Shard 0 speaks for the rank. Stages follow one another, so MPI never sees two threads at once. */
static void start(const Task *task)
{
    if (task->shard == 0)
        all_reduce_start((AllReduce *)task->node->params, task->node->out[0]->data);
}

static void finish(const Task *task)
{
    if (task->shard == 0)
        all_reduce_wait((AllReduce *)task->node->params);
}

static const Op op_start = {
    .name = "all_reduce", .run = start, .whole_in = ALL_OPERANDS, .whole_out = ALL_OPERANDS};
static const Op op_finish = {.name = "all_reduce_wait",
                             .run = finish,
                             .whole_in = ALL_OPERANDS,
                             .whole_out = ALL_OPERANDS,
                             .waits = true};

static const Node *first_reader(const Graph *graph, const Value *value)
{
    for (size_t n = 0; n < graph->node_count; n++)
        for (size_t i = 0; i < graph->nodes[n]->in_count; i++)
            if (graph->nodes[n]->in[i] == value)
                return graph->nodes[n];
    return NULL;
}

static void add_in_place(Graph *graph, const Op *op, const AllReduce *all_reduce, Value *sum)
{
    node_writes(graph, graph_node(graph, op, BY_FEATURES, all_reduce, VALUES(sum)), sum);
}

/* The sum sets out as soon as it is made, before `next`, and is waited for only when needed. */
static void reduce(Graph *graph, Value *sum, const Node *next)
{
    const AllReduce *all_reduce = all_reduce_new(graph->pool, sum->layout.size);
    const Node *reader = first_reader(graph, sum);
    graph->layer = sum->producer->layer;
    graph->phase = sum->producer->phase;
    graph->cursor = next;
    add_in_place(graph, &op_start, all_reduce, sum);
    graph->phase = reader ? reader->phase : PHASE_UPDATE;
    graph->cursor = reader;
    add_in_place(graph, &op_finish, all_reduce, sum);
}

void graph_distribute(Graph *graph)
{
    size_t count = graph->node_count;
    Node **nodes = pool_copy(graph->pool, graph->nodes, count * sizeof *nodes);
    for (size_t n = 0; n < count; n++)
        for (size_t i = 0; i < nodes[n]->out_count; i++)
            if (nodes[n]->out[i] && nodes[n]->out[i]->sums_batch)
                reduce(graph, nodes[n]->out[i], n + 1 < count ? nodes[n + 1] : NULL);
    graph->cursor = NULL;
}

Traffic graph_traffic(const Graph *graph)
{
    Traffic traffic = {0};
    for (size_t n = 0; n < graph->node_count; n++) {
        if (graph->nodes[n]->op == &op_start) {
            traffic.sums++;
            traffic.bytes += graph->nodes[n]->out[0]->layout.size * sizeof(float);
        }
    }
    return traffic;
}
