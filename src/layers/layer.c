#include "layers/layer.h"

#include <assert.h>

void layer_call(Graph *graph, const Layer *layer, LayerCall *call)
{
    graph->layer = layer;
    call->mask = layer->masked ? call->masks[0] : NULL;
    call->outputs[0] = layer->type->lower(graph, layer, call);
    assert(layer->masked == (call->mask != NULL) && "`build` must say if there is a mask");
}

void layer_add_weight(Layer *layer, Weight weight)
{
    POOL_PUSH(layer->pool, layer->weights, layer->weight_count,
              pool_copy(layer->pool, &weight, sizeof weight));
}

void layer_ends_with(Layer *layer, Activation activation)
{
    layer->activation = activation;
    layer->affine = activation == ACTIVATION_LINEAR;
    layer->range = activation_traits[activation].range;
}

bool layer_keeps_logits(const Layer *layer)
{
    while (layer->is_identity)
        layer = layer->inputs[0];
    return activation_traits[layer->activation].takes_logits && !layer->forgets_logits;
}

Interval layer_default_range(const Layer *layer)
{
    if (!layer->type || !layer->type->keeps_range)
        return INTERVAL_ALL;
    Interval range = layer->inputs[0]->range;
    for (size_t i = 1; i < layer->input_count; i++)
        range = interval_hull(range, layer->inputs[i]->range);
    return range;
}

Weight *layer_weight(const Layer *layer, const char *role)
{
    layer = layer_owner(layer);
    for (size_t i = 0; i < layer->weight_count; i++)
        if (text_equal(layer->weights[i]->role, role))
            return layer->weights[i];
    return NULL;
}

Value *layer_weight_value(Graph *graph, const Layer *layer, const char *role)
{
    return graph_weight(graph, layer_weight(layer, role));
}

size_t layer_parameters(const Layer *layer)
{
    size_t count = 0;
    for (size_t i = 0; i < layer->weight_count; i++)
        count = size_add(count, shape_size(layer->weights[i]->shape));
    return count;
}

const char *layer_type_name(const Layer *layer)
{
    return layer->type ? layer->type->component.name : "Input";
}

void layer_error(Error *error, const Layer *layer, const char *key, const char *format, ...)
{
    Text problem = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&problem, format, arguments);
    va_end(arguments);
    const Tree *option = key ? tree_get(layer->spec.written, key) : NULL;
    error_set_at(error, option ? option->place : layer->place, "layer '%s': %s", layer->name,
                 text_get(&problem));
    text_free(&problem);
}
