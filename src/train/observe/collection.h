/* A spec's logs.collections, checked against its model: what to log for TensorBoard, and when. */
#pragma once

#include "train/spec.h"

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

/* What is to be logged. */
typedef struct LogSelection {
    Topics topics;
    Topics *layers; /* by Layer.index: what is wanted of that layer, and applies to it */
    bool *results;  /* numbered as in the objective */
} LogSelection;

typedef struct Collection {
    const char *name;
    const CollectionSpec *spec;
    LogSelection selection;
} Collection;

typedef struct Collections {
    Collection *items;
    size_t count;
} Collections;

/* The spec's collections and the TensorBoard callback's, in the network's pool. Whatever would log
 * nothing is an error. */
bool collections_build(Collections *collections, const Spec *spec, Network *network, Error *error);

/* `step` is an epoch's number from 0, or the number of batches done. */
bool collection_is_due(const Collection *collection, size_t step);
