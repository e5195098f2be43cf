/* A graph as it is shown to people: boxes with names, and shapes on the arrows. */
#pragma once

#include "base/shape.h"

typedef struct DiagramAttribute {
    const char *key, *value;
} DiagramAttribute;

typedef struct DiagramNode {
    const char *name;          /* unique; any characters */
    const char *op;            /* "Dense" */
    const char *const *inputs; /* the names of earlier nodes */
    size_t input_count;
    Shape shape; /* of one sample of its output */
    const DiagramAttribute *attributes;
    size_t attribute_count;
} DiagramNode;

typedef struct Diagram {
    const DiagramNode *nodes;
    size_t count;
} Diagram;

/* The index of the node with that name, or `count`. */
static inline size_t diagram_find(Diagram diagram, const char *name)
{
    size_t index = 0;
    while (index < diagram.count && !text_equal(diagram.nodes[index].name, name))
        index++;
    return index;
}
