#include "model/program.h"

#include "model/targets.h"
#include "ops/loss/score.h"
#include "ops/shape/reshape.h"
#include "passes/distribute.h"
#include "passes/fuse.h"

typedef struct Lowering {
    Program *program;
    Layers fed;
    Value **outputs; /* by Layer.index */
} Lowering;

static Value *lower(const Lowering *lowering, const Layer *layer)
{
    Graph *graph = &lowering->program->graph;
    Value **output = &lowering->outputs[layer->index];
    for (size_t i = 0; !*output && i < lowering->fed.count; i++) {
        graph->layer = layer;
        if (lowering->fed.items[i] == layer)
            *output = emit_feed(graph, i, layer->shape);
    }
    if (*output)
        return *output;
    Value **inputs = pool_alloc(graph->pool, layer->input_count, sizeof *inputs);
    for (size_t i = 0; i < layer->input_count; i++)
        inputs[i] = lower(lowering, layer->inputs[i]);
    graph->layer = layer;
    lowering->program->computes[layer->index] = true;
    return *output = layer->type->lower(graph, layer, inputs);
}

static Value *keep(Value *value)
{
    if (value)
        value->kept = true;
    return value;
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

static void add_scores(const Lowering *lowering, const Objective *objective)
{
    Program *program = lowering->program;
    const Model *model = program->model;
    Graph *graph = &program->graph;
    Value **targets = pool_alloc(graph->pool, model->output_count, sizeof *targets);
    program->scores = pool_alloc(graph->pool, objective->score_count, sizeof *program->scores);
    for (size_t s = 0; s < objective->score_count; s++) {
        const Score *score = &objective->scores[s];
        Value *output = lower(lowering, model->outputs[score->output]);
        Value **target = &targets[score->output];
        graph->layer = model->outputs[score->output];
        if (!*target)
            *target = feed_target(lowering, objective, score->output);
        const float *class_weights = graph->training ? objective->class_weights : NULL;
        program->scores[s] =
            keep(score->is_loss
                     ? emit_loss(graph, score->spec, score->weight, class_weights, output, *target)
                     : emit_metric(graph, score->spec, output, *target));
    }
}

static void add_training(Program *program, const Clipping *clipping)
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
            program->sizes[i] = keep(emit_sizes(graph, graph->weights[i]));
    }
    graph_differentiate(graph);

    size_t reached = 0; /* a weight that no gradient reaches stays as it is, as in Keras */
    for (size_t i = 0; i < count; i++)
        if (trained[i]->gradient)
            trained[reached++] = trained[i];
    Value **clipped = pool_alloc(graph->pool, reached, sizeof *clipped);
    if (graph->updating)
        emit_updates(graph, (Values){trained, reached}, clipping, clipped);
    for (size_t i = 0; i < reached; i++) {
        size_t index = trained[i]->weight->index;
        program->clipped[index] = clipped[i];
        program->gradients[index] = graph->updating ? NULL : keep(trained[i]->gradient);
    }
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
                  .weights = pool_alloc(pool, model->weight_count, sizeof(Value *))},
        .fetched = pool_alloc(pool, request.fetches.count, sizeof(Value *)),
        .gradients = pool_alloc(pool, model->weight_count, sizeof(Value *)),
        .sizes = pool_alloc(pool, model->weight_count, sizeof(Value *)),
        .clipped = pool_alloc(pool, model->weight_count, sizeof(Value *)),
        .computes = pool_alloc(pool, model->layer_count, sizeof(bool)),
    };
    for (size_t i = 0; i < model->layer_count; i++)
        program->graph.activations += shape_size(model->layers[i]->shape);
    return program;
}

Program *program_compile(MemoryPool *pool, const Model *model, const Objective *objective,
                         const Engine *engine, ProgramRequest request)
{
    Program *program = empty_program(pool, model, engine, request);
    Lowering lowering = {
        program, request.fed.count ? request.fed : (Layers){model->layers, model->input_count},
        pool_alloc(pool, model->layer_count, sizeof(Value *))};
    for (size_t i = 0; i < request.fetches.count; i++)
        program->fetched[i] = keep(lower(&lowering, request.fetches.items[i]));
    if (request.mode >= MODE_SCORE)
        add_scores(&lowering, objective);
    if (program->graph.training)
        add_training(program, request.clipping);
    graph_prune(&program->graph);
    if (engine->cluster.size > 1)
        graph_distribute(&program->graph);
    if (engine->fuse)
        graph_fuse(&program->graph, fusions);
    program->plan = plan_new(&program->graph, engine);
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
        const Value *sizes = program->sizes[i];
        if (sizes)
            penalty += weight->l1 * value_total(sizes, SIZE_MAGNITUDES, program->graph.shards) +
                       weight->l2 * value_total(sizes, SIZE_SQUARES, program->graph.shards);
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
