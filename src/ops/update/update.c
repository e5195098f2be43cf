#include "ops/update/update.h"

#include "ops/update/constraint.h"

static Span own_part(const Task *task, const Value *weight)
{
    return layout_share(&weight->layout, task->shard, task->shards);
}

static Value *shard_output(Graph *graph, Node *node, size_t count)
{
    return node_output(graph, node, STORAGE_SHARDS, SHAPE(count), layout_plain(SHAPE(count)));
}

static void sizes(const Task *task)
{
    const Value *weight = task->node->in[0];
    Span own = own_part(task, weight);
    const float *w = weight->data + own.first;
    float *out = task_out(task, 0).data;
    out[SIZE_SQUARES] = weight->weight->l2 != 0 ? task->kernels->dot(w, w, own.count) : 0;
    out[SIZE_MAGNITUDES] =
        weight->weight->l1 != 0 ? task->kernels->sum_magnitudes(w, own.count) : 0;
}

static const Op op_sizes = {.name = "penalty", .run = sizes};

Value *emit_sizes(Graph *graph, Value *weight)
{
    for (size_t n = 0; n < graph->node_count; n++)
        if (graph->nodes[n]->op == &op_sizes && graph->nodes[n]->in[0] == weight)
            return graph->nodes[n]->out[0];
    return shard_output(graph, graph_node(graph, &op_sizes, BY_FEATURES, NULL, VALUES(weight)), 2);
}

static void gradient_squares(const Task *task)
{
    const Value *gradient = task->node->in[0];
    const Weight *weight = task->node->in[1]->weight;
    Span own = own_part(task, gradient);
    *task_out(task, 0).data = task->kernels->gradient_squares(
        gradient->data + own.first, weight->data + own.first, own.count, weight->l1, weight->l2);
}

const Op op_gradient_squares = {.name = "gradient_norm", .run = gradient_squares};

static void add_squares(const Task *task)
{
    float *out = task_out(task, 0).data;
    *out = 0;
    for (size_t i = 0; i < task->node->in_count; i++)
        *out += *task_in(task, i).data;
}

static const Op op_add_squares = {.name = "global_norm", .run = add_squares};

Update update_begin(const Task *task)
{
    const Node *node = task->node;
    const Weight *weight = node->out[UPDATE_WEIGHT]->weight;
    const Clipping *clipping = node->params;
    Update update = task->step->update;
    update.l1 = weight->l1;
    update.l2 = weight->l2;
    update.scale = 1;
    if (node->in[UPDATE_SQUARES]) {
        double limit = isnan(clipping->clipnorm) ? clipping->global_clipnorm : clipping->clipnorm;
        double squares = value_total(node->in[UPDATE_SQUARES], 0, task->shards);
        if (!(squares <= limit * limit)) /* a norm that is not finite spreads, as in Keras */
            update.scale = isfinite(squares) ? (float)(limit / sqrt(squares)) : NAN;
    } else if (!isnan(clipping->clipvalue)) {
        update.limit = (float)clipping->clipvalue;
    }
    return update;
}

bool update_apply(const Task *task, const Update *update, Span part, const float *gradient)
{
    const Weight *weight = task->node->out[UPDATE_WEIGHT]->weight;
    UpdateSlice slice = {
        .weights = weight->data + part.first, .gradient = gradient, .count = part.count};
    for (size_t i = 0; i < MAX_SLOTS; i++)
        slice.slots[i] = weight->slots[i] ? weight->slots[i] + part.first : NULL;
    return task->kernels->update(update, slice);
}

void update_end(const Task *task, const Update *update, bool clamped)
{
    if (task->node->out[UPDATE_CLIPPED])
        *task_out(task, UPDATE_CLIPPED).data = clamped || update->scale < 1;
}

static void update_weight(const Task *task)
{
    const Value *gradient = task->node->in[UPDATE_GRADIENT];
    Span own = own_part(task, gradient);
    Update update = update_begin(task);
    update_end(task, &update, update_apply(task, &update, own, gradient->data + own.first));
}

const Op op_update = {.name = "update", .run = update_weight};

void emit_updates(Graph *graph, Values weights, const Clipping *clipping, Value **clipped)
{
    bool by_norm = !isnan(clipping->clipnorm) || !isnan(clipping->global_clipnorm);
    Value **squares = pool_alloc(graph->pool, weights.count, sizeof *squares), *global = NULL;
    graph->phase = PHASE_UPDATE;
    for (size_t i = 0; by_norm && i < weights.count; i++) {
        Value *weight = weights.items[i];
        graph->layer = weight->weight->layer;
        Node *node = graph_node(graph, &op_gradient_squares, BY_FEATURES, NULL,
                                VALUES(weight->gradient, weight));
        squares[i] = shard_output(graph, node, 1);
    }
    if (!isnan(clipping->global_clipnorm)) {
        graph->layer = NULL;
        Values all = {squares, weights.count};
        global = shard_output(graph, graph_node(graph, &op_add_squares, BY_FEATURES, NULL, all), 1);
    }
    for (size_t i = 0; i < weights.count; i++) {
        Value *weight = weights.items[i];
        graph->layer = weight->weight->layer;
        Node *node = graph_node(graph, &op_update, BY_FEATURES, clipping,
                                VALUES(global ? global : squares[i], weight->gradient));
        node_writes(graph, node, weight);
        if (by_norm || !isnan(clipping->clipvalue))
            (clipped[i] = shard_output(graph, node, 1))->kept = true;
        else
            node_writes(graph, node, NULL);
        emit_constraint(graph, weight);
    }
}
