/* From gradients to new weights: penalties, clipping, the optimizer's rule and constraints. */
#pragma once

#include "graph/autodiff.h"
#include "graph/task.h"

/* Keras's options, NaN where unset. At most one of the two norms is set, and it overrides the
 * value, which the optimizer's Update carries. */
typedef struct Clipping {
    double clipnorm, global_clipnorm, clipvalue;
} Clipping;

/* The elements of a value from emit_sizes. */
enum { SIZE_SQUARES, SIZE_MAGNITUDES };

/* The sums that a weight's penalty is made of, as STORAGE_SHARDS; made once for each weight. */
Value *emit_sizes(Graph *graph, Value *weight);

/* Adds an update for each of `weights`, all of which have gradients. If clipping is on,
 * clipped[i] becomes a value whose total is positive after a step in which it changed gradient i.
 */
void emit_updates(Graph *graph, Values weights, const Clipping *clipping, Value **clipped);

/* For fusions. A node of op_update, or of an op that replaces it, keeps these operands and params.
 */
enum { UPDATE_SQUARES, UPDATE_GRADIENT };
enum { UPDATE_WEIGHT, UPDATE_CLIPPED };
extern const Op op_update;
extern const Op op_gradient_squares; /* (gradient, weight) -> the squared norm, penalty included */

/* The step that such a node is to take. */
Update update_begin(const Task *task);

/* Applies it to the part of the node's weight that `gradient` is for. */
bool update_apply(const Task *task, const Update *update, Span part, const float *gradient);

void update_end(const Task *task, const Update *update, bool clamped);

/* Updates a Dense kernel from tiles of its gradient, which is never stored. */
extern const Fusion fuse_matmul_update;
