#include "exec/arena.h"

#include <stdlib.h>

/* A value is alive from `first` to `last`. For a tiled one those count nodes. For any other they
 * count stages, because within a stage one thread may be several nodes ahead of another. */
typedef struct Life {
    Value *value;
    size_t first, last, size, offset;
} Life;

static void note_uses(Life *lives, Value *const *values, size_t count, const Node *node, size_t n)
{
    for (size_t i = 0; i < count; i++) {
        Value *value = values[i];
        if (!value || value->weight)
            continue;
        Life *life = &lives[value->id];
        if (!life->value) {
            *life = (Life){.value = value, .first = n};
            value->tiled = value->storage == STORAGE_BATCH && !value->kept;
        }
        life->last = n;
        value->tiled &= node->split == BY_SAMPLES && node->stage == value->producer->stage;
    }
}

static int larger_first(const void *a, const void *b)
{
    const Life *left = a, *right = b;
    if (left->size != right->size)
        return left->size < right->size ? 1 : -1;
    return left->value->id < right->value->id ? -1 : 1;
}

/* Gives each value, largest first, the lowest offset that is free throughout its life. Returns the
 * total. The values already placed are kept in the order of their offsets. */
static size_t pack(Life *lives, size_t count, size_t *offsets)
{
    size_t total = 0;
    qsort(lives, count, sizeof *lives, larger_first);
    for (size_t n = 0; n < count; n++) {
        Life life = lives[n];
        for (size_t i = 0; i < n && lives[i].offset < size_add(life.offset, life.size); i++)
            if (lives[i].first <= life.last && life.first <= lives[i].last)
                life.offset = size_max(life.offset, size_add(lives[i].offset, lives[i].size));
        size_t at = n;
        for (; at > 0 && lives[at - 1].offset > life.offset; at--)
            lives[at] = lives[at - 1];
        lives[at] = life;
        offsets[life.value->id] = life.offset;
        total = size_max(total, size_add(life.offset, life.size));
    }
    return total;
}

Arena arena_plan(Graph *graph, const Stage *stages, size_t stage_count)
{
    Arena arena = {.offsets = pool_alloc(graph->pool, graph->value_count, sizeof(size_t))};
    Life *lives = pool_alloc(graph->pool, graph->value_count, sizeof *lives);
    for (size_t n = 0; n < graph->node_count; n++) {
        const Node *node = graph->nodes[n];
        note_uses(lives, node->in, node->in_count, node, n);
        note_uses(lives, node->out, node->out_count, node, n);
        arena.scratch = size_max(arena.scratch, round_up(node->scratch, PANEL));
    }

    Life *shared = pool_alloc(graph->pool, graph->value_count, sizeof *shared);
    Life *tiled = pool_alloc(graph->pool, graph->value_count, sizeof *tiled);
    size_t shared_count = 0, tiled_count = 0;
    for (size_t id = 0; id < graph->value_count; id++) {
        Life life = lives[id];
        Value *value = life.value;
        if (!value)
            continue;
        size_t size = value->layout.size, born = value->producer->stage, copies = 1;
        if (value->storage == STORAGE_BATCH)
            copies = value->tiled ? stages[born].tile : graph->batch_size;
        if (value->storage == STORAGE_SHARDS) {
            size = value->pitch = round_up(size, PANEL);
            copies = graph->shards;
        }
        life.size = round_up(size_mul(size, copies), PANEL);
        if (value->tiled) {
            tiled[tiled_count++] = life;
        } else {
            life.first = born;
            life.last = value->kept ? stage_count : graph->nodes[life.last]->stage;
            shared[shared_count++] = life;
        }
    }
    arena.shared = pack(shared, shared_count, arena.offsets);
    arena.tiles = pack(tiled, tiled_count, arena.offsets);
    for (size_t i = 0; i < tiled_count; i++)
        tiled[i].value->pitch = size_add(arena.tiles, arena.scratch);
    return arena;
}

size_t arena_bytes(const Arena *arena, size_t shards)
{
    size_t own = size_add(arena->tiles, arena->scratch);
    return size_mul(size_add(arena->shared, size_mul(own, shards)), sizeof(float));
}

void arena_bind(const Arena *arena, Graph *graph, float *memory)
{
    for (size_t id = 0; id < graph->value_count; id++) {
        Value *value = graph->values[id];
        value->data = value->weight
                          ? value->weight->data
                          : memory + arena->offsets[id] + (value->tiled ? arena->shared : 0);
    }
}

float *arena_scratch(const Arena *arena, float *memory, size_t shard)
{
    return memory + arena->shared + shard * (arena->tiles + arena->scratch) + arena->tiles;
}
