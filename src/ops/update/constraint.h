/* What a weight is projected onto after each update. */
#pragma once

#include "graph/graph.h"

extern const Family constraint_family;

/* Whether the weight's constraint, if it has one, names only axes that the weight has. */
bool constraint_check(const Weight *weight, Error *error);

/* Adds nothing for a weight without a constraint. */
void emit_constraint(Graph *graph, Value *weight);
