#include "cli/listing.h"

#include "cli/table.h"
#include "graph/work.h"
#include "report/graphs/describe.h"

static json_t *shape_to_json(Shape shape)
{
    json_t *dims = json_array();
    for (size_t i = 0; i < shape.rank; i++)
        json_array_append_new(dims, json_integer((json_int_t)shape.dims[i]));
    return dims;
}

ShortText format_flops(double flops)
{
    static const char *const units[] = {"", " k", " M", " G", " T", " P"};
    size_t unit = 0;
    /* From 999.5 on, three digits would round to 1e+03. */
    for (; flops >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        flops /= 1000;
    return short_printf("%.3g%s", flops, units[unit]);
}

static json_t *list_layer(Table *table, const Layer *layer, const double *flops)
{
    Text sources = {0};
    json_t *from = json_array();
    for (size_t i = 0; i < layer->input_count; i++) {
        text_printf(&sources, "%s%s", i ? ", " : "", layer->inputs[i]->name);
        json_array_append_new(from, json_text(layer->inputs[i]->name));
    }
    size_t parameters = layer_parameters(layer);
    table_add(table, "%s", layer->name);
    ShortText window = layer_window(layer);
    table_add(table, "%s%s%s%s%s", layer_type_name(layer), *window.text ? " " : "", window.text,
              layer->original ? " (shared)" : "",
              parameters && !layer->trainable ? " (frozen)" : "");
    table_add(table, "%s", format_shape(layer->shape).text);
    table_add(table, "%s", format_count(parameters).text);
    if (flops)
        table_add(table, "%s", format_flops(flops[layer->index]).text);
    table_add(table, "%s", text_get(&sources));
    text_free(&sources);
    json_t *json = json_pack("{so ss so sI so}", "name", json_text(layer->name), "type",
                             layer_type_name(layer), "shape", shape_to_json(layer->shape),
                             "parameters", (json_int_t)parameters, "from", from);
    if (layer->original)
        json_object_set_new(json, "shares", json_text(layer->original->name));
    if (flops)
        json_object_set_new(json, "flops", json_integer((json_int_t)flops[layer->index]));
    return json;
}

void listing_add_layers(MemoryPool *pool, const Model *model, size_t width, Text *text,
                        json_t *json)
{
    listing_add_layers_with_flops(pool, model, NULL, width, text, json);
}

void listing_add_layers_with_flops(MemoryPool *pool, const Model *model, const double *flops,
                                   size_t width, Text *text, json_t *json)
{
    Table table = {.pool = pool,
                   .align = flops ? "lllrrl" : "lllrl",
                   .importance = flops ? "968531" : "96851"};
    table_add_row(&table, (const char *[]){"layer", "type", "output", "parameters",
                                           flops ? "FLOPs" : "from", "from"});
    json_t *layers = json_array();
    for (size_t i = 0; i < model->layer_count; i++)
        json_array_append_new(layers, list_layer(&table, model->layers[i], flops));
    size_t all = 0, trained = 0;
    for (size_t i = 0; i < model->weight_count; i++) {
        all += shape_size(model->weights[i]->shape);
        trained += weight_is_trained(model->weights[i]) ? shape_size(model->weights[i]->shape) : 0;
    }
    table_write(&table, width, text);
    text_printf(text, "\n%s parameters, of which %s are trainable\n", format_count(all).text,
                format_count(trained).text);
    json_object_set_new(json, "layers", layers);
    json_object_set_new(json, "parameters", json_integer((json_int_t)all));
    json_object_set_new(json, "trainable_parameters", json_integer((json_int_t)trained));
}

static void add_work(json_t *op, const Graph *graph, const Node *node)
{
    json_object_set_new(op, "flops", json_float(node->flops));
    json_object_set_new(op, "floats", json_float((double)node_largest_operand(graph, node)));
    json_object_set_new(op, "largest_share", json_float(node_largest_share(graph, node)));
}

static json_t *plan_to_json(const Program *program)
{
    const Schedule *schedule = plan_schedule(program->plan);
    json_t *json = json_object();
    json_object_set_new(json, "batch_size", json_integer((json_int_t)program->graph.batch_size));
    json_object_set_new(json, "shards", json_integer((json_int_t)program->graph.shards));
    json_object_set_new(json, "stages", json_integer((json_int_t)schedule->count));
    json_object_set_new(json, "prologue", json_integer((json_int_t)schedule->prologue));
    json_object_set_new(json, "bytes", json_float((double)plan_bytes(program->plan)));
    return json;
}

void listing_add_ops(MemoryPool *pool, const Program *program, size_t width, Text *text,
                     json_t *json)
{
    const Graph *graph = &program->graph;
    Table table = {.pool = pool, .align = "rlllll", .importance = "539841"};
    table_add_row(&table, (const char *[]){"stage", "phase", "op", "of", "output", "split by"});
    json_t *ops = json_array();
    for (size_t n = 0; n < graph->node_count; n++) {
        const Node *node = graph->nodes[n];
        static const char *const splits[] = {
            [BY_SAMPLES] = "samples", [BY_FEATURES] = "features", [UNSPLIT] = "none"};
        const char *split = splits[node->split];
        Shape shape = node_first_output(node)->shape;
        table_add(&table, "%zu", node->stage);
        table_add(&table, "%s", phase_name(node->phase));
        table_add(&table, "%s", node_title(node).text);
        table_add(&table, "%s", node_subject(node));
        table_add(&table, "%s", format_shape(shape).text);
        table_add(&table, "%s", split);
        json_t *op =
            json_pack("{sI ss ss so so ss}", "stage", (json_int_t)node->stage, "phase",
                      phase_name(node->phase), "op", node_title(node).text, "of",
                      json_text(node_subject(node)), "shape", shape_to_json(shape), "split", split);
        add_work(op, graph, node);
        json_array_append_new(ops, op);
    }
    table_write(&table, width, text);
    text_printf(text, "\n%zu ops for a batch of %zu in %zu shards, with %s of working memory\n",
                graph->node_count, graph->batch_size, graph->shards,
                format_bytes(plan_bytes(program->plan)).text);
    json_object_set_new(json, "ops", ops);
    json_object_set_new(json, "plan", plan_to_json(program));
}
