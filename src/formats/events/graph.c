/* Graphs and their profiles.
 *
 * A node is written as "name/op". That makes its name a scope, which TensorBoard draws as a box;
 * five bare nodes called dense, dense_1, ... it would fold into one. */
#include <ctype.h>
#include <math.h>

#include "base/os/machine.h"
#include "base/text/unicode.h"
#include "formats/events/record.h"

#define DEVICE "/device:CPU:0"

/* The viewer reads '/', ':' and '^' in a name as syntax, and shows quotes with their escapes. */
static char *plain_name(MemoryPool *pool, const char *text)
{
    char *copy = unicode_make_valid(pool, *text ? text : "_");
    for (char *c = copy; *c; c++)
        if (iscntrl((unsigned char)*c) || strchr("/:^\"'\\", *c))
            *c = '_';
    return copy;
}

/* The viewer keeps scopes in a JavaScript object, which has some members from the start. */
static bool is_reserved(const char *name)
{
    static const char *const members[] = {"constructor",    "hasOwnProperty",       "isPrototypeOf",
                                          "toLocaleString", "propertyIsEnumerable", "toString",
                                          "valueOf"};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (text_equal(name, members[i]))
            return true;
    return text_starts_with(name, "__") && text_ends_with(name, "__");
}

static bool is_free(Diagram diagram, const char *const *scopes, size_t index, const char *scope)
{
    for (size_t i = 0; i < index; i++)
        if (text_equal(scopes[i], scope))
            return false;
    size_t owner = diagram_find(diagram, scope);
    return (owner == index || owner == diagram.count) && !is_reserved(scope);
}

static char **node_names(MemoryPool *pool, Diagram diagram)
{
    const char **scopes = pool_alloc(pool, diagram.count, sizeof *scopes);
    char **names = pool_alloc(pool, diagram.count, sizeof *names);
    for (size_t i = 0; i < diagram.count; i++) {
        const char *stem = plain_name(pool, diagram.nodes[i].name);
        scopes[i] = stem;
        for (int copy = 2; !is_free(diagram, scopes, i, scopes[i]); copy++)
            scopes[i] = pool_printf(pool, "%s~%d", stem, copy);
        names[i] = pool_printf(pool, "%s/%s", scopes[i], plain_name(pool, diagram.nodes[i].op));
    }
    return names;
}

static Board__AttributeValue *add_attribute(MemoryPool *pool, Board__Node *node, const char *key)
{
    Board__Attribute *attribute = MESSAGE_NEW(pool, Board__Attribute, BOARD__ATTRIBUTE__INIT);
    attribute->key = unicode_make_valid(pool, key);
    attribute->value = MESSAGE_NEW(pool, Board__AttributeValue, BOARD__ATTRIBUTE_VALUE__INIT);
    POOL_PUSH(pool, node->attributes, node->n_attributes, attribute);
    return attribute->value;
}

static Board__ShapeList *batch_shape(MemoryPool *pool, Shape sample)
{
    int64_t dims[MAX_RANK + 1] = {-1}; /* the batch, of any size */
    for (size_t i = 0; i < sample.rank; i++)
        dims[i + 1] = (int64_t)sample.dims[i];
    Board__ShapeList *list = MESSAGE_NEW(pool, Board__ShapeList, BOARD__SHAPE_LIST__INIT);
    list->shape = events_shape(pool, dims, sample.rank + 1);
    return list;
}

static Board__Node *make_node(MemoryPool *pool, Diagram diagram, char **names, size_t index)
{
    const DiagramNode *source = &diagram.nodes[index];
    Board__Node *node = MESSAGE_NEW(pool, Board__Node, BOARD__NODE__INIT);
    node->name = names[index];
    node->op = plain_name(pool, source->op);
    node->device = DEVICE;
    for (size_t i = 0; i < source->input_count; i++) {
        size_t input = diagram_find(diagram, source->inputs[i]);
        if (input < diagram.count)
            POOL_PUSH(pool, node->inputs, node->n_inputs, names[input]);
    }
    add_attribute(pool, node, "_output_shapes")->list = batch_shape(pool, source->shape);
    for (size_t i = 0; i < source->attribute_count; i++)
        add_attribute(pool, node, source->attributes[i].key)->text =
            unicode_make_valid(pool, source->attributes[i].value);
    return node;
}

void events_graph(Events *events, Diagram diagram)
{
    MemoryPool pool = {0};
    char **names = node_names(&pool, diagram);
    Board__Graph graph = BOARD__GRAPH__INIT;
    for (size_t i = 0; i < diagram.count; i++)
        POOL_PUSH(&pool, graph.nodes, graph.n_nodes, make_node(&pool, diagram, names, i));
    Board__Event event = BOARD__EVENT__INIT;
    event.graph = &graph;
    events_add(events, 0, &event);
    pool_free(&pool);
}

/* The sum of a node's costs; null if it has none. */
static Board__NodeStats *sum_costs(MemoryPool *pool, const char *node, const NodeCost *costs,
                                   size_t count)
{
    NodeCost sum = {0};
    for (size_t i = 0; i < count; i++) {
        if (!text_equal(costs[i].node, node))
            continue;
        sum.node = node;
        sum.seconds += costs[i].seconds;
        sum.bytes += costs[i].bytes;
    }
    if (!sum.node)
        return NULL;
    Board__NodeStats *stats = MESSAGE_NEW(pool, Board__NodeStats, BOARD__NODE_STATS__INIT);
    /* The viewer takes a time of zero for none at all. */
    stats->op_micros = stats->all_micros = llround(fmax(sum.seconds * 1e6, 1));
    stats->memory = MESSAGE_NEW(pool, Board__MemoryUse, BOARD__MEMORY_USE__INIT);
    stats->memory->allocator = "cpu";
    stats->memory->bytes = (int64_t)sum.bytes;
    return stats;
}

void events_profile(Events *events, const char *tag, int64_t step, Diagram diagram,
                    const NodeCost *costs, size_t count)
{
    MemoryPool pool = {0};
    char **names = node_names(&pool, diagram);
    Board__DeviceStats device = BOARD__DEVICE_STATS__INIT;
    device.name = DEVICE;
    int64_t micros = llround(clock_wall() * 1e6);
    for (size_t i = 0; i < diagram.count; i++) {
        Board__NodeStats *stats = sum_costs(&pool, diagram.nodes[i].name, costs, count);
        if (!stats)
            continue;
        stats->name = names[i];
        stats->start_micros = micros;
        micros += stats->all_micros;
        POOL_PUSH(&pool, device.nodes, device.n_nodes, stats);
    }
    Board__StepStats step_stats = BOARD__STEP_STATS__INIT;
    Board__RunMetadata run_metadata = BOARD__RUN_METADATA__INIT;
    Board__Trace trace = BOARD__TRACE__INIT;
    Board__Event event = BOARD__EVENT__INIT;
    step_stats.device = &device;
    run_metadata.step_stats = &step_stats;
    trace.tag = unicode_make_valid(&pool, tag);
    trace.run_metadata = &run_metadata;
    event.trace = &trace;
    events_add(events, step, &event);
    pool_free(&pool);
}
