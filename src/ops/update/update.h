/* From gradients to new weights: penalties, clipping, the optimizer's rule and constraints. */
#pragma once

#include "graph/task.h"
#include "ops/update/average.h"

/* Keras's options, NaN where unset. At most one of the two norms is set, and it overrides the
 * value. */
typedef struct Clipping {
    double clipnorm, global_clipnorm, clipvalue;
} Clipping;

/* Adds an update for each of `weights`, all of which have gradients. `averaging` may be null. If
 * clipping is on, clipped[i] becomes a value whose total is positive after a step in which it
 * changed gradient i.
 */
void emit_updates(Graph *graph, Values weights, const Clipping *clipping,
                  const Averaging *averaging, Value **clipped);

/* For fusions. An op that replaces op_update keeps its params, its outputs and its first input. */

enum { UPDATE_SQUARED_NORM, UPDATE_GRADIENT };
enum { UPDATE_WEIGHT, UPDATE_CLIPPED };
extern const Op op_update;

/* The squared norm of a gradient with its penalty's, as STORAGE_SHARDS. */
enum { SQUARED_NORM_GRADIENT, SQUARED_NORM_WEIGHT };
extern const Op op_squared_norm;

/* The step that such a node is to take. */
Update update_begin(const Task *task);

/* Applies it to the run of the weight's memory that `gradient` is for. Returns whether clipvalue
 * changed anything. */
bool update_apply(const Task *task, const Update *update, Span part, const float *gradient);

void update_end(const Task *task, const Update *update, bool clamped);
