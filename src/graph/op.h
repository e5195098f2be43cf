/* An op: one kind of computation, with its gradient and what it expects of each operand.
 *
 * All work is cut into a fixed number of shards. A node is split either by samples or by features,
 * and its op states which part of each operand a shard then touches. From that alone the scheduler
 * knows where threads must meet.
 */
#pragma once

#include <stdbool.h>

#include "base/batch.h"

typedef struct Graph Graph;
typedef struct Node Node;
typedef struct Task Task;

typedef enum Split {
    BY_SAMPLES,  /* a shard takes some samples, and may be given them a tile at a time */
    BY_FEATURES, /* a shard takes all samples, and its own part of each operand */
    UNSPLIT,     /* each shard does all of it for itself: see passes/repeat.h */
} Split;

/* The part of a value that one shard touches. */
typedef enum Partition {
    PARTITION_NONE,     /* the op has no such operand */
    PARTITION_WHOLE,    /* all of it, or a part that follows no rule below */
    PARTITION_SAMPLES,  /* its own samples */
    PARTITION_COLUMNS,  /* its own run of the last axis, in whole panels */
    PARTITION_FLAT,     /* the same, of each sample flattened to one row */
    PARTITION_STORAGE,  /* its own run of the memory, padding included */
    PARTITION_OWN_COPY, /* its own copy of a STORAGE_SHARDS or STORAGE_COPIES value */
    PARTITION_COUNT,
} Partition;

typedef struct Operand {
    /* In a node split by features. An op that is only ever split by samples says PARTITION_SAMPLES
     * of its batches. */
    Partition partition : 8;
    Dtype dtype : 8;
    bool optional;
} Operand;

/* clang-format off */
#define REQUIRED(PART) {.partition = PARTITION_##PART}
#define OPTIONAL(PART) {.partition = PARTITION_##PART, .optional = true}
/* clang-format on */

enum { OP_MAX_OPERANDS = 8 };

/* An op with more operands names them in an enum of its own. These are the usual ones. */
enum { OP_INPUT };                    /* the only input, or the one that the op transforms */
enum { OP_OUTPUT };                   /* the only output, or the result */
enum { BINARY_A, BINARY_B };          /* of a op b */
enum { BACKWARD_DY, BACKWARD_SAVED }; /* a gradient, and what the forward pass kept for it */
/* After the input of an op that `projects`; the last two if it `has_epilogue`. Both are shaped like
 * its result, which is relu(product + addend), and 0 wherever the gate is not positive. */
enum { PRODUCT_KERNEL = 1, PRODUCT_BIAS, PRODUCT_ADDEND, PRODUCT_GATE };
#define EPILOGUE_INPUTS(PART) [PRODUCT_ADDEND] = OPTIONAL(PART), [PRODUCT_GATE] = OPTIONAL(PART)

typedef struct Op {
    const char *name; /* as --ops and --profile print it */
    /* Computes one shard's part of a node. Null for a view, whose output is its input's memory. */
    void (*run)(const Task *task);
    /* Adds the nodes that carry the outputs' gradients, of which at least one exists, back to the
     * inputs. It need not ask which inputs want one: unread nodes are pruned. Null if no gradient
     * flows through the op. */
    void (*backward)(Graph *graph, const Node *node);
    Operand inputs[OP_MAX_OPERANDS], outputs[OP_MAX_OPERANDS];
    bool variadic;     /* takes any number of inputs, each like the first */
    bool takes_relu;   /* honours Node.relu */
    bool has_epilogue; /* takes EPILOGUE_INPUTS */
    bool projects;   /* each column of its result is linear in that of its kernel, plus its bias */
    bool repeatable; /* is cheap, and works on the parts that task.h gives it, so it may be UNSPLIT
                      */
    bool waits;      /* for other ranks, so the later it runs the better */
} Op;

static inline bool op_is_view(const Op *op)
{
    return !op->run;
}

static inline const Operand *op_input(const Op *op, size_t index)
{
    return &op->inputs[op->variadic ? 0 : index];
}
