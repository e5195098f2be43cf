#include "graph/verify.h"

#include <stdlib.h>

#include "graph/edit.h"

typedef struct Verifier {
    const Graph *graph;
    bool *written;        /* by Value.id */
    uintptr_t *addresses; /* of every node and value, sorted */
    size_t address_count;
} Verifier;

/* Each check returns what is wrong, or null. */

static const char *check_partition(const Node *node, Partition partition, const Value *value)
{
    bool is_batch = value->storage == STORAGE_BATCH, is_shards = value->storage == STORAGE_SHARDS;
    if (node->split == BY_SAMPLES) {
        bool needs_features = partition == PARTITION_STORAGE || partition == PARTITION_OWN_COPY;
        return needs_features ? "has a partition that needs a split by features" : NULL;
    }
    if (partition == PARTITION_SAMPLES)
        return "has a partition that needs a split by samples";
    if (partition == PARTITION_FLAT && !is_batch)
        return "is flattened, but is no batch";
    if (partition == PARTITION_STORAGE && is_batch)
        return "is a batch, but is partitioned by its storage";
    if (partition != PARTITION_WHOLE && is_shards != (partition == PARTITION_OWN_COPY))
        return "has a partition that does not suit its number of copies";
    return NULL;
}

static const char *check_operand(const Node *node, const Operand *operand, const Value *value)
{
    if (operand->partition == PARTITION_NONE)
        return value ? "is more than the op takes" : NULL;
    if (!value)
        return operand->optional ? NULL : "is missing";
    if (value->dtype != operand->dtype)
        return "has the wrong element type";
    return check_partition(node, operand->partition, value);
}

static const char *check_input(const Verifier *verifier, const Node *node, size_t index)
{
    const Value *value = node->in[index];
    if (value && !value->weight && !verifier->written[value->id])
        return "is read before it is written";
    return check_operand(node, op_input(node->op, index), value);
}

static const char *check_output(const Verifier *verifier, const Node *node, size_t index)
{
    const Value *value = node->out[index];
    const char *problem = check_operand(node, &node->op->outputs[index], value);
    if (problem || !value)
        return problem;

    bool shared = value->storage == STORAGE_WEIGHT ||
                  (value->storage == STORAGE_ONCE && verifier->graph->shards > 1);
    if (node->split == BY_SAMPLES && shared)
        return "would be written by every shard at once";
    if ((node->split == UNSPLIT) != (value->storage == STORAGE_COPIES))
        return "needs a copy for each shard if, and only if, its node is not split";
    if (value->weight)
        return NULL;
    if (node_reads(node, value))
        return value->storage == STORAGE_ONCE ? NULL : "is written in place, but is no sum";
    if (verifier->written[value->id])
        return "is written twice";
    return value->producer == node ? NULL : "names another node as its producer";
}

static int compare_addresses(const void *a, const void *b)
{
    uintptr_t left = *(const uintptr_t *)a, right = *(const uintptr_t *)b;
    return (left > right) - (left < right);
}

static const char *check_node(const Verifier *verifier, const Node *node)
{
    uintptr_t params = (uintptr_t)node->params;
    if (bsearch(&params, verifier->addresses, verifier->address_count, sizeof params,
                compare_addresses))
        return "hides an edge in its params";
    if (node->relu && !node->op->takes_relu)
        return "cannot apply a ReLU";
    if (!op_is_view(node->op))
        return NULL;
    const Value *x = node->in[OP_INPUT], *view = node->out[OP_OUTPUT];
    bool same_memory = x->storage == view->storage && x->layout.size == view->layout.size;
    return same_memory ? NULL : "is a view of memory that is laid out otherwise";
}

/* A verifier's failure never reaches a user as an exit status, so which one it has is moot. */
#define fail_node(error, node, n, format, ...) \
    fail(error, STATUS_USAGE, "node %zu (%s)" format, n, (node)->op->name, __VA_ARGS__)

static bool verify_node(const Verifier *verifier, size_t n, Error *error)
{
    const Node *node = verifier->graph->nodes[n];
    if (!node->op->variadic && node->in_count > OP_MAX_OPERANDS)
        return fail_node(error, node, n, " has %zu inputs", node->in_count);

    size_t inputs = node->op->variadic ? node->in_count : OP_MAX_OPERANDS;
    for (size_t i = 0; i < inputs; i++) {
        const char *problem = check_input(verifier, node, i);
        if (problem)
            return fail_node(error, node, n, ": input %zu %s", i, problem);
    }
    for (size_t i = 0; i < OP_MAX_OPERANDS; i++) {
        const char *problem = check_output(verifier, node, i);
        if (problem)
            return fail_node(error, node, n, ": output %zu %s", i, problem);
        if (node->out[i])
            verifier->written[node->out[i]->id] = true;
    }
    const char *problem = check_node(verifier, node);
    if (problem)
        return fail_node(error, node, n, " %s", problem);
    return true;
}

static bool verify_all(const Verifier *verifier, Error *error)
{
    const Graph *graph = verifier->graph;
    for (size_t n = 0; n < graph->node_count; n++)
        if (!verify_node(verifier, n, error))
            return false;
    for (size_t id = 0; id < graph->value_count; id++)
        if (graph->values[id]->kept && !verifier->written[id])
            return fail(error, STATUS_USAGE, "value %zu is kept, but never written", id);
    return true;
}

bool graph_verify(const Graph *graph, Error *error)
{
    MemoryPool pool = {0};
    Verifier verifier = {
        .graph = graph,
        .written = pool_alloc(&pool, graph->value_count, sizeof(bool)),
        .addresses = pool_alloc(&pool, graph->node_count + graph->value_count, sizeof(uintptr_t)),
    };
    for (size_t n = 0; n < graph->node_count; n++)
        verifier.addresses[verifier.address_count++] = (uintptr_t)graph->nodes[n];
    for (size_t id = 0; id < graph->value_count; id++)
        verifier.addresses[verifier.address_count++] = (uintptr_t)graph->values[id];
    qsort(verifier.addresses, verifier.address_count, sizeof(uintptr_t), compare_addresses);

    bool ok = verify_all(&verifier, error);
    pool_free(&pool);
    return ok;
}
