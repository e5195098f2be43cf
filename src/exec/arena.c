#include "exec/arena.h"

#include <stdlib.h>

/* A value, with all its views, is alive from `first` to `last`. For a tiled one those count nodes.
 * For any other they count stages, because within a stage one thread may be several nodes ahead of
 * another. */
typedef struct Lifetime {
    Value *value;
    size_t first, last;
    bool kept;
    size_t size, offset;
} Lifetime;

/* Notes that node `n` reads or writes `operand`. A batch needs only a tile of memory if all its
 * uses are split by samples and lie in one stage. */
static void note_use(Lifetime *lifetimes, Value *operand, const Node *node, size_t n)
{
    if (!operand || operand->weight)
        return;
    Value *value = value_base(operand);
    Lifetime *lifetime = &lifetimes[value->id];
    if (!lifetime->value) {
        *lifetime = (Lifetime){.value = value, .first = n};
        value->tiled = value->storage == STORAGE_BATCH;
    }
    lifetime->last = n;
    lifetime->kept |= operand->kept;
    if (lifetime->kept || node->split != BY_SAMPLES || node->stage != value->producer->stage)
        value->tiled = false;
}

/* By Value.id, and in nodes. Views, weights and the values of pruned nodes have none. */
static Lifetime *find_lifetimes(const Graph *graph)
{
    Lifetime *lifetimes = pool_alloc(graph->pool, graph->value_count, sizeof *lifetimes);
    for (size_t n = 0; n < graph->node_count; n++) {
        const Node *node = graph->nodes[n];
        for (size_t i = 0; i < node->in_count; i++)
            note_use(lifetimes, node->in[i], node, n);
        for (size_t i = 0; i < node->out_count; i++)
            note_use(lifetimes, node->out[i], node, n);
    }
    return lifetimes;
}

static bool has_copy_for_each_shard(const Value *value)
{
    return value->storage == STORAGE_SHARDS || value->storage == STORAGE_COPIES;
}

static size_t room_for(const Graph *graph, const Schedule *schedule, const Value *value)
{
    size_t size = value->layout.size;
    if (has_copy_for_each_shard(value))
        size = size_mul(value->pitch, graph->shards);
    else if (value->tiled)
        size = size_mul(size, schedule->stages[value->producer->stage].tile);
    else if (value->storage == STORAGE_BATCH)
        size = size_mul(size, graph->batch_size);
    return round_up(divide_up(size_mul(size, dtype_size(value->dtype)), sizeof(float)), PANEL);
}

/* The plan keeps a long sum after the op's own scratch while the op makes the next tile's. */
static size_t scratch_for(const Node *node)
{
    size_t kept = node->long_sum ? node->out[OP_OUTPUT]->layout.size : 0;
    return round_up(size_add(node->scratch, kept), PANEL);
}

static int larger_first(const void *a, const void *b)
{
    const Lifetime *left = a, *right = b;
    if (left->size != right->size)
        return left->size < right->size ? 1 : -1;
    return left->value->id < right->value->id ? -1 : 1;
}

/* Gives each value, largest first, the lowest offset that is free throughout its life. Returns the
 * total. The values already placed are kept in the order of their offsets. */
static size_t pack(Lifetime *lifetimes, size_t count, size_t *offsets)
{
    size_t total = 0;
    qsort(lifetimes, count, sizeof *lifetimes, larger_first);
    for (size_t n = 0; n < count; n++) {
        Lifetime next = lifetimes[n];
        for (size_t i = 0; i < n && lifetimes[i].offset < size_add(next.offset, next.size); i++) {
            const Lifetime *placed = &lifetimes[i];
            if (placed->first <= next.last && next.first <= placed->last)
                next.offset = size_max(next.offset, size_add(placed->offset, placed->size));
        }
        size_t at = n;
        for (; at > 0 && lifetimes[at - 1].offset > next.offset; at--)
            lifetimes[at] = lifetimes[at - 1];
        lifetimes[at] = next;
        offsets[next.value->id] = next.offset;
        total = size_max(total, size_add(next.offset, next.size));
    }
    return total;
}

Arena arena_plan(Graph *graph, const Schedule *schedule)
{
    const Lifetime *lifetimes = find_lifetimes(graph);
    Lifetime *shared = pool_alloc(graph->pool, graph->value_count, sizeof *shared);
    Lifetime *tiled = pool_alloc(graph->pool, graph->value_count, sizeof *tiled);
    size_t shared_count = 0, tiled_count = 0;
    for (size_t id = 0; id < graph->value_count; id++) {
        Lifetime lifetime = lifetimes[id];
        Value *value = lifetime.value;
        if (!value)
            continue;
        if (has_copy_for_each_shard(value))
            value->pitch = round_up(value->layout.size, PANEL);
        lifetime.size = room_for(graph, schedule, value);
        if (value->tiled) {
            tiled[tiled_count++] = lifetime;
        } else {
            lifetime.first = value->producer->stage;
            lifetime.last = graph->nodes[lifetime.last]->stage;
            bool prepared =
                lifetime.first < schedule->prologue && lifetime.last >= schedule->prologue;
            if (lifetime.kept || prepared)
                lifetime.last = schedule->count;
            shared[shared_count++] = lifetime;
        }
    }

    Arena arena = {.offsets = pool_alloc(graph->pool, graph->value_count, sizeof(size_t))};
    arena.shared = pack(shared, shared_count, arena.offsets);
    arena.tiles = pack(tiled, tiled_count, arena.offsets);
    for (size_t n = 0; n < graph->node_count; n++)
        arena.scratch = size_max(arena.scratch, scratch_for(graph->nodes[n]));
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
        const Value *base = value_base(value);
        value->tiled = base->tiled;
        value->pitch = base->pitch;
        if (base->weight)
            value->data = base->weight->data;
        else
            value->data = memory + (base->tiled ? arena->shared : 0) + arena->offsets[base->id];
    }
}

float *arena_scratch(const Arena *arena, float *memory, size_t shard)
{
    return memory + arena->shared + shard * (arena->tiles + arena->scratch) + arena->tiles;
}
