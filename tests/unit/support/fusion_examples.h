/* Models that are made to set off each fusion. */
#pragma once

#include "base/memory.h"

typedef struct FusionExample {
    const char *op; /* that only the fused plan has; or after a minus, only the plain one */
    const char *shape, *layers, *optimizer;
} FusionExample;

extern const FusionExample fusion_examples[];
extern const size_t fusion_example_count;

const char *fusion_example_spec(MemoryPool *pool, const FusionExample *example);
