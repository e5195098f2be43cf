#include "report/graphs/describe.h"

static void describe_options(MemoryPool *pool, const Layer *layer, DiagramNode *node)
{
    DiagramAttribute *attributes = NULL;
    for (size_t i = 0; layer->type && i < layer->spec.written->count; i++) {
        const char *key = layer->spec.written->entries[i].key;
        if (text_equal(key, "type") || text_equal(key, "name") || text_equal(key, "from"))
            continue;
        Text value = {0};
        tree_write_line(&value, tree_get(layer->spec.resolved, key));
        POOL_PUSH(pool, attributes, node->attribute_count,
                  (DiagramAttribute){key, text_finish(&value, pool)});
    }
    if (layer->weight_count)
        POOL_PUSH(pool, attributes, node->attribute_count,
                  (DiagramAttribute){"parameters",
                                     pool_text(pool, format_count(layer_parameters(layer)).text)});
    node->attributes = attributes;
}

Diagram model_diagram(MemoryPool *pool, const Model *model)
{
    DiagramNode *nodes = pool_alloc(pool, model->layer_count, sizeof *nodes);
    for (size_t i = 0; i < model->layer_count; i++) {
        const Layer *layer = model->layers[i];
        const char **inputs = pool_alloc(pool, layer->input_count, sizeof *inputs);
        for (size_t j = 0; j < layer->input_count; j++)
            inputs[j] = layer->inputs[j]->name;
        nodes[i] = (DiagramNode){
            .name = layer->name,
            .op = layer_type_name(layer),
            .inputs = inputs,
            .input_count = layer->input_count,
            .shape = layer->shape,
        };
        describe_options(pool, layer, &nodes[i]);
    }
    return (Diagram){nodes, model->layer_count};
}

ShortText node_title(const Node *node)
{
    return short_printf("%s%s", node->op->name, node->relu ? "+relu" : "");
}

const char *node_subject(const Node *node)
{
    if (node->phase == PHASE_UPDATE && node->out[0]->weight)
        return node->out[0]->weight->name;
    return node->layer ? node->layer->name : "";
}

const char *phase_name(Phase phase)
{
    static const char *const names[] = {"forward", "backward", "update"};
    return names[phase];
}
