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

/* By Value.id: whether it is made from the weights alone, as the step finds them, as a transposed
 * kernel is, or the factors of a frozen batch norm. */
static const bool *find_prepared(const Graph *graph)
{
    bool *prepared = pool_alloc(graph->pool, graph->value_count, sizeof *prepared);
    for (size_t id = 0; id < graph->value_count; id++)
        prepared[id] = graph->values[id]->weight != NULL; /* until a node writes it */
    for (size_t n = 0; n < graph->node_count; n++) {
        const Node *node = graph->nodes[n];
        bool from_weights = node->split == BY_FEATURES && node->in_count > 0;
        for (size_t i = 0; i < node->in_count; i++)
            from_weights &= !node->in[i] || prepared[node->in[i]->id];
        for (size_t i = 0; i < node->out_count; i++)
            from_weights &= !node->out[i] || node->out[i]->storage == STORAGE_ONCE;
        for (size_t i = 0; i < node->out_count; i++)
            if (node->out[i])
                prepared[node->out[i]->id] = from_weights;
    }
    return prepared;
}

static bool prepares(const Node *node, const bool *prepared)
{
    return node->out[OP_OUTPUT] && prepared[node->out[OP_OUTPUT]->id];
}

/* Stages the nodes that make such values, and returns how many stages they take. */
static size_t stage_preparations(Graph *graph, const bool *prepared, Hazards *hazards)
{
    size_t count = 0;
    for (size_t n = 0; n < graph->node_count; n++) {
        Node *node = graph->nodes[n];
        if (!prepares(node, prepared))
            continue;
        node->stage = first_safe_stage(graph, node, hazards);
        note_hazards(graph, node, hazards);
        count = size_max(count, node->stage + 1);
    }
    return count;
}

/* The last stage in which a late node, the n'th, can make what its readers need. */
static size_t last_useful_stage(const Graph *graph, size_t n)
{
    const Node *node = graph->nodes[n];
    size_t stage = SIZE_MAX;
    for (size_t later = n + 1; later < graph->node_count; later++) {
        const Node *reader = graph->nodes[later];
        if (node_reads(reader, node->out[OP_OUTPUT]))
            stage = size_min(stage, reader->stage - (reader->split != BY_SAMPLES));
    }
    return stage;
}

/* Sets each node's stage, and counts the stages. Nodes split by samples all wait for what is
 * prepared from the weights, rather than have their tiles broken off halfway. Outside training all
 * others wait too, so that those stages can be skipped from the second batch on. */
static Schedule assign_stages(Graph *graph)
{
    Hazards *hazards = pool_alloc(graph->pool, graph->value_count, sizeof *hazards);
    const bool *prepared = find_prepared(graph);
    size_t ready = stage_preparations(graph, prepared, hazards), backward_end = 0;
    Schedule schedule = {.count = ready, .prologue = graph->training ? 0 : ready};
    for (size_t n = 0; n < graph->node_count; n++) {
        Node *node = graph->nodes[n];
        if (prepares(node, prepared))
            continue;
        size_t earliest = node->split == BY_SAMPLES ? ready : schedule.prologue;
        node->stage = size_max(first_safe_stage(graph, node, hazards), earliest);
        /* A sum that only updates need travels between ranks while the backward pass goes on. */
        if (node->op->waits && node->phase == PHASE_UPDATE)
            node->stage = size_max(node->stage, backward_end);
        note_hazards(graph, node, hazards);

        if (node->phase == PHASE_BACKWARD)
            backward_end = size_max(backward_end, node->stage + 1);
        schedule.count = size_max(schedule.count, node->stage + 1);
    }
    for (size_t n = graph->node_count; n-- > 0;)
        if (graph->nodes[n]->late)
            graph->nodes[n]->stage = last_useful_stage(graph, n);
    return schedule;
}

static size_t choose_tile(const Graph *graph, const Stage *stage)
{
    size_t sample_floats = 1, weight_floats = 0, least = 1;
    for (size_t n = stage->untiled; n < stage->count; n++) {
        const Node *node = stage->nodes[n];
        least = size_max(least, node->least_tile);
        for (size_t i = 0; i < node->out_count; i++)
            if (node->out[i] && node->out[i]->storage == STORAGE_BATCH)
                sample_floats = size_add(sample_floats, node->out[i]->layout.size);
        for (size_t i = 0; i < node->in_count; i++)
            if (node->in[i] && node->in[i]->storage != STORAGE_BATCH)
                weight_floats = size_add(weight_floats, node->in[i]->layout.size);
    }
    return cost_tile_samples(graph, sample_floats, weight_floats, least);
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
    Schedule schedule = assign_stages(graph);
    schedule.stages = pool_alloc(graph->pool, schedule.count, sizeof *schedule.stages);
    Node **unordered = graph_list_nodes(graph), **next = graph->nodes;
    for (size_t s = 0; s < schedule.count; s++) {
        Stage *stage = &schedule.stages[s];
        stage->nodes = next;
        collect(stage, s, UNSPLIT, unordered, graph->node_count);
        collect(stage, s, BY_FEATURES, unordered, graph->node_count);
        stage->untiled = stage->count;
        collect(stage, s, BY_SAMPLES, unordered, graph->node_count);
        stage->tile = choose_tile(graph, stage);
        next += stage->count;
    }
    return schedule;
}
