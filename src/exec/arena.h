/* Private to exec/: fitting values that are not alive together into the same memory. */
#pragma once

#include "exec/schedule.h"

/* One block that all shards share, then one for each shard: its tiles and its scratch. Sizes and
 * offsets are in floats. */
typedef struct Arena {
    size_t shared, tiles, scratch;
    size_t *offsets; /* by Value.id, within the shared block or within a shard's */
} Arena;

/* Also sets `tiled` and `pitch` of each value that owns memory. */
Arena arena_plan(Graph *graph, const Schedule *schedule);

size_t arena_bytes(const Arena *arena, size_t shards);

/* Points every value at its place in `memory`, at its weight, or at what it is a view of. */
void arena_bind(const Arena *arena, Graph *graph, float *memory);

float *arena_scratch(const Arena *arena, float *memory, size_t shard);
