/* Random models that cnet must accept: dense and convolutional, with branches, at awkward sizes. */
#pragma once

#include "base/memory.h"

/* The `model`, `loss` and `optimizer` of a spec, as lines of YAML that depend only on `number`. */
const char *random_model(MemoryPool *pool, uint64_t number);
