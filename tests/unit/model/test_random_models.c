/* What must hold for any model, on random ones. The default is a few; for more, or for one again:
 *
 *     test_random_models FIRST COUNT
 */
#include <stdio.h>
#include <stdlib.h>

#include "support/kinks.h"
#include "support/random_model.h"
#include "support/rig.h"
#include "train/trainer.h"

static uint64_t first_model = 0, model_count = 24;

static const size_t team_sizes[] = {1, 2, 3, 4, 16};

static const Setting reference_setting = {.kernels = "reference", .shards = 1, .fuse = false};

static size_t rows_for(uint64_t model)
{
    static const size_t rows[] = {5, 32, 17, 8, 41, 3, 67};
    return rows[model % COUNT_OF(rows)];
}

/* The seed draws the weights. */
static const char *spec_for(MemoryPool *pool, uint64_t model, size_t seed)
{
    return pool_printf(pool, "# model %ju\nseed: %zu\n%s", (uintmax_t)model, seed,
                       random_model(pool, model));
}

static void expect(bool holds, const char *spec, const char *otherwise)
{
    if (!holds)
        fprintf(stderr, "%s%s\n", spec, otherwise); /* too long for print_error */
    assert_true(holds);
}

/* Row-major, whatever the kernels' layout. */
typedef struct Tensor {
    const char *name;
    size_t count;
    float *values;
} Tensor;

typedef struct Tensors {
    Tensor *items;
    size_t count;
} Tensors;

static Tensors weights_of(MemoryPool *pool, const Model *model)
{
    Tensors all = {0};
    for (size_t w = 0; w < model->weight_count; w++) {
        const Weight *weight = model->weights[w];
        size_t count = shape_size(weight->shape);
        Tensor copy = {.name = pool_text(pool, weight->name),
                       .count = count,
                       .values = pool_alloc(pool, count, sizeof(float))};
        layout_export(&weight->layout, weight->data, copy.values);
        POOL_PUSH(pool, all.items, all.count, copy);
    }
    return all;
}

static bool same_bits(Tensors a, Tensors b)
{
    bool same = a.count == b.count;
    for (size_t i = 0; same && i < a.count; i++)
        same = memcmp(a.items[i].values, b.items[i].values, a.items[i].count * sizeof(float)) == 0;
    return same;
}

typedef struct Outcome {
    double training_loss, inference_loss;
    Tensors before, after;
} Outcome;

enum { STEPS = 3 };

/* A full batch, a short one over its stale results, and a full one again. */
static size_t rows_in_step(size_t rows, size_t step)
{
    return step == 1 ? rows / 3 : rows;
}

static Outcome take_steps(MemoryPool *pool, const char *spec, size_t rows, Setting setting,
                          size_t threads)
{
    Rig rig;
    Error error;
    rig_open(&rig, spec, setting, rows);
    Engine *engine = &rig.network.engine;
    team_free(engine->team);
    engine->threads = threads;
    engine->team = team_new(threads, engine->shards, &error);
    assert_non_null(engine->team);

    Outcome outcome = {.before = weights_of(pool, &rig.network.model)};
    const Program *program = rig_program(&rig, MODE_TRAIN, NULL);
    for (size_t step = 0; step < STEPS; step++)
        outcome.training_loss += rig_run(&rig, program, rows_in_step(rows, step));
    outcome.inference_loss = rig_run(&rig, rig_program(&rig, MODE_SCORE, NULL), rows);
    outcome.after = weights_of(pool, &rig.network.model);
    rig_close(&rig);
    return outcome;
}

/* How near those steps come to a kink, in the reference kernels. */
static double distance_to_kink(MemoryPool *pool, const char *spec, size_t rows)
{
    Rig rig;
    rig_open(&rig, spec, reference_setting, rows);
    Network *network = &rig.network;
    network->engine.kernels = kinks_watch();

    /* LeakyReLU calls no kernel, so its inputs are fetched. */
    Layer **inputs = NULL;
    size_t count = 0;
    for (size_t i = 0; i < network->model.layer_count; i++) {
        const Layer *layer = network->model.layers[i];
        if (text_equal(layer_type_name(layer), "LeakyReLU"))
            POOL_PUSH(pool, inputs, count, layer->inputs[0]);
    }
    const Program *program = rig_program_fetching(&rig, MODE_TRAIN, (Layers){inputs, count});

    for (size_t step = 0; step < STEPS; step++) {
        rig_run(&rig, program, rows_in_step(rows, step));
        for (size_t i = 0; i < count; i++)
            kinks_note((Matrix){.data = program->fetched[i]->data,
                                .rows = rows_in_step(rows, step),
                                .columns = shape_size(inputs[i]->shape),
                                .stride = program->fetched[i]->layout.size});
    }
    rig_close(&rig);
    return kinks_nearest();
}

/* Null if nothing differs by more than rounding. A weight is judged by how far it moved. */
static const char *difference(const Outcome *got, const Outcome *want)
{
    if (!(fabs(got->training_loss - want->training_loss) <= 1e-5 * want->training_loss))
        return "the loss";
    if (!(fabs(got->inference_loss - want->inference_loss) <= 1e-5 * want->inference_loss))
        return "the loss at inference";
    for (size_t w = 0; w < want->after.count; w++) {
        const Tensor *wanted = &want->after.items[w];
        float moved = 0;
        for (size_t i = 0; i < wanted->count; i++)
            moved = fmaxf(moved, fabsf(wanted->values[i] - want->before.items[w].values[i]));
        for (size_t i = 0; i < wanted->count; i++)
            if (!(fabsf(got->after.items[w].values[i] - wanted->values[i]) <=
                  1e-3F * moved + 5e-7F * (1 + fabsf(wanted->values[i]))))
                return wanted->name;
    }
    return NULL;
}

/* Where rounding carries a value across a kink, two correct programs take different steps. So the
 * reference alone chooses a model's weights, before anything is compared: the first seed whose
 * steps keep clear of every kink. Returns the spec, or null if there is no such seed. */
static const char *spec_clear_of_kinks(MemoryPool *pool, uint64_t model)
{
    enum { MAX_SEEDS = 50 };
    const double clearance = 1e-5; /* over a hundred roundings of float32 */
    for (size_t seed = 0; seed < MAX_SEEDS; seed++) {
        const char *spec = spec_for(pool, model, seed);
        if (distance_to_kink(pool, spec, rows_for(model)) >= clearance)
            return spec;
    }
    return NULL;
}

static void compare(MemoryPool *pool, const char *spec, size_t rows, Setting setting,
                    const Outcome *want)
{
    Outcome got = take_steps(pool, spec, rows, setting, setting.shards);
    const char *what = difference(&got, want);
    if (what)
        expect(false, spec,
               pool_printf(pool, "%s differs for %zu rows with %s kernels on %zu threads, %s", what,
                           rows, setting.kernels, setting.shards,
                           setting.fuse ? "fused" : "unfused"));
}

/* Vector kernels with fusion, as users have them, get every team. The others take turns. */
static void compare_every_way(MemoryPool *pool, const char *spec, uint64_t model)
{
    size_t rows = rows_for(model);
    Outcome want = take_steps(pool, spec, rows, reference_setting, 1);
    for (size_t way = 0; kernels_available(way / 2); way++) {
        Error error;
        const Kernels *kernels = kernels_choose(kernels_available(way / 2), &error);
        assert_non_null(kernels);
        bool fuse = way % 2;
        for (size_t i = 0; i < COUNT_OF(team_sizes); i++) {
            Setting setting = {.kernels = kernels->name, .shards = team_sizes[i], .fuse = fuse};
            if ((fuse && kernels->packs) || i == (model + way) % COUNT_OF(team_sizes))
                compare(pool, spec, rows, setting, &want);
        }
    }
}

static void every_way_of_running_agrees_with_the_reference(void **state)
{
    (void)state;
    size_t left_out = 0;
    for (uint64_t model = first_model; model < first_model + model_count; model++) {
        MemoryPool pool = {0};
        const char *spec = spec_clear_of_kinks(&pool, model);
        if (spec) {
            compare_every_way(&pool, spec, model);
        } else {
            print_message("# model %ju is near a kink with every seed\n", (uintmax_t)model);
            left_out++;
        }
        pool_free(&pool);
    }
    /* At most one in fifty, and so none of the default models. */
    assert_in_range(left_out, 0, model_count / 50);
}

static void only_the_shards_decide_the_bits(void **state)
{
    (void)state;
    for (uint64_t model = first_model; model < first_model + model_count; model++) {
        MemoryPool pool = {0};
        const char *spec = spec_for(&pool, model, 0);
        Setting setting = {.shards = team_sizes[1 + model / 2 % 4], .fuse = true};
        Outcome alone = take_steps(&pool, spec, rows_for(model), setting, 1);
        Outcome together = take_steps(&pool, spec, rows_for(model), setting, setting.shards);
        expect(same_bits(alone.after, together.after) &&
                   alone.training_loss == together.training_loss &&
                   alone.inference_loss == together.inference_loss,
               spec, "one thread and several give different results");
        pool_free(&pool);
    }
}

static void write_npy(Sandbox *box, const char *path, const float *values, size_t rows, size_t size)
{
    enum { HEADER = 118 };
    const char *header = pool_printf(
        &box->pool, "{'descr': '<f4', 'fortran_order': False, 'shape': (%zu, %zu)}", rows, size);
    Text file = {0};
    text_printf(&file, "\x93NUMPY\1%c%c%c%-*s\n", 0, HEADER, 0, HEADER - 1, header);
    text_write(&file, (const char *)values, rows * size * sizeof *values);
    assert_true(file_replace(path, (Bytes){file.bytes, file.length}, ATOMIC_NO_SYNC, &box->error));
    text_free(&file);
}

/* Writes spec.yaml, with data for two batches and a short one. */
static const char *write_spec(Sandbox *box, uint64_t model)
{
    MemoryPool *pool = &box->pool;
    const char *spec = spec_for(pool, model, model);
    Rig rig;
    rig_open(&rig, spec, (Setting){.shards = 1}, 2 * rows_for(model) + 2);
    Text sources[2] = {0};
    for (size_t i = 0; i < rig.network.objective.port_count; i++) {
        const Port *port = &rig.network.objective.ports[i];
        write_npy(box, port->name, rig.columns[i], rig.rows, shape_size(port->shape));
        text_printf(&sources[port->is_target], "%s: %s, ", port->name, port->name);
    }
    rig_close(&rig);
    spec = pool_printf(pool, "%sdata: {train: {x: {%s}, y: {%s}}}\nfit: {batch_size: %zu}\n", spec,
                       text_finish(&sources[0], pool), text_finish(&sources[1], pool),
                       rows_for(model));
    sandbox_write(box, "spec.yaml", spec);
    return spec;
}

typedef struct Trained {
    const char *run;
    Tensors weights;
} Trained;

/* `path` is a spec to start from, or a run to resume. */
static Trained train(Sandbox *box, const char *spec, const char *path, long epochs, long threads)
{
    Notices notices = {.quiet = true};
    Trainer trainer = {.notices = &notices};
    Network *network = &trainer.network;
    Overrides overrides = {.epochs = epochs, .seed = -1, .data_dir = "."};
    Error *error = &box->error;
    bool ready = path_is_folder(path)
                     ? trainer_reopen(&trainer, path, overrides, threads, error)
                     : spec_load(&network->pool, path, overrides, &trainer.spec, error) &&
                           trainer_prepare(&trainer, (InitialWeights){0}, threads, error);
    expect(ready && trainer_fit(&trainer, error), spec, error->message);
    Trained trained = {pool_text(&box->pool, trainer.run_writer.run.path),
                       weights_of(&box->pool, &network->model)};
    trainer_close(&trainer);
    return trained;
}

static void a_run_can_be_loaded_replayed_and_resumed(void **state)
{
    Sandbox *box = *state;
    MemoryPool *pool = &box->pool;
    for (uint64_t model = first_model; model < first_model + model_count; model++) {
        const char *spec = write_spec(box, model);
        long threads = (long)team_sizes[model % COUNT_OF(team_sizes)];
        Trained whole = train(box, spec, "spec.yaml", 2, threads);

        Network loaded = {0};
        Checkpoint last = {0};
        expect(checkpoint_open(&last, path_join(pool, whole.run, CHECKPOINT_LAST), &box->error),
               spec, box->error.message);
        expect(network_load(&loaded, &last, 1, &box->error), spec, box->error.message);
        checkpoint_close(&last);
        expect(same_bits(weights_of(pool, &loaded.model), whole.weights), spec,
               "the checkpoint holds other weights than were trained");
        network_close(&loaded);

        Trained half = train(box, spec, path_join(pool, whole.run, RUN_SPEC), 1, threads);
        expect(same_bits(train(box, spec, half.run, 2, threads % 3 + 1).weights, whole.weights),
               spec, "replayed and resumed, the run ends with other weights");
    }
}

int main(int argc, char **argv)
{
    if (argc == 3) {
        first_model = strtoull(argv[1], NULL, 10);
        model_count = strtoull(argv[2], NULL, 10);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_running_agrees_with_the_reference),
        cmocka_unit_test(only_the_shards_decide_the_bits),
        SANDBOX_TEST(a_run_can_be_loaded_replayed_and_resumed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
