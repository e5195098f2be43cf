/* Threads that live as long as a run, and work through stages of a fixed number of shards.
 *
 * A stage ends when its shards are done, not when every thread has arrived. Each thread has shards
 * of its own, so their data stays in its cache; but when a thread is slow to turn up, because it
 * sleeps or lost its core, the others take its shards instead of waiting. Results depend on the
 * shards alone, so nobody can tell.
 */
#pragma once

#include "base/memory.h"

typedef struct Team Team;

typedef void TeamJob(void *context, size_t stage, size_t shard);

/* The calling thread is one of the `threads`. */
Team *team_new(size_t threads, size_t shards, Error *error);

/* Accepts null. */
void team_free(Team *team);

/* Runs `job` on every shard of every stage, with denormals flushed. All of a stage happens before
 * any of the next. */
void team_run(Team *team, TeamJob *job, void *context, size_t stages);
