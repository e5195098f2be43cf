/* Batch normalization over the last axis, with Keras's renorm, for the graph's current layer. */
#pragma once

#include "graph/graph.h"

typedef struct RenormClipping {
    double rmin, rmax, dmax; /* NaN for no bound */
} RenormClipping;

typedef struct BatchNorm {
    double momentum, epsilon;
    bool renorm;
    RenormClipping renorm_clipping;
    double renorm_momentum;
    bool fused; /* on images, the moving variance follows the unbiased estimate */
} BatchNorm;

/* With the batch's own statistics, which also feed the moving ones if the graph is updating. */
Value *emit_batch_norm(Graph *graph, const BatchNorm *options, Value *x);

extern const Op op_batch_norm; /* its inputs begin as affine_run's do */

/* The batch's standard deviation, with epsilon, for a node of that op. */
Value *batch_norm_stddev(const Node *norm);

/* With the moving statistics, as at inference. */
Value *emit_frozen_batch_norm(Graph *graph, const BatchNorm *options, Value *x);
