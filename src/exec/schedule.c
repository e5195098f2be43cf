/* A node runs in the first stage that its operands allow. It can share a stage with a node that it
 * depends on exactly if each shard touches the same part of the value in both. */
#include "exec/schedule.h"

#include "graph/cost.h"
#include "graph/edit.h"
#include "graph/partition.h"

/* For one value: the first stage in which it may be read, or written, under each partition. */
typedef struct Hazards {
    size_t read[PARTITION_COUNT], write[PARTITION_COUNT];
} Hazards;

/* After an access in `stage`, one under the same partition may follow at once. Any other must wait
 * for the barrier. */
static void hold_back(size_t first[PARTITION_COUNT], Partition touched, size_t stage)
{
    for (Partition partition = 0; partition < PARTITION_COUNT; partition++) {
        bool same_elements = partition == touched && partition != PARTITION_WHOLE;
        first[partition] = size_max(first[partition], same_elements ? stage : stage + 1);
    }
}

static size_t first_safe_stage(const Graph *graph, const Node *node, const Hazards *hazards)
{
    size_t stage = 0;
    for (size_t i = 0; i < node->in_count; i++) {
        if (!node->in[i])
            continue;
        Partition partition = node_input_partition(graph, node, i);
        stage = size_max(stage, hazards[node->in[i]->id].read[partition]);
    }
    for (size_t i = 0; i < node->out_count; i++) {
        if (!node->out[i])
            continue;
        Partition partition = node_output_partition(graph, node, i);
        stage = size_max(stage, hazards[node->out[i]->id].write[partition]);
    }
    return stage;
}

static void note_hazards(const Graph *graph, const Node *node, Hazards *hazards)
{
    for (size_t i = 0; i < node->in_count; i++) {
        if (!node->in[i])
            continue;
        Partition partition = node_input_partition(graph, node, i);
        hold_back(hazards[node->in[i]->id].write, partition, node->stage);
    }
    for (size_t i = 0; i < node->out_count; i++) {
        if (!node->out[i])
            continue;
        Partition partition = node_output_partition(graph, node, i);
        hold_back(hazards[node->out[i]->id].read, partition, node->stage);
        hold_back(hazards[node->out[i]->id].write, partition, node->stage);
    }
}

/* Such as a transposed kernel, or the factors of a frozen batch norm. */
static bool is_prepared_from_weights(const Value *value)
{
    const Node *source = value ? value->producer : NULL;
    if (!source || source->split != BY_FEATURES)
        return false;
    for (size_t i = 0; i < source->in_count; i++)
        if (source->in[i] && !source->in[i]->weight)
            return false;
    return true;
}

/* If any node split by samples reads such a value, they all wait a stage for it, rather than have
 * their tiles broken off halfway. */
static size_t first_stage_of_samples(const Graph *graph)
{
    for (size_t n = 0; n < graph->node_count; n++) {
        const Node *node = graph->nodes[n];
        for (size_t i = 0; i < node->in_count; i++)
            if (node->split == BY_SAMPLES && is_prepared_from_weights(node->in[i]))
                return 1;
    }
    return 0;
}

/* Sets each node's stage, and returns how many stages there are. */
static size_t assign_stages(Graph *graph)
{
    Hazards *hazards = pool_alloc(graph->pool, graph->value_count, sizeof *hazards);
    size_t samples_begin = first_stage_of_samples(graph), backward_end = 0, count = 0;
    for (size_t n = 0; n < graph->node_count; n++) {
        Node *node = graph->nodes[n];
        node->stage = first_safe_stage(graph, node, hazards);
        if (node->split == BY_SAMPLES)
            node->stage = size_max(node->stage, samples_begin);
        /* A sum that only updates need travels between ranks while the backward pass goes on. */
        if (node->op->waits && node->phase == PHASE_UPDATE)
            node->stage = size_max(node->stage, backward_end);
        note_hazards(graph, node, hazards);

        if (node->phase == PHASE_BACKWARD)
            backward_end = size_max(backward_end, node->stage + 1);
        count = size_max(count, node->stage + 1);
    }
    return count;
}

static size_t choose_tile(const Graph *graph, const Stage *stage)
{
    size_t sample_floats = 1, weight_floats = 0, least = 0;
    for (size_t n = stage->by_features; n < stage->count; n++) {
        const Node *node = stage->nodes[n];
        least = size_max(least, node->least_tile);
        for (size_t i = 0; i < node->out_count; i++)
            if (node->out[i] && node->out[i]->storage == STORAGE_BATCH)
                sample_floats = size_add(sample_floats, node->out[i]->layout.size);
        for (size_t i = 0; i < node->in_count; i++)
            if (node->in[i] && node->in[i]->storage != STORAGE_BATCH)
                weight_floats = size_add(weight_floats, node->in[i]->layout.size);
    }
    least = size_min(least, divide_up(graph->batch_size, graph->shards));
    return size_max(cost_tile_samples(graph, sample_floats, weight_floats), least);
}

/* Appends to stage `index` those of `nodes` that belong to it and are split so. */
static void collect(Stage *stage, size_t index, Split split, Node *const *nodes, size_t count)
{
    for (size_t n = 0; n < count; n++)
        if (nodes[n]->stage == index && nodes[n]->split == split)
            stage->nodes[stage->count++] = nodes[n];
}

Schedule schedule_graph(Graph *graph)
{
    Schedule schedule = {.count = assign_stages(graph)};
    schedule.stages = pool_alloc(graph->pool, schedule.count, sizeof *schedule.stages);
    Node **unordered = graph_list_nodes(graph), **next = graph->nodes;
    for (size_t s = 0; s < schedule.count; s++) {
        Stage *stage = &schedule.stages[s];
        stage->nodes = next;
        collect(stage, s, BY_FEATURES, unordered, graph->node_count);
        stage->by_features = stage->count;
        collect(stage, s, BY_SAMPLES, unordered, graph->node_count);
        stage->tile = choose_tile(graph, stage);
        next += stage->count;
    }
    return schedule;
}
