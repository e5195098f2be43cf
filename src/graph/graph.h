/* The intermediate representation: nodes that read and write values, in an order in which they
 * could run. A node's operands are its only edges. verify.h lists the rules that a graph keeps. */
#pragma once

#include "graph/op.h"
#include "graph/weight.h"

typedef struct Value Value;

typedef enum Storage {
    STORAGE_BATCH,  /* one tensor a sample */
    STORAGE_ONCE,   /* one tensor a step */
    STORAGE_SHARDS, /* one tensor a shard; their sum is what counts */
    STORAGE_COPIES, /* one tensor a shard, all equal */
    STORAGE_WEIGHT,
} Storage;

/* Written once, by its producer. Only weights, and sums across ranks, are written in place. */
struct Value {
    size_t id;
    Dtype dtype; /* as the producer's op says */
    Storage storage;
    Shape shape; /* of one tensor, so without the batch axis */
    Layout layout;
    Node *producer;      /* null for a weight */
    Weight *weight;      /* null for anything else */
    bool kept;           /* read after the step, so never pruned or overwritten */
    bool wants_gradient; /* a trainable weight lies behind it */
    bool sums_batch;     /* from node_batch_sum, so each rank makes only a term of it */
    Value *gradient;     /* of the loss, once differentiation has come this far */
    Value *logits;       /* what softmax or sigmoid made it from, which losses prefer */

    /* Set by the plan. */
    union {
        float *data;       /* DTYPE_F32 */
        uint32_t *indices; /* DTYPE_U32 */
        double *doubles;   /* DTYPE_F64, which is never tiled */
    };
    size_t pitch; /* elements from one shard's copy to the next; 0 if they share one */
    bool tiled;   /* only the tile being computed exists */
};

typedef enum Phase { PHASE_FORWARD, PHASE_BACKWARD, PHASE_UPDATE } Phase;

/* A result that shards divide into blocks: the arguments of task_block, for a full batch. */
typedef struct Product {
    size_t rows, grain, columns;
} Product;

struct Node {
    const Op *op;
    Split split;
    /* The op's constants, which outlive the graph or are in its pool. Never a node or a value. */
    const void *params;
    /* An optional operand that is missing is null, also beyond the counts. */
    Value **in, *out[OP_MAX_OPERANDS];
    size_t in_count, out_count;
    Rectifier relu;    /* applied to OP_OUTPUT */
    bool long_sum;     /* see node_gradient_sum */
    bool late;         /* runs as late as its readers allow, rather than as early as it can */
    size_t scratch;    /* floats that each shard needs while it runs */
    size_t least_tile; /* samples that it needs at a time to run at full speed */
    double flops;      /* for a full batch; only matrix products count */
    Product product;   /* for work.h; zeros if the op takes no blocks */
    const Layer *layer;
    Phase phase;
    size_t stage; /* set by the plan */
};

struct Graph {
    MemoryPool *pool; /* owns the nodes and the values */
    size_t batch_size, shards;
    bool training; /* layers behave as in fit() */
    bool updating; /* and may change their state */

    /* For the cost model. */
    size_t activations; /* floats that all layers put out for one sample */
    size_t cache_bytes; /* of one core's L2 */

    Node **nodes;
    size_t node_count;
    Value **values;
    size_t value_count;
    Value **weights; /* by Weight.index; null until used */

    /* New nodes belong to these, and go before `cursor`, or last if that is null. */
    const Layer *layer;
    Phase phase;
    const Node *cursor;
};

typedef struct Values {
    Value *const *items;
    size_t count;
} Values;

/* VALUES(a, b), or by the op's names for them: VALUES([MATMUL_X] = x, [MATMUL_KERNEL] = kernel). */
#define VALUES(...) ((Values){(Value *[]){__VA_ARGS__}, COUNT_OF(((Value *[]){__VA_ARGS__}))})
#define NO_VALUES ((Values){0})

/* Adds a node, with no outputs yet. */
Node *graph_node(Graph *graph, const Op *op, Split split, const void *params, Values inputs);

/* Makes `node` another op, with the same outputs. */
void node_rewrite(Graph *graph, Node *node, const Op *op, const void *params, Values inputs);

bool node_precedes(const Graph *graph, const Node *node, const Node *other);

/* Moves `node` up to just before `other`, if it comes later. */
void node_move_before(Graph *graph, const Node *node, const Node *other);

/* Each gives `node` the next of its op's outputs: a new value. */
Value *node_output(Graph *graph, Node *node, Storage storage, Shape shape, Layout layout);
Value *node_batch_output(Graph *graph, Node *node, Shape shape);
Value *node_vector_output(Graph *graph, Node *node, size_t length); /* STORAGE_ONCE */
Value *node_shards_output(Graph *graph, Node *node, Shape shape);

/* The same with a value that exists, such as a weight; or with null, to skip an optional output. */
void node_writes(Node *node, Value *value);

/* The first of its outputs that is not skipped. */
static inline const Value *node_first_output(const Node *node)
{
    size_t index = 0;
    while (!node->out[index])
        index++;
    return node->out[index];
}

/* The gradient of the node's OP_OUTPUT. */
static inline Value *node_dy(const Node *node)
{
    return node->out[OP_OUTPUT]->gradient;
}

/* A node whose one output is shaped like its first input, and which is split as that one was. */
Value *graph_elementwise(Graph *graph, const Op *op, const void *params, Values inputs);

/* The one value of a weight, however often it is asked for; null for null. */
Value *graph_weight(Graph *graph, Weight *weight);

/* How the node that made `value` is split. Doing likewise saves a barrier. */
Split value_split(const Value *value);

/* The value that owns the memory of a view; any other value is its own base. */
Value *value_base(Value *value);
