#include "cli/profile.h"

#include "cli/table.h"
#include "model/describe.h"
#include "train/observe/profile.h"

/* Of one step. */
typedef struct Cost {
    double seconds, flops;
    size_t bytes;
} Cost;

static json_t *list_cost(Table *table, Cost cost, Cost total)
{
    double gflops = cost.flops > 0 ? cost.flops / cost.seconds / 1e9 : NAN;
    table_add(table, "%.3f", cost.seconds * 1e3);
    table_add(table, "%.1f%%", 100 * cost.seconds / total.seconds);
    table_add(table, "%s", isfinite(gflops) ? brief_printf("%.1f", gflops).text : "-");
    table_add(table, "%s", cost.bytes ? brief_bytes(cost.bytes).text : "-");
    return json_pack("{so so so sI}", "seconds", json_float(cost.seconds), "flops",
                     json_float(cost.flops), "gflops", json_float(gflops), "bytes",
                     (json_int_t)cost.bytes);
}

void list_profile(Pool *pool, const Program *program, size_t steps, size_t samples, Text *text,
                  json_t *json)
{
    const Graph *graph = &program->graph;
    double fullness = (double)samples / ((double)steps * (double)graph->batch_size);
    Cost *costs = pool_alloc(pool, graph->node_count, sizeof *costs);
    Cost total = {.bytes = plan_bytes(program->plan)};
    for (size_t n = 0; n < graph->node_count; n++) {
        costs[n] = (Cost){profile_seconds(program, n) / (double)steps,
                          graph->nodes[n]->flops * fullness, profile_bytes(program, n)};
        total.seconds += costs[n].seconds;
        total.flops += costs[n].flops;
    }
    static const char *const headings[] = {"phase", "op",      "of",    "ms/step",
                                           "share", "GFLOP/s", "memory"};
    Table table = {pool, .align = "lllrrrr"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add(&table, "%s", headings[i]);
    json_t *ops = json_array();
    for (size_t n = 0; n < graph->node_count; n++) {
        const Node *node = graph->nodes[n];
        table_add(&table, "%s", phase_name(node->phase));
        table_add(&table, "%s", node_title(node).text);
        table_add(&table, "%s", node_subject(node));
        json_t *op = list_cost(&table, costs[n], total);
        json_object_set_new(op, "phase", json_string(phase_name(node->phase)));
        json_object_set_new(op, "op", json_string(node_title(node).text));
        json_object_set_new(op, "of", json_text(node_subject(node)));
        json_array_append_new(ops, op);
    }
    table_add(&table, "total");
    table_add(&table, "%zu ops", graph->node_count);
    table_add(&table, "%s steps", brief_count(steps).text);
    json_t *profile = list_cost(&table, total, total);
    json_object_set_new(profile, "steps", json_integer((json_int_t)steps));
    json_object_set_new(profile, "ops", ops);
    json_object_set_new(json, "profile", profile);
    table_write(&table, text);
}
