#include "layers/weights/constraints.h"

typedef struct NormConstraintOptions {
    double max_value;
    List axis; /* of long */
} NormConstraintOptions;

static const Field one_axis = {.kind = FIELD_INT, .range = BETWEEN(-MAX_RANK, MAX_RANK)};

#define AXIS_FIELD                                                                             \
    {                                                                                          \
        FIELD(NormConstraintOptions, axis, LIST), .fallback = "0", .item = &one_axis,          \
                                                  .help = "the axes that a norm is taken over" \
    }

static const Field max_norm_fields[] = {
    {FIELD(NormConstraintOptions, max_value, NUMBER), .fallback = "2", .range = ABOVE(0),
     .help = "the largest norm allowed"},
    AXIS_FIELD,
    {0},
};

static const ComponentType max_norm = {
    .name = "MaxNorm",
    .aliases = "max_norm",
    .help = "Scales weights down to a norm of at most max_value.",
    .options = {.size = sizeof(NormConstraintOptions), .fields = max_norm_fields},
};

static const Field unit_norm_fields[] = {AXIS_FIELD, {0}};

static const ComponentType unit_norm = {
    .name = "UnitNorm",
    .aliases = "unit_norm",
    .help = "Scales weights to a norm of 1.",
    .options = {.size = sizeof(NormConstraintOptions), .fields = unit_norm_fields},
};

static const ComponentType non_neg = {
    .name = "NonNeg",
    .aliases = "non_neg",
    .help = "Sets negative weights to 0.",
};

const Family constraint_family = {
    .noun = "constraint",
    .types = (const ComponentType *const[]){&max_norm, &non_neg, &unit_norm, NULL},
};

static bool resolve_axes(Weight *weight, const Component *given, Error *error)
{
    const NormConstraintOptions *options = given->options;
    if (!options->axis.count)
        return fail_at(error, tree_place(given->written, "axis"),
                       "axis must name at least one axis of %s", weight->name);
    long rank = (long)weight->shape.rank;
    for (size_t i = 0; i < options->axis.count; i++) {
        long axis = LIST_AT(options->axis, long, i);
        if (axis < -rank || axis >= rank)
            return fail_at(error, options->axis.places[i],
                           "%s has the shape %s, so it has no axis %ld; axes count from 0",
                           weight->name, format_shape(weight->shape).text, axis);
        weight->constraint.axes[axis < 0 ? axis + rank : axis] = true;
    }
    return true;
}

bool constraint_resolve(Weight *weight, Error *error)
{
    const Component *given = &weight->options.constraint;
    if (!given->type)
        return true;
    if (given->type == &non_neg) {
        weight->constraint.kind = CONSTRAINT_NON_NEGATIVE;
        return true;
    }
    const NormConstraintOptions *options = given->options;
    weight->constraint.kind = given->type == &max_norm ? CONSTRAINT_MAX_NORM : CONSTRAINT_UNIT_NORM;
    weight->constraint.max_norm = (float)options->max_value;
    return resolve_axes(weight, given, error);
}
