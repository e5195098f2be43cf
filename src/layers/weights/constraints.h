/* The constraints that a spec can put on a weight. ops/update/constraint.h applies them. */
#pragma once

#include "graph/weight.h"

extern const Family constraint_family;

/* Sets weight->constraint from its options. Fails if they name an axis that it lacks. */
bool constraint_resolve(Weight *weight, Error *error);
