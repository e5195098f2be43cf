#include "model/program.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/os/machine.h"
#include "graph/autodiff.h"
#include "graph/cost.h"
#include "graph/verify.h"
#include "layers/losses/loss.h"
#include "layers/metrics/metric.h"
#include "model/call_order.h"
#include "model/targets.h"
#include "ops/feed.h"
#include "ops/update/penalty.h"
#include "passes/distribute.h"
#include "passes/fuse.h"
#include "passes/repeat.h"

typedef struct Lowering {
    Program *program;
    Layers fed;
    LayerCall *calls; /* by Layer.index; one without outputs is yet to be made */
} Lowering;

/* The column of a batch that holds a layer's output; -1 if none does. */
static long fed_column(const Lowering *lowering, const Layer *layer)
{
    for (size_t column = 0; column < lowering->fed.count; column++)
        if (lowering->fed.items[column] == layer)
            return (long)column;
    return -1;
}

/* Adds a layer to the graph, after all that it reads, unless it is there already. One that is fed
 * is called only if it has a mask, and pruning leaves just what makes that. */
static const LayerCall *lower(const Lowering *lowering, const Layer *layer)
{
    Graph *graph = &lowering->program->graph;
    LayerCall *call = &lowering->calls[layer->index];
    if (call->outputs[0])
        return call;
    long column = fed_column(lowering, layer);
    if (column < 0 || layer->masked) {
        Value **inputs = pool_alloc(graph->pool, layer->input_count, sizeof *inputs);
        Value **masks = pool_alloc(graph->pool, layer->input_count, sizeof *masks);
        for (size_t i = 0; i < layer->input_count; i++) {
            const LayerCall *source = lower(lowering, layer->inputs[i]);
            inputs[i] = source->outputs[0];
            masks[i] = source->mask;
        }
        *call = (LayerCall){.name = layer->name, .inputs = inputs, .masks = masks};
        layer_call(graph, layer, call);
    }
    if (column >= 0) {
        graph->layer = layer;
        call->outputs[0] =
            (layer->is_sparse ? emit_sparse_feed : emit_feed)(graph, (size_t)column, layer->shape);
    }
    lowering->program->computes[layer->index] = column < 0;
    return call;
}

static Value *keep(Value *value)
{
    value->kept = true;
    return value;
}

static Value *fetch(const Lowering *lowering, const Layer *layer, ProgramRequest request)
{
    Graph *graph = &lowering->program->graph;
    const LayerCall *call = lower(lowering, layer);
    if (request.fetches_masks)
        return keep(call->mask);
    if (request.fetches_raw)
        return keep(call->outputs[0]);
    graph->layer = layer;
    return keep(emit_unstandardize(graph, call->outputs[0], layer->standardization));
}

static Value *feed_target(const Lowering *lowering, const Objective *objective, size_t index)
{
    const Model *model = lowering->program->model;
    Graph *graph = &lowering->program->graph;
    const Layer *output = model->outputs[index];
    PortKind kind = objective->ports[model->input_count + index].kind;
    Shape shape = target_source_shape(model, output);
    Value *target = emit_feed(graph, lowering->fed.count + index,
                              kind == PORT_INDICES ? shape_with_last(shape, 1) : shape);
    return emit_target_moves(graph, model, output, target, kind != PORT_VALUES);
}

static void fetch_targets(const Lowering *lowering, const Objective *objective, Layers fetches)
{
    Program *program = lowering->program;
    const Model *model = program->model;
    program->targets = pool_alloc(program->graph.pool, model->output_count, sizeof(Value *));
    for (size_t output = 0; output < model->output_count; output++) {
        program->graph.layer = model->outputs[output];
        for (size_t i = 0; i < fetches.count; i++)
            if (fetches.items[i] == model->outputs[output])
                program->targets[output] = keep(feed_target(lowering, objective, output));
    }
}

/* Where targets are standardized, the loss is in those units, and the metrics in the targets' own.
 */
static void add_scores(const Lowering *lowering, const Objective *objective)
{
    Program *program = lowering->program;
    const Model *model = program->model;
    Graph *graph = &program->graph;
    Value **targets = pool_alloc(graph->pool, model->output_count, sizeof *targets);
    program->scores = pool_alloc(graph->pool, objective->score_count, sizeof *program->scores);
    for (size_t s = 0; s < objective->score_count; s++) {
        const Score *score = &objective->scores[s];
        if (score->part > 0) /* it reads the first part's counters */
            continue;
        const LayerCall *call = lower(lowering, model->outputs[score->output]);
        Value **target = &targets[score->output];
        graph->layer = model->outputs[score->output];
        if (!*target)
            *target = feed_target(lowering, objective, score->output);
        const float *class_weights = graph->training ? objective->class_weights : NULL;
        const Standardization *standardization = graph->layer->standardization;
        Scored scored = {.prediction = call->outputs[0], .target = *target, .mask = call->mask};
        if (score->is_loss) {
            scored.target = emit_standardize(graph, scored.target, standardization);
            program->scores[s] =
                emit_loss(graph, score->spec, score->form, score->weight, class_weights, scored);
        } else {
            scored.prediction = emit_unstandardize(graph, scored.prediction, standardization);
            program->scores[s] = emit_metric(graph, score->spec, scored);
        }
        keep(program->scores[s]);
    }
}

static void add_training(Program *program, ProgramRequest request)
{
    Graph *graph = &program->graph;
    Value **trained = pool_alloc(graph->pool, program->model->weight_count, sizeof *trained);
    size_t count = 0;
    for (size_t i = 0; i < program->model->weight_count; i++) {
        const Weight *weight = program->model->weights[i];
        if (!weight_is_trained(weight) || !graph->weights[i])
            continue;
        trained[count++] = graph->weights[i];
        graph->layer = weight->layer;
        if (weight->l1 != 0 || weight->l2 != 0)
            program->penalty_sums[i] = keep(emit_penalty_sums(graph, graph->weights[i]));
    }
    graph_differentiate(graph);

    /* As in Keras, a weight that no loss reaches stays as it is, unless it has a penalty. */
    size_t reached = 0;
    for (size_t i = 0; i < count; i++) {
        if (!trained[i]->gradient && program->penalty_sums[trained[i]->weight->index])
            emit_zero_gradient(graph, trained[i]);
        if (trained[i]->gradient)
            trained[reached++] = trained[i];
    }
    program->update_order = update_order_of(program->model, graph);
    Value **clipped = pool_alloc(graph->pool, reached, sizeof *clipped);
    if (graph->updating)
        emit_updates(graph, (Values){trained, reached}, request.clipping, request.averaging,
                     clipped);
    for (size_t i = 0; i < reached; i++) {
        size_t index = trained[i]->weight->index;
        program->clipped[index] = clipped[i];
        program->gradients[index] = graph->updating ? NULL : keep(trained[i]->gradient);
    }
}

static size_t cache_bytes_for(ProgramRequest request)
{
    size_t real = request.fit_machine ? machine_cache_bytes() : 0;
    return real ? real : COST_PORTABLE_CACHE_BYTES;
}

static Program *empty_program(MemoryPool *pool, const Model *model, const Engine *engine,
                              ProgramRequest request)
{
    Program *program = POOL_NEW(pool, Program);
    *program = (Program){
        .model = model,
        .engine = engine,
        .graph = {.pool = pool,
                  .batch_size = request.batch_size,
                  .shards = engine->shards,
                  .training = request.mode >= MODE_PROBE,
                  .updating = request.mode == MODE_TRAIN,
                  .cache_bytes = cache_bytes_for(request),
                  .weights = pool_alloc(pool, model->weight_count, sizeof(Value *))},
        .fetched = pool_alloc(pool, request.fetches.count, sizeof(Value *)),
        .gradients = pool_alloc(pool, model->weight_count, sizeof(Value *)),
        .penalty_sums = pool_alloc(pool, model->weight_count, sizeof(Value *)),
        .clipped = pool_alloc(pool, model->weight_count, sizeof(Value *)),
        .computes = pool_alloc(pool, model->layer_count, sizeof(bool)),
    };
    for (size_t i = 0; i < model->layer_count; i++)
        if (!model->layers[i]->is_sparse)
            program->graph.activations += shape_size(model->layers[i]->shape);
    return program;
}

static void verify(const Program *program, const char *after)
{
    Error error;
    if (!program->engine->verify || graph_verify(&program->graph, &error))
        return;
    fprintf(stderr, "cnet: the graph is broken after %s: %s\n", after, error.message);
    abort();
}

static void run_passes(Program *program)
{
    const Engine *engine = program->engine;
    Graph *graph = &program->graph;
    graph_prune(graph);
    verify(program, "pruning");
    if (engine->cluster.size > 1) {
        Collectives collectives = {
            .create = all_reduce_new, .start = all_reduce_start, .wait = all_reduce_wait};
        graph_distribute(graph, collectives);
        verify(program, "distribution");
    }
    for (size_t i = 0; engine->fuse && fusions[i]; i++) {
        graph_fuse(graph, fusions[i]);
        verify(program, fusions[i]->name);
    }
    if (engine->fuse) {
        graph_repeat_small_nodes(graph);
        verify(program, "repetition");
    }
}

Program *program_compile(MemoryPool *pool, const Model *model, const Objective *objective,
                         const Engine *engine, ProgramRequest request)
{
    Program *program = empty_program(pool, model, engine, request);
    Lowering lowering = {
        .program = program,
        .fed = request.fed.count ? request.fed : (Layers){model->layers, model->input_count},
        .calls = pool_alloc(pool, model->layer_count, sizeof(LayerCall)),
    };
    Layers ordered =
        program->graph.updating ? call_order_of_shared_state(pool, model) : (Layers){0};
    for (size_t i = 0; i < ordered.count; i++)
        lower(&lowering, ordered.items[i]);
    for (size_t i = 0; i < request.fetches.count; i++)
        program->fetched[i] = fetch(&lowering, request.fetches.items[i], request);
    if (request.fetches_targets)
        fetch_targets(&lowering, objective, request.fetches);
    if (request.mode >= MODE_SCORE)
        add_scores(&lowering, objective);
    verify(program, "lowering");
    if (program->graph.training) {
        add_training(program, request);
        verify(program, "differentiation");
    }
    run_passes(program);
    program->plan = plan_new(&program->graph, engine);
    verify(program, "scheduling");
    return program;
}

Program *program_new(MemoryPool *pool, const Model *model, const Objective *objective,
                     const Engine *engine, ProgramRequest request, Error *error)
{
    Program *program = program_compile(pool, model, objective, engine, request);
    return plan_allocate(program->plan, error) ? program : NULL;
}

double program_penalty(const Program *program)
{
    double penalty = 0;
    for (size_t i = 0; i < program->model->weight_count; i++) {
        const Weight *weight = program->model->weights[i];
        const Value *sums = program->penalty_sums[i];
        if (sums)
            penalty += weight->l1 * value_total(sums, PENALTY_MAGNITUDES, program->graph.shards) +
                       weight->l2 * value_total(sums, PENALTY_SQUARES, program->graph.shards);
    }
    return penalty;
}

bool program_clipped(const Program *program)
{
    for (size_t i = 0; i < program->model->weight_count; i++)
        if (program->clipped[i] && value_total(program->clipped[i], 0, program->graph.shards) > 0)
            return true;
    return false;
}
