/* Targets that are images, and move with the input when a layer flips, shifts or crops it. */
#pragma once

#include "graph/graph.h"
#include "model/model.h"

/* Whether every layer's `targets` names outputs that can move with it. */
bool targets_check(const Model *model, Error *error);

/* Whether the layer's `targets` names the output. */
bool target_moves_with(const Layer *layer, const Layer *output);

/* The output's shape as it is before any layer has cropped its target. */
Shape target_source_shape(const Model *model, const Layer *output);

/* Takes a target of that height and width through the layers that move it. `labels` must not be
 * blended. */
Value *emit_target_moves(Graph *graph, const Model *model, const Layer *output, Value *target,
                         bool labels);
