/* What a model asks of its data. */
#pragma once

#include <math.h>

#include "base/shape.h"

typedef enum PortKind {
    PORT_VALUES,  /* any finite numbers of the port's shape */
    PORT_INDICES, /* whole numbers in [0, classes): sparse labels, or an Embedding's input */
    PORT_ONE_HOT, /* the last axis is a distribution over `classes` */
    PORT_BINARY,  /* numbers in [0, 1], or one of two class names */
} PortKind;

/* One input or target of the model: what a source must deliver. */
typedef struct Port {
    const char *name;
    bool is_target;
    Shape shape; /* of one sample; rank 0 for a single label */
    PortKind kind;
    size_t classes;
    size_t twin_set; /* inputs that go into one shared layer have the same, from 1; others 0 */
} Port;

/* Of PORT_INDICES. */
static inline bool port_has_index(const Port *port, double value)
{
    return value >= 0 && value < (double)port->classes && value == floor(value);
}
