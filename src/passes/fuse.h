/* The list of fusions, and the pass that applies one. */
#pragma once

#include "passes/fusion.h"

/* In the order in which they apply, up to a null. */
extern const Fusion *const fusions[];

void graph_fuse(Graph *graph, const Fusion *fusion);
