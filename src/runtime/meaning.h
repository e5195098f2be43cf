/* What the numbers of a model's output stand for, in the words of its training data. */
#pragma once

#include "features/classes.h"
#include "runtime/network.h"

/* Zero is that of a layer's bare numbers. */
typedef struct OutputMeaning {
    Classes classes;
    const char *target;       /* the column that held the classes; may be null */
    const char *const *names; /* of each number: its column or its label; may be null */
    /* Scripts know the numbers of a plainly read target by the layer's name, so that stays. */
    bool goes_by_names;
    bool has_labels; /* each number is the probability of a label, or its logit */
    bool label_logits;
    const char *separator; /* between labels */
} OutputMeaning;

OutputMeaning meaning_of_output(MemoryPool *pool, const Network *network, size_t output);

/* Whether the two networks' outputs have the same shapes, classes and names. */
bool meanings_agree(const Network *first, const Network *second);

/* Whether a threshold decides anything: between two classes, or for each label. */
static inline bool meaning_takes_threshold(const OutputMeaning *meaning)
{
    return meaning->classes.count == 2 || meaning->has_labels;
}
