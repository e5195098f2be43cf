/* Users' names appear only inside labels, never as identifiers. */
#include <stdlib.h>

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

/* A layer, or all the layers of a group. */
typedef struct DotBox {
    const Layer *last;
    long group; /* -1 for a layer */
    size_t layers, parameters, trainable;
    bool is_output;
} DotBox;

/* The group around a layer that has `depth` others around it, or -1. */
static long group_at_depth(const Model *model, const Layer *layer, size_t depth)
{
    const List *groups = &model->groups;
    size_t passed = 0; /* the length of the name of the innermost that is opened */
    for (size_t level = 0; layer->type; level++) {
        long outermost = -1;
        for (size_t i = 0; i < groups->count; i++) {
            size_t length = strlen(groups->keys[i]);
            if (length > passed && model_name_is_within(layer->name, groups->keys[i]) &&
                (outermost < 0 || length < strlen(groups->keys[outermost])))
                outermost = (long)i;
        }
        if (outermost < 0 || level == depth)
            return outermost;
        passed = strlen(groups->keys[outermost]);
    }
    return -1;
}

/* Boxes go by the index of their first layer. `box_of` gets each layer's. */
static DotBox *fill_boxes(MemoryPool *pool, const Model *model, size_t depth, size_t *box_of)
{
    DotBox *boxes = pool_alloc(pool, model->layer_count, sizeof *boxes);
    for (size_t i = 0; i < model->layer_count; i++) {
        const Layer *layer = model->layers[i];
        long group = group_at_depth(model, layer, depth);
        box_of[i] = group < 0 ? i : 0;
        while (box_of[i] < i && !(boxes[box_of[i]].last && boxes[box_of[i]].group == group))
            box_of[i]++;
        DotBox *box = &boxes[box_of[i]];
        size_t parameters = layer_parameters(layer_owner(layer));
        box->last = layer;
        box->group = group;
        box->layers++;
        box->parameters += layer_parameters(layer);
        box->trainable += layer->trainable ? parameters : 0;
    }
    for (size_t i = 0; i < model->output_count; i++)
        boxes[box_of[model->outputs[i]->index]].is_output = true;
    return boxes;
}

static const char *box_color(const DotBox *box)
{
    if (box->is_output)
        return ORANGE;
    if (!box->last->type)
        return GREEN;
    return box->trainable ? BLUE : GREY;
}

static void add_layer_lines(Text *text, const Layer *layer)
{
    const Tree *activation = tree_get(layer->spec.resolved, "activation");
    ShortText window = layer_window(layer);
    add_escaped(text, layer->name);
    text_printf(text, "\\n%s%s%s", layer_type_name(layer), *window.text ? " " : "", window.text);
    if (activation && !text_equal(activation->text, "linear"))
        text_printf(text, ", %s", activation->text);
}

static void add_group_lines(Text *text, const List *groups, const DotBox *box)
{
    add_escaped(text, groups->keys[box->group]);
    text_add(text, "\\n");
    add_escaped(text, LIST_AT(*groups, char *, box->group));
    text_printf(text, ", %zu layer%s", box->layers, box->layers == 1 ? "" : "s");
}

static void add_box(Text *text, const Model *model, const DotBox *box, size_t number)
{
    text_printf(text, "  n%zu [fillcolor=\"%s\", %slabel=\"", number, box_color(box),
                box->group < 0 ? "" : "peripheries=2, ");
    if (box->group < 0)
        add_layer_lines(text, box->last);
    else
        add_group_lines(text, &model->groups, box);
    text_printf(text, "\\n%s", format_shape(box->last->shape).text);
    if (box->parameters)
        text_printf(text, "\\n%s parameters%s", format_count(box->parameters).text,
                    box->trainable ? "" : ", frozen");
    const Layer *original = box->last->original;
    if (box->group < 0 && original) {
        text_add(text, "\\nshares ");
        add_escaped(text, original->name);
    }
    text_add(text, "\"];\n");
}

/* A group gets one arrow from each box that it reads, however many of its layers do. */
static void add_box_arrows(Text *text, const Model *model, const size_t *box_of, size_t box,
                           bool is_group)
{
    bool *drawn = memory_new(model->layer_count, sizeof *drawn);
    drawn[box] = true;
    for (size_t i = box; i < model->layer_count; i++) {
        const Layer *layer = model->layers[i];
        for (size_t j = 0; box_of[i] == box && j < layer->input_count; j++) {
            size_t source = box_of[layer->inputs[j]->index];
            if (!drawn[source])
                text_printf(text, "  n%zu -> n%zu;\n", source, box);
            drawn[source] = is_group;
        }
    }
    free(drawn);
}

void model_write_dot(const Model *model, const char *title, size_t depth, Text *text)
{
    MemoryPool pool = {0};
    size_t *box_of = pool_alloc(&pool, model->layer_count, sizeof *box_of);
    const DotBox *boxes = fill_boxes(&pool, model, depth, box_of);
    begin(text, title);
    for (size_t i = 0; i < model->layer_count; i++) {
        if (!boxes[i].last)
            continue;
        add_box(text, model, &boxes[i], i);
        add_box_arrows(text, model, box_of, i, boxes[i].group >= 0);
    }
    text_add(text, "}\n");
    pool_free(&pool);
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
