/* Keras lists a model's layers from the deepest to the outputs, and those of one depth as a search
 * from the outputs first meets them. */
#include "model/update_order.h"

#include <stdlib.h>

typedef struct LayerRank {
    const Layer *layer;
    size_t depth; /* the longest way from it to an output */
    size_t met;   /* from 1; 0 if no output depends on it */
} LayerRank;

static void search_from(const Layer *layer, LayerRank *ranks, size_t *met)
{
    if (ranks[layer->index].met)
        return;
    ranks[layer->index].met = ++*met;
    for (size_t i = 0; i < layer->input_count; i++)
        search_from(layer->inputs[i], ranks, met);
}

static int compare_ranks(const void *left, const void *right)
{
    const LayerRank *a = left, *b = right;
    if (a->depth != b->depth)
        return a->depth > b->depth ? -1 : 1;
    return (a->met > b->met) - (a->met < b->met);
}

static LayerRank *sorted_layers(MemoryPool *pool, const Model *model)
{
    LayerRank *ranks = pool_alloc(pool, model->layer_count, sizeof *ranks);
    size_t met = 0;
    for (size_t i = 0; i < model->output_count; i++)
        search_from(model->outputs[i], ranks, &met);
    for (size_t i = model->layer_count; i-- > 0;) {
        const Layer *layer = ranks[i].layer = model->layers[i];
        for (size_t j = 0; layer->used && j < layer->input_count; j++) {
            LayerRank *source = &ranks[layer->inputs[j]->index];
            source->depth = size_max(source->depth, ranks[i].depth + 1);
        }
    }
    qsort(ranks, model->layer_count, sizeof *ranks, compare_ranks);
    return ranks;
}

UpdateOrder update_order_of(const Model *model, const Graph *graph)
{
    UpdateOrder order = {
        .weights = pool_alloc(graph->pool, model->weight_count, sizeof(Weight *)),
        .updates = pool_alloc(graph->pool, model->weight_count, sizeof(Update)),
    };
    const LayerRank *ranks = sorted_layers(graph->pool, model);
    for (size_t i = 0; i < model->layer_count; i++) {
        const Layer *layer = ranks[i].layer;
        for (size_t j = 0; j < layer->weight_count; j++) {
            const Value *value = graph->weights[layer->weights[j]->index];
            if (value && value->gradient)
                order.weights[order.count++] = layer->weights[j];
        }
    }
    return order;
}
