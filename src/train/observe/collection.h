/* A spec's collections, checked against its model. */
#pragma once

#include "spec/field.h"

typedef struct Network Network;

typedef enum Topic {
    TOPIC_LEARNING_RATE,
    TOPIC_GRADIENT_NORM,
    TOPIC_CLIPPED,
    TOPIC_DEAD_RELUS,
    TOPIC_QUEUE,
    TOPIC_WEIGHTS,
    TOPIC_GRADIENTS,
    TOPIC_ACTIVATIONS,
    TOPIC_INPUTS,
    TOPIC_KERNELS,
    TOPIC_CONFUSION_MATRIX,
    TOPIC_WORST_MISTAKES,
    TOPIC_PR_CURVES,
    TOPIC_PROFILE,
    TOPIC_RESULTS, /* any of the losses and metrics */
} Topic;

/* A set of them: TOPIC(WEIGHTS) | TOPIC(KERNELS). */
typedef unsigned Topics;
#define TOPIC(NAME) (1U << TOPIC_##NAME)

#define TOPICS_OF_OUTPUTS (TOPIC(ACTIVATIONS) | TOPIC(DEAD_RELUS))
#define TOPICS_OF_GRADIENTS (TOPIC(GRADIENTS) | TOPIC(GRADIENT_NORM))
#define TOPICS_OF_CLASSES (TOPIC(CONFUSION_MATRIX) | TOPIC(WORST_MISTAKES) | TOPIC(PR_CURVES))

typedef struct Selection {
    Topics topics;
    Topics *layers; /* by Layer.index: what is wanted of that layer, and applies to it */
    bool *results;  /* numbered as in the objective */
} Selection;

typedef struct Collection {
    const char *name;
    const struct CollectionSpec *spec;
    Selection selection;
} Collection;

/* Sets network->collections, the TensorBoard callback's included, once the objective is built.
 * Whatever would log nothing is an error. */
bool collections_build(Network *network, Error *error);

/* `step` is an epoch's number from 0, or the number of batches done. */
bool collection_is_due(const Collection *collection, size_t step);
