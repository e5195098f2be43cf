/* A node runs in the first stage that its operands allow. It can share a stage with a node that it
 * depends on exactly if each shard touches the same part of the value in both. */
#include "exec/schedule.h"

enum { TILE_BYTES = 1536 * 1024 }; /* all the activations of a tile, of which few live at once */

typedef enum Part { PART_SAMPLES, PART_FEATURES, PART_ALL, PARTS } Part;

/* For one value: the first stage in which it may be read, or written, in each way. */
typedef struct Hazards {
    size_t read[PARTS], write[PARTS];
} Hazards;

static Part part_of(const Node *node, const Value *value, unsigned whole, size_t index)
{
    if (node->split == BY_SAMPLES)
        return value->storage == STORAGE_BATCH ? PART_SAMPLES : PART_ALL;
    bool divided = !(whole & OPERAND(size_min(index, 31))) && value->storage != STORAGE_SHARDS;
    return divided ? PART_FEATURES : PART_ALL;
}

static void hold_back(size_t first[PARTS], Part touched, size_t stage)
{
    for (Part part = 0; part < PARTS; part++)
        first[part] = size_max(first[part], stage + (part != touched || part == PART_ALL));
}

static void place(Node *node, size_t earliest, Hazards *hazards)
{
    const Op *op = node->op;
    node->stage = earliest;
    for (size_t i = 0; i < node->in_count; i++)
        if (node->in[i])
            node->stage = size_max(
                node->stage,
                hazards[node->in[i]->id].read[part_of(node, node->in[i], op->whole_in, i)]);
    for (size_t i = 0; i < node->out_count; i++)
        if (node->out[i])
            node->stage = size_max(
                node->stage,
                hazards[node->out[i]->id].write[part_of(node, node->out[i], op->whole_out, i)]);

    for (size_t i = 0; i < node->in_count; i++)
        if (node->in[i])
            hold_back(hazards[node->in[i]->id].write, part_of(node, node->in[i], op->whole_in, i),
                      node->stage);
    for (size_t i = 0; i < node->out_count; i++) {
        if (!node->out[i])
            continue;
        Part part = part_of(node, node->out[i], op->whole_out, i);
        hold_back(hazards[node->out[i]->id].read, part, node->stage);
        hold_back(hazards[node->out[i]->id].write, part, node->stage);
    }
}

/* Whether some node cut by samples reads a value that is prepared from weights alone. The samples
 * then all wait a stage for it, rather than have their tiles broken off halfway. */
static bool has_preparation(const Graph *graph)
{
    for (size_t n = 0; n < graph->node_count; n++) {
        const Node *node = graph->nodes[n];
        for (size_t i = 0; node->split == BY_SAMPLES && i < node->in_count; i++) {
            const Node *source = node->in[i] ? node->in[i]->producer : NULL;
            bool prepared = source && source->split == BY_FEATURES;
            for (size_t j = 0; prepared && j < source->in_count; j++)
                prepared = !source->in[j] || source->in[j]->weight;
            if (prepared)
                return true;
        }
    }
    return false;
}

/* A tile should stay in cache; but each tile reads the weights again, so it is allowed to be at
 * least as large as they are. */
static size_t choose_tile(const Graph *graph, const Stage *stage)
{
    size_t sample = 1, weights = 0;
    for (size_t n = stage->by_features; n < stage->count; n++) {
        const Node *node = stage->nodes[n];
        for (size_t i = 0; i < node->out_count; i++)
            if (node->out[i] && node->out[i]->storage == STORAGE_BATCH)
                sample = size_add(sample, node->out[i]->layout.size);
        for (size_t i = 0; i < node->in_count; i++)
            if (node->in[i] && node->in[i]->storage != STORAGE_BATCH)
                weights = size_add(weights, node->in[i]->layout.size);
    }
    size_t fits = size_max(TILE_BYTES / sizeof(float), weights) / sample;
    return size_min(size_max(fits, 1), divide_up(graph->batch_size, graph->shards));
}

Stage *schedule(Graph *graph, size_t *count)
{
    Hazards *hazards = pool_alloc(graph->pool, graph->value_count, sizeof *hazards);
    size_t samples_begin = has_preparation(graph), backward_end = 0;
    *count = 0;
    for (size_t n = 0; n < graph->node_count; n++) {
        Node *node = graph->nodes[n];
        size_t earliest = node->split == BY_SAMPLES ? samples_begin : 0;
        /* A sum that only updates need travels while the backward pass goes on. */
        if (node->op->waits && node->phase == PHASE_UPDATE)
            earliest = backward_end;
        place(node, earliest, hazards);
        if (node->phase == PHASE_BACKWARD)
            backward_end = size_max(backward_end, node->stage + 1);
        *count = size_max(*count, node->stage + 1);
    }

    Stage *stages = pool_alloc(graph->pool, *count, sizeof *stages);
    Node **unordered = pool_copy(graph->pool, graph->nodes, graph->node_count * sizeof(Node *));
    Node **next = graph->nodes;
    for (size_t s = 0; s < *count; s++) {
        Stage *stage = &stages[s];
        stage->nodes = next;
        for (size_t n = 0; n < graph->node_count; n++)
            if (unordered[n]->stage == s && unordered[n]->split == BY_FEATURES)
                stage->nodes[stage->count++] = unordered[n];
        stage->by_features = stage->count;
        for (size_t n = 0; n < graph->node_count; n++)
            if (unordered[n]->stage == s && unordered[n]->split == BY_SAMPLES)
                stage->nodes[stage->count++] = unordered[n];
        stage->tile = choose_tile(graph, stage);
        next += stage->count;
    }
    return stages;
}
