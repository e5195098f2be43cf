/* Models and compiled graphs, as people see them. */
#pragma once

#include "formats/events/diagram.h"
#include "graph/graph.h"
#include "model/model.h"

/* One node a layer, with the options that the spec gave it. */
Diagram model_diagram(MemoryPool *pool, const Model *model);

/* "matmul+relu" */
ShortText node_title(const Node *node);

/* The name of the one weight that a node is about, or else of its layer; "" if it has neither. */
const char *node_subject(const Node *node);

const char *phase_name(Phase phase);

/* "3x3, stride 2" for a layer that slides a kernel or a pool over its input, and otherwise "". */
ShortText layer_window(const Layer *layer);

/* Graphviz: one box a layer, or one box an op. The use of a block is one box too, unless it lies
 * within the outermost `depth` levels, which are opened. */
void model_write_dot(const Model *model, const char *title, size_t depth, Text *text);
void graph_write_dot(const Graph *graph, const char *title, Text *text);
