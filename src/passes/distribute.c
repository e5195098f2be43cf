#include "passes/distribute.h"

#include "graph/edit.h"
#include "graph/task.h"

typedef struct AllReduceParams {
    Collectives collectives;
    AllReduce *all_reduce;
} AllReduceParams;

/* Shard 0 acts for the rank. Stages follow one another, so MPI never sees two threads at once. */
static void start(const Task *task)
{
    const AllReduceParams *params = task->node->params;
    if (task->shard == 0)
        params->collectives.start(params->all_reduce, task->node->out[OP_OUTPUT]->data);
}

static void finish(const Task *task)
{
    const AllReduceParams *params = task->node->params;
    if (task->shard == 0)
        params->collectives.wait(params->all_reduce);
}

static const Op op_start = {
    .name = "all_reduce",
    .run = start,
    .inputs = {REQUIRED(WHOLE)},
    .outputs = {REQUIRED(WHOLE)},
};

static const Op op_finish = {
    .name = "all_reduce_wait",
    .run = finish,
    .inputs = {REQUIRED(WHOLE)},
    .outputs = {REQUIRED(WHOLE)},
    .waits = true,
};

static void add_in_place(Graph *graph, const Op *op, const AllReduceParams *params, Value *sum)
{
    node_writes(graph_node(graph, op, BY_FEATURES, params, VALUES(sum)), sum);
}

/* The sum sets out as soon as it is made, before `next`, and is waited for only when needed. */
static void reduce(Graph *graph, Collectives collectives, Value *sum, const Node *next)
{
    AllReduceParams *params = POOL_NEW(graph->pool, AllReduceParams);
    params->collectives = collectives;
    params->all_reduce = collectives.create(graph->pool, sum->layout.size);
    const Node *reader = graph_first_reader(graph, sum);

    graph->layer = sum->producer->layer;
    graph->phase = sum->producer->phase;
    graph->cursor = next;
    add_in_place(graph, &op_start, params, sum);

    graph->phase = reader ? reader->phase : PHASE_UPDATE;
    graph->cursor = reader;
    add_in_place(graph, &op_finish, params, sum);
}

void graph_distribute(Graph *graph, Collectives collectives)
{
    size_t count = graph->node_count;
    Node **nodes = graph_list_nodes(graph);
    for (size_t n = 0; n < count; n++) {
        const Node *node = nodes[n], *next = n + 1 < count ? nodes[n + 1] : NULL;
        for (size_t i = 0; i < node->out_count; i++)
            if (node->out[i] && node->out[i]->sums_batch)
                reduce(graph, collectives, node->out[i], next);
    }
    graph->cursor = NULL;
}

Traffic graph_traffic(const Graph *graph)
{
    Traffic traffic = {0};
    for (size_t n = 0; n < graph->node_count; n++) {
        if (graph->nodes[n]->op == &op_start) {
            traffic.sums++;
            traffic.bytes += graph->nodes[n]->out[OP_OUTPUT]->layout.size * sizeof(float);
        }
    }
    return traffic;
}
