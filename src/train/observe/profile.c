#include "train/observe/profile.h"

double profile_seconds(const Program *program, size_t n)
{
    size_t threads = size_min(program->engine->threads, program->engine->shards);
    return plan_node_seconds(program->plan, n) / (double)threads;
}

size_t profile_bytes(const Program *program, size_t n)
{
    const Graph *graph = &program->graph;
    const Node *node = graph->nodes[n];
    const size_t copies[] = {[STORAGE_BATCH] = graph->batch_size,
                             [STORAGE_ONCE] = 1,
                             [STORAGE_SHARDS] = graph->shards,
                             [STORAGE_COPIES] = graph->shards,
                             [STORAGE_WEIGHT] = 0};
    size_t floats = node->scratch * graph->shards;
    for (size_t i = 0; i < node->out_count; i++)
        if (node->out[i] && !op_is_view(node->op))
            floats += node->out[i]->layout.size * copies[node->out[i]->storage];
    return floats * sizeof(float);
}
