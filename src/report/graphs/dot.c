/* Users' names appear only inside labels, never as identifiers. */
#include "base/text/unicode.h"
#include "report/graphs/describe.h"

#define ORANGE "#fde3c8"
#define GREEN "#d8efd8"
#define BLUE "#dbe8fa"
#define GREY "#eeeeee"

static void add_escaped(Text *text, const char *words)
{
    MemoryPool pool = {0};
    for (words = unicode_make_visible(&pool, words); *words; words++) {
        if (*words == '"' || *words == '\\')
            text_add(text, "\\");
        if (*words == '&')
            text_add(text, "&amp;"); /* Graphviz reads entities even in plain labels */
        else
            text_write(text, words, 1);
    }
    pool_free(&pool);
}

static void begin(Text *text, const char *title)
{
    text_add(text, "digraph model {\n  label=\"");
    add_escaped(text, title);
    text_add(text,
             "\";\n  labelloc=t;\n  fontname=Helvetica;\n"
             "  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=11];\n"
             "  edge [fontname=Helvetica, fontsize=10, color=\"#555555\"];\n");
}

static const char *layer_color(const Model *model, const Layer *layer)
{
    for (size_t i = 0; i < model->output_count; i++)
        if (model->outputs[i] == layer)
            return ORANGE;
    if (!layer->type)
        return GREEN;
    return layer->weight_count && layer->trainable ? BLUE : GREY;
}

void model_write_dot(const Model *model, const char *title, Text *text)
{
    begin(text, title);
    for (size_t i = 0; i < model->layer_count; i++) {
        const Layer *layer = model->layers[i];
        const Tree *activation = tree_get(layer->spec.resolved, "activation");
        text_printf(text, "  n%zu [fillcolor=\"%s\", label=\"", i, layer_color(model, layer));
        add_escaped(text, layer->name);
        text_printf(text, "\\n%s", layer_type_name(layer));
        if (activation && !text_equal(activation->text, "linear"))
            text_printf(text, ", %s", activation->text);
        text_printf(text, "\\n%s", format_shape(layer->shape).text);
        if (layer->weight_count)
            text_printf(text, "\\n%s parameters%s", format_count(layer_parameters(layer)).text,
                        layer->trainable ? "" : ", frozen");
        text_add(text, "\"];\n");
        for (size_t j = 0; j < layer->input_count; j++)
            text_printf(text, "  n%zu -> n%zu;\n", layer->inputs[j]->index, i);
    }
    text_add(text, "}\n");
}

/* One arrow from each earlier node that makes something which node `n` reads. */
static void add_arrows(const Graph *graph, size_t n, Text *text)
{
    const Node *node = graph->nodes[n];
    for (size_t source = 0; source < n; source++) {
        const Value *value = NULL;
        for (size_t i = 0; !value && i < node->in_count; i++)
            if (node->in[i] && node->in[i]->producer == graph->nodes[source])
                value = node->in[i];
        if (value && value->storage == STORAGE_BATCH)
            text_printf(text, "  n%zu -> n%zu [label=\" %s\"];\n", source, n,
                        format_shape(value->shape).text);
        else if (value)
            text_printf(text, "  n%zu -> n%zu [style=dashed];\n", source, n);
    }
}

void graph_write_dot(const Graph *graph, const char *title, Text *text)
{
    static const char *const colors[] = {
        [PHASE_FORWARD] = BLUE, [PHASE_BACKWARD] = ORANGE, [PHASE_UPDATE] = GREEN};
    begin(text, title);
    for (size_t n = 0; n < graph->node_count; n++) {
        const Node *node = graph->nodes[n];
        text_printf(text, "  n%zu [fillcolor=\"%s\", label=\"%s\\n", n, colors[node->phase],
                    node_title(node).text);
        add_escaped(text, node_subject(node));
        text_printf(text, "\\n%s, stage %zu\"];\n", phase_name(node->phase), node->stage);
        add_arrows(graph, n, text);
    }
    text_add(text, "}\n");
}
