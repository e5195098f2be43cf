/* Keras gives each call a depth, its longest way to an output, and runs the deepest first. Calls of
 * one depth run in the order in which it came upon them (_map_graph_network in functional.py). */
#include "model/call_order.h"

typedef struct CallWalk {
    Layer **layers;
    size_t count;
    bool *has; /* by Layer.index */
} CallWalk;

static CallWalk empty_walk(MemoryPool *pool, const Model *model)
{
    return (CallWalk){.layers = pool_alloc(pool, model->layer_count, sizeof(Layer *)),
                      .has = pool_alloc(pool, model->layer_count, sizeof(bool))};
}

static void add_once(CallWalk *walk, Layer *layer)
{
    if (!walk->has[layer->index])
        walk->layers[walk->count++] = layer;
    walk->has[layer->index] = true;
}

static void add_after_inputs(CallWalk *walk, Layer *layer)
{
    for (size_t i = 0; !walk->has[layer->index] && i < layer->input_count; i++)
        add_after_inputs(walk, layer->inputs[i]);
    add_once(walk, layer);
}

/* Fills `depths`, by Layer.index, and returns the calls as they were come upon. */
static CallWalk measure_depths(MemoryPool *pool, const Model *model, size_t *depths)
{
    CallWalk sorted = empty_walk(pool, model), found = empty_walk(pool, model);
    size_t *latest = pool_alloc(pool, model->layer_count, sizeof *latest); /* depth, by owner */
    for (size_t i = 0; i < model->output_count; i++)
        add_after_inputs(&sorted, model->outputs[i]);
    for (size_t i = sorted.count; i-- > 0;) {
        Layer *layer = sorted.layers[i];
        size_t owner = layer_owner(layer)->index;
        size_t depth = size_max(depths[layer->index], latest[owner]);
        depths[layer->index] = latest[owner] = depth;
        add_once(&found, layer);
        for (size_t j = 0; j < layer->input_count; j++) {
            Layer *input = layer->inputs[j];
            depths[input->index] = size_max(depths[input->index], depth + 1);
            add_once(&found, input);
        }
    }
    return found;
}

static bool writes_state(const Layer *layer)
{
    const Layer *owner = layer_owner(layer);
    for (size_t i = 0; i < owner->weight_count; i++)
        if (owner->weights[i]->is_state)
            return layer->varies;
    return false;
}

static bool is_in_block(const Model *model, const Layer *layer)
{
    for (size_t i = 0; i < model->groups.count; i++)
        if (model_name_is_within(layer->name, model->groups.keys[i]))
            return true;
    return false;
}

Layers call_order_of_shared_state(MemoryPool *pool, const Model *model)
{
    bool *is_wanted = pool_alloc(pool, model->layer_count, sizeof *is_wanted); /* by owner */
    for (size_t i = 0; i < model->layer_count; i++) {
        const Layer *layer = model->layers[i];
        if (layer->original && writes_state(layer) && !is_in_block(model, layer))
            is_wanted[layer->original->index] = true;
    }
    size_t *depths = pool_alloc(pool, model->layer_count, sizeof *depths);
    CallWalk found = measure_depths(pool, model, depths), calls = empty_walk(pool, model);
    for (size_t i = 0; i < found.count; i++) {
        Layer *layer = found.layers[i];
        if (!is_wanted[layer_owner(layer)->index])
            continue;
        size_t at = calls.count++;
        for (; at > 0 && depths[calls.layers[at - 1]->index] < depths[layer->index]; at--)
            calls.layers[at] = calls.layers[at - 1];
        calls.layers[at] = layer;
    }
    return (Layers){calls.layers, calls.count};
}
