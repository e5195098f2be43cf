#include "cli/profile.h"

#include <stdlib.h>

#include "base/os/console.h"
#include "cli/table.h"
#include "report/graphs/describe.h"
#include "train/observe/profile.h"

/* Ops that take less than this share of the time have one row together. */
#define MINOR_SHARE 0.005

/* What an op costs in one step. */
typedef struct ProfileRow {
    const Node *node; /* null for a sum */
    double seconds, flops;
    size_t bytes;
} ProfileRow;

static void add_cost(ProfileRow *sum, ProfileRow cost)
{
    sum->seconds += cost.seconds;
    sum->flops += cost.flops;
    sum->bytes += cost.bytes;
}

static double gigaflops(ProfileRow cost)
{
    return cost.flops > 0 ? cost.flops / cost.seconds / 1e9 : NAN;
}

static json_t *cost_to_json(ProfileRow cost)
{
    json_t *json = json_object();
    if (cost.node) {
        json_object_set_new(json, "phase", json_string(phase_name(cost.node->phase)));
        json_object_set_new(json, "op", json_string(node_title(cost.node).text));
        json_object_set_new(json, "of", json_text(node_subject(cost.node)));
    }
    json_object_set_new(json, "seconds", json_float(cost.seconds));
    json_object_set_new(json, "flops", json_float(cost.flops));
    json_object_set_new(json, "gflops", json_float(gigaflops(cost)));
    json_object_set_new(json, "bytes", json_integer((json_int_t)cost.bytes));
    return json;
}

static void add_row(Table *table, const char *title, ProfileRow cost, ProfileRow total)
{
    table_add(table, "%s", title);
    table_add(table, "%s", cost.node ? node_subject(cost.node) : "");
    table_add(table, "%s", cost.node ? phase_name(cost.node->phase) : "");
    table_add(table, "%.3f", cost.seconds * 1e3);
    table_add(table, "%.1f%%", 100 * cost.seconds / total.seconds);
    table_add(table, "%s", cost.flops > 0 ? short_printf("%.1f", gigaflops(cost)).text : "-");
    table_add(table, "%s", cost.bytes ? format_bytes(cost.bytes).text : "-");
}

static int slowest_first(const void *left, const void *right)
{
    const ProfileRow *a = left, *b = right;
    return (a->seconds < b->seconds) - (a->seconds > b->seconds);
}

static void write_table(MemoryPool *pool, ProfileRow *costs, size_t count, ProfileRow total,
                        Text *text)
{
    static const char *const headings[] = {"op",    "of",      "phase", "ms/step",
                                           "share", "GFLOP/s", "memory"};
    Table table = {.pool = pool, .align = "lllrrrr", .importance = "9745821"};
    table_add_row(&table, headings);
    qsort(costs, count, sizeof *costs, slowest_first);
    size_t shown = 0;
    for (; shown < count && costs[shown].seconds >= MINOR_SHARE * total.seconds; shown++)
        add_row(&table, node_title(costs[shown].node).text, costs[shown], total);
    ProfileRow rest = {0};
    for (size_t n = shown; n < count; n++)
        add_cost(&rest, costs[n]);
    if (shown < count)
        add_row(&table, short_printf("%zu more", count - shown).text, rest, total);
    add_row(&table, "total", total, total);
    table_write(&table, console_width(stdout), text);
}

void profile_add_listing(MemoryPool *pool, const Program *program, size_t steps, size_t samples,
                         Text *text, json_t *json)
{
    const Graph *graph = &program->graph;
    double fullness = (double)samples / ((double)steps * (double)graph->batch_size);
    ProfileRow *costs = pool_alloc(pool, graph->node_count, sizeof *costs), total = {0};
    json_t *ops = json_array();
    for (size_t n = 0; n < graph->node_count; n++) {
        costs[n] = (ProfileRow){
            .node = graph->nodes[n],
            .seconds = profile_seconds(program, n) / (double)steps,
            .flops = graph->nodes[n]->flops * fullness,
            .bytes = profile_bytes(program, n),
        };
        add_cost(&total, costs[n]);
        json_array_append_new(ops, cost_to_json(costs[n]));
    }
    total.bytes = plan_bytes(program->plan); /* less than the sum, as ops take turns with it */
    json_t *profile = cost_to_json(total);
    json_object_set_new(profile, "steps", json_integer((json_int_t)steps));
    json_object_set_new(profile, "ops", ops);
    json_object_set_new(json, "profile", profile);
    write_table(pool, costs, graph->node_count, total, text);
}
