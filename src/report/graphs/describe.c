#include "report/graphs/describe.h"

static void describe_options(MemoryPool *pool, const Layer *layer, DiagramNode *node)
{
    DiagramAttribute *attributes = NULL;
    for (size_t i = 0; layer->type && i < layer->spec.written->count; i++) {
        const char *key = layer->spec.written->entries[i].key;
        if (text_equal(key, "type") || text_equal(key, "name") || text_equal(key, "from"))
            continue;
        const Tree *options = layer->original ? layer->spec.written : layer->spec.resolved;
        Text value = {0};
        tree_write_line(&value, tree_get(options, key));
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

/* "3x5" for an option that is a number or a list of them; "" if it is null or missing. */
static ShortText extents_text(const Tree *extents)
{
    ShortText text =
        short_printf("%s", extents && extents->kind == TREE_SCALAR ? extents->text : "");
    for (size_t i = 0; extents && i < extents->count; i++)
        text = short_printf("%s%s%s", text.text, i ? "x" : "", extents->entries[i].value->text);
    return text;
}

/* The same, but "2" for [2, 2]. */
static ShortText step_text(const Tree *steps)
{
    bool is_square = steps && steps->count == 2 &&
                     text_equal(steps->entries[0].value->text, steps->entries[1].value->text);
    return extents_text(is_square ? steps->entries[0].value : steps);
}

ShortText layer_window(const Layer *layer)
{
    const Tree *options = layer->spec.resolved, *pool_size = tree_get(options, "pool_size");
    const Tree *size = pool_size ? pool_size : tree_get(options, "kernel_size");
    ShortText text = extents_text(size);
    if (!size)
        return text;
    if (size->count < 2 && layer->type->spatial_axes == 2)
        text = short_printf("%sx%s", text.text, text.text);
    ShortText stride = step_text(tree_get(options, "strides"));
    ShortText dilation = step_text(tree_get(options, "dilation_rate"));
    if (!*stride.text)
        stride = step_text(pool_size);
    if (*stride.text && !text_equal(stride.text, "1"))
        text = short_printf("%s, stride %s", text.text, stride.text);
    if (*dilation.text && !text_equal(dilation.text, "1"))
        text = short_printf("%s, dilation %s", text.text, dilation.text);
    return text;
}

ShortText node_title(const Node *node)
{
    static const char *const suffixes[] = {[NO_RELU] = "", [RELU] = "+relu", [RELU6] = "+relu6"};
    bool adds = node->op->has_epilogue && node->in[PRODUCT_ADDEND];
    bool gated = node->op->has_epilogue && node->in[PRODUCT_GATE];
    return short_printf("%s%s%s", node->op->name, adds ? "+add" : "",
                        gated ? "+relu_gradient" : suffixes[node->relu]);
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
