#include "rig.h"

#include "base/random.h"
#include "train/optimizers/lr_schedule.h"
#include "train/optimizers/optimizer.h"
#include "train/setup/class_weights.h"

static void require(bool ok, const char *spec, const Error *error)
{
    if (!ok)
        print_error("%s\n%s\n", spec, error->message);
    assert_true(ok);
}

static float *random_column(MemoryPool *pool, const Port *port, size_t rows)
{
    Random random = {.key = random_key(port->is_target, port->name)};
    size_t count = rows * shape_size(port->shape), hot = 0;
    float *values = pool_alloc(pool, count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        if (port->kind == PORT_ONE_HOT && i % port->classes == 0)
            hot = i + random_below(&random, port->classes);
        switch (port->kind) {
        case PORT_VALUES:
            values[i] = (float)random_normal(&random);
            break;
        case PORT_INDICES:
            values[i] = (float)random_below(&random, port->classes);
            break;
        case PORT_BINARY:
            values[i] = (float)random_below(&random, 2);
            break;
        case PORT_ONE_HOT:
            values[i] = (float)(i == hot);
            break;
        }
    }
    return values;
}

static Batch random_batch(Rig *rig)
{
    MemoryPool *pool = &rig->network.pool;
    const Objective *objective = &rig->network.objective;
    Column *columns = pool_alloc(pool, objective->port_count, sizeof *columns);
    rig->columns = pool_alloc(pool, objective->port_count, sizeof *rig->columns);
    for (size_t i = 0; i < objective->port_count; i++) {
        rig->columns[i] = random_column(pool, &objective->ports[i], rig->rows);
        columns[i] = (Column){.data = rig->columns[i],
                              .dtype = DTYPE_F32,
                              .size = shape_size(objective->ports[i].shape)};
    }
    uint32_t *index = pool_alloc(pool, rig->rows, sizeof *index);
    for (uint32_t i = 0; i < rig->rows; i++)
        index[i] = i;
    return (Batch){.rows = rig->rows, .columns = columns, .index = index};
}

/* network_build, but with the setting's kernels and fusion in place of the environment's. */
static bool build_network(Network *network, NetworkSpec spec, Setting setting, Error *error)
{
    Engine *engine = &network->engine;
    network->spec = spec;
    if (!engine_start(engine, 1, setting.shards, error))
        return false;
    network->budget = budget_open(cluster_memory_limits(&engine->cluster), 1, engine->threads);
    engine->fuse = setting.fuse;
    engine->verify = true;
    engine->kernels = kernels_choose(setting.kernels, error);
    if (!engine->kernels)
        return false;
    if (!model_build(&network->pool, &network->spec.model, engine->kernels->packs, &network->model,
                     error))
        return false;
    return objective_build(&network->pool, &network->spec.objective, &network->model,
                           &network->objective, error);
}

void rig_open(Rig *rig, const char *spec, Setting setting, size_t rows)
{
    *rig = (Rig){.rows = rows};
    Network *network = &rig->network;
    MemoryPool *pool = &network->pool;
    const Component *optimizer = &rig->spec.optimizer;
    Error error;
    const Tree *tree = tree_parse(pool, (Bytes){spec, strlen(spec)}, "spec", &error);
    require(tree != NULL, spec, &error);
    require(spec_read(pool, tree, "spec", NO_OVERRIDES, &rig->spec, &error), spec, &error);
    require(build_network(network, spec_network(&rig->spec), setting, &error), spec, &error);
    require(class_weights_apply(rig->spec.fit.class_weight, network, NULL, &error), spec, &error);
    require(model_allocate(pool, &network->model, optimizer_slots(optimizer), &error), spec,
            &error);

    uint64_t seed = (uint64_t)rig->spec.seed;
    model_initialize(&network->model, seed);
    rig->step = (Step){.batch = random_batch(rig), .seed = seed};
}

void rig_close(Rig *rig)
{
    network_close(&rig->network);
}

Program *rig_program(Rig *rig, ProgramMode mode, const char *fetch)
{
    Network *network = &rig->network;
    Error error;
    Layer **fetched = POOL_NEW(&network->pool, Layer *);
    if (fetch) {
        *fetched = model_find(&network->model, fetch, (Place){.file = "test"}, &error);
        require(*fetched != NULL, fetch, &error);
    }
    return rig_program_fetching(rig, mode, (Layers){fetched, fetch != NULL});
}

Program *rig_program_fetching(Rig *rig, ProgramMode mode, Layers fetches)
{
    Network *network = &rig->network;
    Error error;
    ProgramRequest request = {.mode = mode,
                              .batch_size = rig->rows,
                              .fetches = fetches,
                              .clipping = optimizer_clipping(&rig->spec.optimizer)};
    Program *program = network_program(network, request, &error);
    require(program, "", &error);
    if (mode == MODE_TRAIN) {
        const Component *optimizer = &rig->spec.optimizer;
        float rate = lr_schedule_rate(optimizer_lr_schedule(optimizer), 0);
        optimizer_step(optimizer, rate, &program->update_order, &rig->step);
    }
    return program;
}

double rig_run(Rig *rig, const Program *program, size_t rows)
{
    Step step = rig->step;
    step.batch.rows = step.total_rows = rows;
    plan_run(program->plan, &step);
    if (!program->scores)
        return NAN;
    Tally tally = tally_new(&rig->network.pool, &rig->network.objective);
    tally_add(&tally, program->scores, (Span){0, rows}, rows, 0);
    return tally_result(&tally, 0);
}

float *rig_plain(Rig *rig, const Weight *weight, const float *stored)
{
    float *plain = pool_alloc(&rig->network.pool, shape_size(weight->shape), sizeof *plain);
    layout_export(&weight->layout, stored, plain);
    return plain;
}
