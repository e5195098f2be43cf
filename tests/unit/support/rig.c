#include "rig.h"

#include "base/random.h"
#include "train/optimizers/lr_schedule.h"
#include "train/optimizers/optimizer.h"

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
        values[i] = port->kind == PORT_VALUES    ? (float)random_normal(&random)
                    : port->kind == PORT_INDICES ? (float)random_below(&random, port->classes)
                    : port->kind == PORT_BINARY  ? (float)random_below(&random, 2)
                                                 : (float)(i == hot);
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
        columns[i] = (Column){rig->columns[i], DTYPE_F32, shape_size(objective->ports[i].shape)};
    }
    uint32_t *index = pool_alloc(pool, rig->rows, sizeof *index);
    for (uint32_t i = 0; i < rig->rows; i++)
        index[i] = i;
    return (Batch){.rows = rig->rows, .columns = columns, .index = index};
}

void rig_open(Rig *rig, const char *spec, Setting setting, size_t rows)
{
    *rig = (Rig){.rows = rows};
    Network *network = &rig->network;
    MemoryPool *pool = &network->pool;
    Engine *engine = &network->engine;
    const Component *optimizer = &network->spec.optimizer;
    Error error;
    const Tree *tree = tree_parse(pool, (Bytes){spec, strlen(spec)}, "spec", &error);
    require(tree && spec_read(pool, tree, "spec", NO_OVERRIDES, &network->spec, &error) &&
                engine_start(engine, 1, setting.shards, &error) &&
                (engine->kernels = kernels_choose(setting.kernels, &error)) &&
                model_build(pool, &network->spec.model, engine->kernels->packs, &network->model,
                            &error) &&
                objective_build(pool, &network->spec.objective, &network->model,
                                &network->objective, &error) &&
                model_allocate(pool, &network->model, optimizer_slots(optimizer), &error),
            spec, &error);
    engine->fuse = setting.fuse;
    model_initialize(&network->model, (uint64_t)network->spec.seed);
    float rate = schedule_rate(optimizer_schedule(optimizer), 0);
    rig->step = (Step){.batch = random_batch(rig),
                       .seed = (uint64_t)network->spec.seed,
                       .update = optimizer_step(optimizer, rate, 0)};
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
    if (fetch)
        require((*fetched = model_find(&network->model, fetch, (Place){.file = "test"}, &error)),
                fetch, &error);
    ProgramRequest request = {mode, rig->rows, .fetches = {fetched, fetch != NULL},
                              .clipping = optimizer_clipping(&network->spec.optimizer)};
    Program *program = network_program(network, request, &error);
    require(program, "", &error);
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
