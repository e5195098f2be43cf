/* The random numbers of ops that are random in training. They are a function of the seed, the
 * layer, the step and the sample, and so do not depend on how a batch is divided. */
#pragma once

#include "base/random.h"
#include "graph/task.h"

typedef struct LayerRng {
    const char *stream; /* names the numbers that it draws under the run's seed */
    bool has_seed;      /* it draws from `seed` instead */
    uint64_t seed;
} LayerRng;

/* The key of the numbers for one of the task's samples. */
static inline uint64_t layer_rng_key(const LayerRng *rng, const Task *task, size_t sample)
{
    const Step *step = task->step;
    uint64_t layer = rng->has_seed ? random_at(0, rng->seed) : random_key(step->seed, rng->stream);
    size_t position = step->batch.position + task->samples.first + sample;
    return random_at(random_at(layer, step->iteration), position);
}

static inline double random_between(Random *random, double low, double high)
{
    return low + (high - low) * random_uniform(random);
}
