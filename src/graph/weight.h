/* A tensor that lasts from step to step. A layer owns it, and any number of graphs share it. */
#pragma once

#include "graph/layout.h"
#include "spec/field.h"

/* Defined in layers/layer.h. Down here it only says whom a weight or a node belongs to. */
typedef struct Layer Layer;

/* The three components that a spec can attach to a weight. Only the first must have a type. */
typedef struct WeightOptions {
    Component initializer, regularizer, constraint;
} WeightOptions;

typedef enum ConstraintKind {
    CONSTRAINT_NONE,
    CONSTRAINT_NON_NEGATIVE,
    CONSTRAINT_MAX_NORM,
    CONSTRAINT_UNIT_NORM,
} ConstraintKind;

/* What a weight is projected onto after each update. */
typedef struct Constraint {
    ConstraintKind kind;
    float max_norm;
    bool axes[MAX_RANK]; /* those that a norm is taken over */
} Constraint;

/* After the slots of the optimizer's rule comes one for the weight's moving average. */
enum { AVERAGE_SLOT = RULE_SLOTS, MAX_SLOTS };

typedef struct Weight {
    /* Given by the layer. */
    const char *role; /* "kernel" */
    Shape shape;
    Shape other_shape;  /* unless its rank is 0, a checkpoint may hold the same elements in this */
    size_t column_axes; /* how many of its last axes make up its layout's columns; 0 means 1 */
    WeightOptions options;
    bool is_state;  /* kept up by the layer itself, not by the optimizer */
    bool is_matrix; /* the B of a gemm, so the kernels may want it packed */
    /* If set, the weight starts as this function of what its initializer draws. */
    float (*start)(float drawn);
    Span ones; /* columns that start as 1, whatever the initializer */

    /* Filled in by the model. */
    const Layer *layer;
    const char *name; /* "dense/kernel" */
    size_t index;     /* among the model's weights */
    bool trainable;
    float l1, l2;
    Constraint constraint;
    Layout layout;
    float *data;
    float *slots[MAX_SLOTS]; /* the optimizer's, in the same layout */
} Weight;

/* The first of the axes that make up the columns of its layout. */
static inline size_t weight_first_column_axis(const Weight *weight)
{
    return weight->shape.rank - size_min(size_max(weight->column_axes, 1), weight->shape.rank);
}

/* [rows, columns] */
static inline Shape weight_matrix_shape(const Weight *weight)
{
    Shape matrix = SHAPE(1, 1);
    for (size_t axis = 0; axis < weight->shape.rank; axis++) {
        size_t *extent = &matrix.dims[axis >= weight_first_column_axis(weight)];
        *extent = size_mul(*extent, weight->shape.dims[axis]);
    }
    return matrix;
}

static inline bool weight_has_shape(const Weight *weight, Shape shape)
{
    return shape_equal(shape, weight->shape) ||
           (weight->other_shape.rank && shape_equal(shape, weight->other_shape));
}
