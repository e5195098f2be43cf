/* The random numbers of layers that are random in training. */
#pragma once

#include "base/random.h"
#include "graph/task.h"

#define SEED_FIELD(Struct)                                                                     \
    {                                                                                          \
        FIELD(Struct, seed, INT),                                                              \
            .fallback = "null", .range = AT_LEAST(0),                                          \
            .help = "replaces the spec's seed; layers with the same one draw the same numbers" \
    }

/* task_random_key, for a layer that may have a seed of its own. */
static inline uint64_t task_seeded_key(const Task *task, size_t sample, long seed)
{
    if (seed == FIELD_NO_INT)
        return task_random_key(task, sample);
    uint64_t key = random_at(random_at(0, (uint64_t)seed), task->step->iteration);
    return random_at(key, task->step->batch.position + task->samples.first + sample);
}

static inline double random_between(Random *random, double low, double high)
{
    return low + (high - low) * random_uniform(random);
}
