/* Between two passes over a batch there is often a little work on its sums, as when a batch norm
 * turns them into factors. Split by features, that work needs a barrier on each side. If instead
 * every shard does all of it, into copies of its own, the second barrier goes. */
#pragma once

#include "graph/graph.h"

/* Makes such nodes UNSPLIT, where their ops are `repeatable`. */
void graph_repeat_small_nodes(Graph *graph);
