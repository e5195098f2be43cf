/* Projecting a weight onto what its constraint allows, after each update. */
#pragma once

#include "graph/graph.h"

/* Adds nothing for a weight without a constraint. */
void emit_constraint(Graph *graph, Value *weight);
