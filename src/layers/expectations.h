/* What each activation gives, and what each loss and metric needs. These are data: train/advice
 * holds them against each other and against the targets, and knows none of them by name. */
#pragma once

#include "layers/interval.h"
#include "ops/elementwise/activation.h"

typedef struct ActivationTraits {
    Interval range;
    bool takes_logits; /* it turns logits into probabilities, and a loss may look behind it */
    bool sums_to_one;  /* over the last axis */
} ActivationTraits;

/* By Activation. */
extern const ActivationTraits activation_traits[];

typedef enum OutputNeed {
    NEEDS_ANY_OUTPUT,    /* only the order of the units counts */
    NEEDS_TARGET_UNITS,  /* it is subtracted from its target */
    NEEDS_PROBABILITIES, /* each unit from 0 to 1; or logits, given the option from_logits */
    NEEDS_DISTRIBUTION,  /* the same, and the units sum to 1 */
    NEEDS_HALF_AS_EVEN,  /* above 0.5 means yes, unless a threshold is given */
} OutputNeed;

typedef enum TargetNeed {
    NEEDS_ANY_TARGETS,
    NEEDS_ONE_CLASS,     /* for each row, in either of the next two forms */
    NEEDS_CLASS_NUMBERS, /* a number for each row */
    NEEDS_ONE_HOT,       /* rows in which one unit stands out */
    NEEDS_YES_OR_NO,     /* 0 or 1 for each unit */
    NEEDS_NO_ZEROS,      /* it divides by them */
} TargetNeed;

/* Of a loss or a metric. Zero expects nothing. */
typedef struct Expectation {
    OutputNeed output;
    TargetNeed targets;
    bool compares_units;       /* it looks for the largest, so it takes more than one */
    const char *guesses;       /* if set, the option that says how many of the largest count */
    const char *thresholds[2]; /* the options that say where yes begins; the first is a number */
    const char *otherwise;     /* what to use if the targets are classes in the other form */
    const struct Expectation *of_one_unit; /* if set, it replaces this one for such an output */
} Expectation;
