/* What plans are compiled for and run on. Its kernels, shards and ranks fix the bits of every
 * result. */
#pragma once

#include "exec/cluster/cluster.h"
#include "exec/team.h"
#include "kernels/kernels.h"

enum { ENGINE_MAX_SHARDS = 256 };

typedef struct Engine {
    const Kernels *kernels;
    bool fuse;
    bool verify; /* check the graph after every pass, as tests and sanitized builds do */
    size_t threads, shards;
    Team *team;
    Cluster cluster; /* the ranks that share each training batch; may be set before engine_start */
} Engine;

/* Obeys CNET_KERNELS and CNET_FUSE. With `threads` below 1 there is one for each CPU that the
 * rank may use, and with `shards` 0 one for each thread. */
bool engine_start(Engine *engine, long threads, size_t shards, Error *error);

/* Lowers the shards to `most`, and so the threads that run plans, unless CNET_ALL_THREADS is 1.
 * Nothing may have been compiled for the engine yet. */
bool engine_limit_shards(Engine *engine, size_t most, Error *error);

/* One that asks neither the environment nor another library for anything. It has one shard, and
 * needs a team before it can run a plan. */
Engine engine_standalone(void);

/* Accepts a zeroed engine. */
void engine_stop(Engine *engine);
