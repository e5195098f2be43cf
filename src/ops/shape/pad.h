/* Surrounding an image or a sequence with zeros, and cutting its middle out. Each is the other's
 * gradient. */
#pragma once

#include "graph/graph.h"

/* Where the smaller image lies in the larger. Sequences have no `top`. */
typedef struct Inset {
    Shape inner, outer;
    size_t top, left;
} Inset;

Value *emit_pad(Graph *graph, Inset inset, Value *inner);
Value *emit_crop(Graph *graph, Inset inset, Value *outer);

/* The same for one sample. */
void inset_pad(const Inset *inset, float *outer, const float *inner);
void inset_crop(const Inset *inset, float *inner, const float *outer);

/* For fusions. The params of both ops are an Inset. */
extern const Op op_pad, op_crop;
