/* A graph made ready to run: its nodes in stages, and its values in one block of memory. */
#pragma once

#include "exec/engine.h"
#include "exec/schedule.h"
#include "graph/task.h"

typedef struct Plan Plan;

/* Schedules the graph, whose pool owns the result, but takes none of the memory yet. */
Plan *plan_new(Graph *graph, const Engine *engine);

const Schedule *plan_schedule(const Plan *plan);
size_t plan_bytes(const Plan *plan);

/* Takes the memory. The weights must have theirs. */
bool plan_allocate(Plan *plan, Error *error);

/* Runs one batch of at most the graph's batch_size, allocating nothing. Kept values then hold
 * their results until the next run. */
void plan_run(Plan *plan, const Step *step);

/* While profiling is on, runs add to each node's time. It changes no result. */
void plan_profile(Plan *plan, bool on);

/* The time that the graph's n'th node has taken, summed over the shards. */
double plan_node_seconds(const Plan *plan, size_t n);
