/* Reading an output of a model as one class a sample. */
#pragma once

#include "features/decoding.h"
#include "model/objective.h"

typedef struct Classes {
    size_t count;       /* 0 if the output is no classifier's */
    const char **names; /* as the labels had them, or else the numbers */
    bool binary;        /* the output is one number, for class 1 */
    bool from_logits;   /* it has yet to go through a softmax or a sigmoid */
} Classes;

/* The name of class `index` of the output `port`, or null if the labels were numbers. */
const char *classes_name(const Decoding *decoding, const char *port, size_t index);

/* How many classes the model's `output`'th output chooses between; 0 if it is no classifier's. */
size_t classes_count(const Model *model, const Objective *objective, size_t output);

/* Goes by the loss of the model's `output`'th output. The names belong to `pool` or `decoding`. */
Classes classes_of_output(MemoryPool *pool, const Model *model, const Objective *objective,
                          const Decoding *decoding, size_t output);

#define CLASS_NONE SIZE_MAX

/* Fills `probabilities`, one a class, from a sample's output, and returns the likeliest class. An
 * output that is not finite gives NaNs and CLASS_NONE. */
size_t classes_decide(const Classes *classes, const float *output, float *probabilities);
