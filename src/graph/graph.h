/* The intermediate form: ops that read and write values, in an order in which they could run.
 *
 * All work is cut into a fixed number of shards. A node says how it is cut, and its op says which
 * operands every shard needs whole; from that alone a plan knows where threads must meet.
 */
#pragma once

#include "layers/layer.h"

typedef struct Node Node;
typedef struct Task Task;

typedef enum Storage {
    STORAGE_BATCH,  /* one tensor a sample */
    STORAGE_ONCE,   /* one tensor a step */
    STORAGE_SHARDS, /* one tensor a shard; their sum is what counts */
    STORAGE_WEIGHT,
} Storage;

/* Written once, by its producer; only weights, and sums across ranks, are written in place. */
struct Value {
    size_t id;
    Storage storage;
    Shape shape;
    Layout layout;
    Node *producer;
    Weight *weight;
    bool kept;           /* read after the step, so never pruned or overwritten */
    bool wants_gradient; /* a trainable weight lies behind it */
    bool sums_batch;     /* from node_batch_sum, so each rank makes only a term of it */
    Value *gradient;     /* of the loss, once differentiation has come this far */
    Value *logits;       /* what softmax or sigmoid made it from, which losses prefer */

    /* Set by the plan. */
    float *data;
    size_t pitch; /* floats from one shard's copy to the next; 0 if they share one */
    bool tiled;   /* only the tile being computed exists */
};

typedef enum Split {
    BY_SAMPLES,  /* a shard takes some samples, and may be given them a tile at a time */
    BY_FEATURES, /* a shard takes some columns of every operand, for all samples */
} Split;

#define OPERAND(index) (1U << (index))
#define ALL_OPERANDS (~0U)

typedef struct Op {
    const char *name;
    void (*run)(const Task *task);
    /* Adds the ops that take `dy`, the gradient of output 0, to the gradients of the inputs. It
     * need not ask which are wanted: the rest are pruned. Null if no gradient flows through. */
    void (*derive)(Graph *graph, const Node *node, Value *dy);
    unsigned whole_in, whole_out; /* the operands that BY_FEATURES does not divide */
    bool takes_relu;              /* honours Node.relu */
    bool waits;                   /* for other ranks, so the later it runs the better */
} Op;

typedef enum Phase { PHASE_FORWARD, PHASE_BACKWARD, PHASE_UPDATE } Phase;

struct Node {
    const Op *op;
    Split split;
    const void *params; /* the op's own; they outlive the graph or are in its pool */
    Value **in, **out;  /* an optional operand is null */
    size_t in_count, out_count;
    bool relu;      /* apply it to output 0 */
    size_t scratch; /* floats that each shard needs while it runs */
    double flops;   /* for a full batch; only products count */
    const Layer *layer;
    Phase phase;
    size_t stage; /* set by the plan */
};

struct Graph {
    MemoryPool *pool;
    size_t batch_size, shards;
    bool training;      /* layers behave as in fit() */
    bool updating;      /* and may change their state */
    size_t activations; /* floats that all layers put out for one sample */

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

#define VALUES(...) ((Values){(Value *[]){__VA_ARGS__}, COUNT_OF(((Value *[]){__VA_ARGS__}))})
#define NO_VALUES ((Values){0})

/* Adds a node, with no outputs yet. */
Node *graph_node(Graph *graph, const Op *op, Split split, const void *params, Values inputs);

/* Makes `node` another op, with the same outputs. */
void node_rewrite(Graph *graph, Node *node, const Op *op, const void *params, Values inputs);

/* Moves `node` up to just before `other`, if it comes later. */
void node_move_before(Graph *graph, const Node *node, const Node *other);

/* Each gives `node` one more output. */
Value *node_batch_output(Graph *graph, Node *node, Shape shape);
Value *node_output(Graph *graph, Node *node, Storage storage, Shape shape, Layout layout);
void node_writes(Graph *graph, Node *node, Value *weight);

/* An output that is a sum over the samples, to which the op adds if Task.accumulate is set.
 * Returns the sum over the whole batch, which may take a further node. */
Value *node_batch_sum(Graph *graph, Node *node, Shape shape, Layout layout);

/* A node whose one output is shaped like its first input, and which is cut as that one was. */
Value *graph_elementwise(Graph *graph, const Op *op, const void *params, Values inputs);

/* How the node that made `value` is cut. Doing likewise saves a barrier. */
Split value_split(const Value *value);

/* The value of one of the current layer's weights; null if it has none in that role. */
Value *graph_weight(Graph *graph, const char *role);

Value *graph_add(Graph *graph, Value *a, Value *b);

/* Adds `gradient` to that of `value`, if it wants one. `value` may be null. */
void graph_add_gradient(Graph *graph, Value *value, Value *gradient);

/* The first node whose input `index` is `value`, and whose op is `op` unless that is null. */
Node *graph_find_reader(const Graph *graph, const Value *value, const Op *op, size_t index);

/* How many times nodes read `value`; being kept counts as once. */
size_t graph_readers(const Graph *graph, const Value *value);
