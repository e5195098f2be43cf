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

/* The key of the random numbers that this node's layer, which may have a seed of its own, draws for
 * one of the task's samples. It does not depend on how the batch is divided. */
static inline uint64_t task_seeded_key(const Task *task, size_t sample, long seed)
{
    const Step *step = task->step;
    uint64_t layer = seed == FIELD_NO_INT ? random_key(step->seed, task->node->layer->name)
                                          : random_at(0, (uint64_t)seed);
    return random_at(random_at(layer, step->iteration),
                     step->batch.position + task->samples.first + sample);
}

static inline double random_between(Random *random, double low, double high)
{
    return low + (high - low) * random_uniform(random);
}
