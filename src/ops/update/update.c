#include "ops/update/update.h"

#include "ops/update/constraint.h"

static void squared_norm(const Task *task)
{
    const Weight *weight = task->node->in[SQUARED_NORM_WEIGHT]->weight;
    Matrix gradient = task_in(task, SQUARED_NORM_GRADIENT), w = task_in(task, SQUARED_NORM_WEIGHT);
    *task_out(task, OP_OUTPUT).data =
        task->kernels->gradient_squares(gradient.data, w.data, w.columns, weight->l1, weight->l2);
}

const Op op_squared_norm = {
    .name = "gradient_norm",
    .run = squared_norm,
    .inputs =
        {[SQUARED_NORM_GRADIENT] = REQUIRED(STORAGE), [SQUARED_NORM_WEIGHT] = REQUIRED(STORAGE)},
    .outputs = {REQUIRED(OWN_COPY)},
};

static void add_squared_norms(const Task *task)
{
    double total = 0;
    for (size_t i = 0; i < task->node->in_count; i++)
        total += *task_in(task, i).data;
    *task_out(task, OP_OUTPUT).data = (float)total;
}

static const Op op_global_norm = {
    .name = "global_norm",
    .run = add_squared_norms,
    .inputs = {REQUIRED(OWN_COPY)},
    .variadic = true,
    .outputs = {REQUIRED(OWN_COPY)},
};

/* The factor that brings a norm down to `limit`. One that is not finite spreads, as in Keras. */
static float clipping_scale(double squared_norm, double limit)
{
    if (squared_norm <= limit * limit)
        return 1;
    return isfinite(squared_norm) ? (float)(limit / sqrt(squared_norm)) : NAN;
}

Update update_begin(const Task *task)
{
    const Clipping *clipping = task->node->params;
    const Weight *weight = task->node->out[UPDATE_WEIGHT]->weight;
    const Value *squared_norm = task->node->in[UPDATE_SQUARED_NORM];
    const Step *step = task->step;
    Update update = step->updates ? step->updates[weight->index] : step->update;
    update.l1 = weight->l1;
    update.l2 = weight->l2;
    update.scale = 1;
    if (squared_norm) {
        double limit = isnan(clipping->clipnorm) ? clipping->global_clipnorm : clipping->clipnorm;
        update.scale = clipping_scale(value_total(squared_norm, 0, task->shards), limit);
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
    for (size_t i = 0; i < RULE_SLOTS; i++)
        slice.slots[i] = weight->slots[i] ? weight->slots[i] + part.first : NULL;
    return task->kernels->update(update, &slice);
}

void update_end(const Task *task, const Update *update, bool clamped)
{
    if (task->node->out[UPDATE_CLIPPED])
        *task_out(task, UPDATE_CLIPPED).data = clamped || update->scale < 1;
}

static void update_weight(const Task *task)
{
    Span own = layout_share(&task->node->out[UPDATE_WEIGHT]->layout, task->shard, task->shards);
    Update update = update_begin(task);
    bool clamped = update_apply(task, &update, own, task_in(task, UPDATE_GRADIENT).data);
    update_end(task, &update, clamped);
}

const Op op_update = {
    .name = "update",
    .run = update_weight,
    .inputs = {[UPDATE_SQUARED_NORM] = OPTIONAL(WHOLE), [UPDATE_GRADIENT] = REQUIRED(STORAGE)},
    .outputs = {[UPDATE_WEIGHT] = REQUIRED(STORAGE), [UPDATE_CLIPPED] = OPTIONAL(OWN_COPY)},
};

/* The squared norm that each weight's gradient is clipped by; nulls if there is none. */
static Value **emit_squared_norms(Graph *graph, Values weights, const Clipping *clipping)
{
    Value **norms = pool_alloc(graph->pool, weights.count, sizeof *norms);
    if (isnan(clipping->clipnorm) && isnan(clipping->global_clipnorm))
        return norms;
    for (size_t i = 0; i < weights.count; i++) {
        Value *weight = weights.items[i];
        graph->layer = weight->weight->layer;
        Node *node = graph_node(graph, &op_squared_norm, BY_FEATURES, NULL,
                                VALUES(weight->gradient, weight));
        norms[i] = node_shards_output(graph, node, SHAPE(1));
    }
    if (isnan(clipping->global_clipnorm))
        return norms;

    graph->layer = NULL;
    Node *node =
        graph_node(graph, &op_global_norm, BY_FEATURES, NULL, (Values){norms, weights.count});
    Value *global = node_shards_output(graph, node, SHAPE(1));
    for (size_t i = 0; i < weights.count; i++)
        norms[i] = global;
    return norms;
}

void emit_updates(Graph *graph, Values weights, const Clipping *clipping,
                  const Averaging *averaging, Value **clipped)
{
    graph->phase = PHASE_UPDATE;
    Value **norms = emit_squared_norms(graph, weights, clipping);
    for (size_t i = 0; i < weights.count; i++) {
        Value *weight = weights.items[i];
        graph->layer = weight->weight->layer;
        Node *node = graph_node(graph, &op_update, BY_FEATURES, clipping,
                                VALUES(norms[i], weight->gradient));
        node_writes(node, weight);
        if (norms[i] || !isnan(clipping->clipvalue)) {
            clipped[i] = node_shards_output(graph, node, SHAPE(1));
            clipped[i]->kept = true;
        } else {
            node_writes(node, NULL);
        }
        if (averaging && averaging->use_ema)
            emit_average(graph, averaging, weight);
        emit_constraint(graph, weight);
    }
}
