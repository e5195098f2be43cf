/* Private to exec/: fitting values that are not alive together into the same memory. */
#pragma once

#include "exec/schedule.h"

/* In floats. One block that all shards share, then one for each shard: its tiles and scratch. */
typedef struct Arena {
    size_t shared, tiles, scratch;
    size_t *offsets; /* by value id, within the shared block or within a shard's */
} Arena;

/* Also sets each value's `tiled` and `pitch`. */
Arena arena_plan(Graph *graph, const Stage *stages, size_t stage_count);

size_t arena_bytes(const Arena *arena, size_t shards);

/* Points every value at its place in `memory`, or at its weight. */
void arena_bind(const Arena *arena, Graph *graph, float *memory);

float *arena_scratch(const Arena *arena, float *memory, size_t shard);
