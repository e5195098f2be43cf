/* The products of a recurrent op, sums = (source * dropout) K, over some of a kernel's gates; and
 * their gradients. */
#pragma once

#include "ops/sequence/walk.h"

typedef struct GateProjection {
    const Task *task;
    size_t units;        /* the columns of one gate */
    const Value *kernel; /* K, or going back its transpose */
    const float *bias;   /* may be null */
    Matrix dropout;      /* as in RecurrentInputs, flat; may have no data */
    Matrix spare;        /* room for CHUNK_ROWS rows of a source */
    /* Going back: this shard's sums. Either may be null. */
    const Value *kernel_gradient;
    float *bias_gradient;
} GateProjection;

/* What one product reads and writes, or the gradients of those. */
typedef struct GateProduct {
    Matrix source, sums; /* the sums have every gate's columns */
    const Visit *visits; /* one for each row */
    Span gates;
} GateProduct;

/* Sets the sums. */
void project(const GateProjection *projection, GateProduct product);

/* Adds to the source's gradient, given that of the sums. */
void project_back(const GateProjection *projection, GateProduct product);

/* Adds to the gradients of the kernel and the bias, given the source and the sums' gradient. */
void project_gradients(const GateProjection *projection, GateProduct product);
