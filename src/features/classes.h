/* Reading an output of a model as one class a sample. */
#pragma once

#include "runtime/network.h"

typedef struct Classes {
    size_t count;       /* 0 if the output is no classifier's */
    const char **names; /* as the labels had them, or else the numbers */
    bool binary;        /* the output is one number, for class 1 */
    bool from_logits;   /* it has yet to go through a softmax or a sigmoid */
} Classes;

/* Goes by the loss of the model's `output`'th output. */
Classes classes_of_output(MemoryPool *pool, const Network *network, size_t output);

/* Fills `probabilities`, one a class, from a sample's output, and returns the likeliest class. */
size_t classes_decide(const Classes *classes, const float *output, float *probabilities);
