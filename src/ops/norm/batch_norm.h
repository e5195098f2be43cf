/* Batch normalization over the last axis, with Keras's renorm. */
#pragma once

#include "graph/graph.h"

typedef struct RenormClipping {
    double rmin, rmax, dmax; /* NaN for no bound */
} RenormClipping;

/* Must outlive the graph. */
typedef struct BatchNorm {
    double momentum, epsilon;
    bool renorm;
    RenormClipping renorm_clipping;
    double renorm_momentum;
    bool fused; /* on images, the moving variance follows the unbiased estimate */
} BatchNorm;

/* All are [features]. */
typedef struct BatchNormWeights {
    Value *gamma, *beta; /* either may be null */
    Value *moving_mean, *moving_variance;
    Value *moving_stddev, *renorm_mean, *renorm_stddev; /* null without renorm */
} BatchNormWeights;

/* With the batch's own statistics, which also feed the moving ones if the graph is updating. */
Value *emit_batch_norm(Graph *graph, const BatchNorm *options, Value *x, BatchNormWeights weights);

/* The same, with the statistics of the positions that count. The others are normalized too. */
Value *emit_masked_batch_norm(Graph *graph, const BatchNorm *options, Value *x, Value *mask,
                              BatchNormWeights weights);

/* Whether Keras would use its fused kernel, which takes only images and ignores masks. */
bool batch_norm_is_fused(const BatchNorm *options, Shape shape);

/* With the moving statistics, as at inference. */
Value *emit_frozen_batch_norm(Graph *graph, const BatchNorm *options, Value *x,
                              BatchNormWeights weights);

/* The same, with gradients for gamma and beta. */
Value *emit_fixed_batch_norm(Graph *graph, const BatchNorm *options, Value *x,
                             BatchNormWeights weights);

/* For fusions. Its first inputs are those of affine_run, with the batch's mean as the center. */
extern const Op op_batch_norm;

/* Makes the gradient of its x. */
extern const Op op_batch_norm_gradient;

/* For a node of op_batch_norm: the batch's variance, and its standard deviation with epsilon. */
Value *batch_norm_variance(const Node *norm);
Value *batch_norm_stddev(const Node *norm);
