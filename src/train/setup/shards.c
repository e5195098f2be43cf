#include "train/setup/shards.h"

#include "graph/cost.h"
#include "graph/work.h"
#include "train/ranks.h"

/* Those of the forward pass, as the layers define them. */
static double multiplies_per_sample(const Network *network)
{
    const Model *model = &network->model;
    Engine plain = network->engine;
    plain.fuse = false;
    plain.shards = plain.cluster.size = 1;
    ProgramRequest request = {
        .mode = MODE_PREDICT, .batch_size = 1, .fetches = {model->outputs, model->output_count}};
    MemoryPool pool = {0};
    double flops = graph_flops(&program_compile(&pool, model, NULL, &plain, request)->graph);
    pool_free(&pool);
    return flops / 2;
}

bool shards_fit_step(Trainer *trainer, Error *error)
{
    Engine *engine = &trainer->network.engine;
    const Model *model = &trainer->network.model;
    double samples = (double)ranks_share(&engine->cluster, (size_t)trainer->spec.fit.batch_size);
    StepWork work = {0};
    for (size_t i = 0; i < model->layer_count; i++)
        work.activations += samples * (double)shape_size(model->layers[i]->shape);
    for (size_t i = 0; i < model->weight_count; i++)
        work.weights += (double)shape_size(model->weights[i]->shape);
    /* A large model is spared the compilation. */
    if (cost_useful_shards(work, engine->shards) < engine->shards)
        work.multiplies = samples * multiplies_per_sample(&trainer->network);
    return engine_limit_shards(engine, cost_useful_shards(work, engine->shards), error);
}
