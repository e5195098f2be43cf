/* A spec, or the values of --set, through to a compiled training step. */
#include "fuzz.h"
#include "report/graphs/describe.h"
#include "train/optimizers/optimizer.h"
#include "train/trainer.h"

#define SPEC_PATH "spec.yaml"

static bool read_spec(MemoryPool *pool, Bytes yaml, Overrides overrides, Spec *spec, Error *error)
{
    const Tree *tree = tree_parse(pool, yaml, SPEC_PATH, error);
    if (!tree)
        return false;
    return spec_read(pool, tree, SPEC_PATH, overrides, spec, error);
}

/* The spec that a run keeps must say the same when it is read again. */
static void expect_replay(MemoryPool *pool, const Spec *spec)
{
    const char *kept = spec_text(pool, spec);
    Spec again;
    Error error;
    fuzz_expect(read_spec(pool, (Bytes){kept, strlen(kept)}, NO_OVERRIDES, &again, &error),
                error.message);
    fuzz_expect(text_equal(kept, spec_text(pool, &again)), "a resolved spec resolves to itself");
}

static void compile(const Spec *spec, Network *network)
{
    ProgramRequest request = {.mode = MODE_TRAIN,
                              .batch_size = (size_t)spec->fit.batch_size,
                              .clipping = optimizer_clipping(&spec->optimizer)};
    const Program *program = program_compile(&network->pool, &network->model, &network->objective,
                                             &network->engine, request);
    Text dot = {0};
    model_write_dot(&network->model, spec->name, 0, &dot);
    graph_write_dot(&program->graph, spec->name, &dot);
    text_free(&dot);
}

static bool build(Bytes yaml, Overrides overrides, Error *error)
{
    enum { THREADS = 1, SHARDS = 2 };
    Trainer trainer = {0};
    bool ok = read_spec(&trainer.network.pool, yaml, overrides, &trainer.spec, error);
    if (ok)
        ok = trainer_build(&trainer, THREADS, SHARDS, error);
    if (ok) {
        compile(&trainer.spec, &trainer.network);
        expect_replay(&trainer.network.pool, &trainer.spec);
    }
    trainer_close(&trainer);
    return ok;
}

bool fuzz_spec(MemoryPool *pool, Bytes input, Error *error)
{
    (void)pool;
    return build(input, NO_OVERRIDES, error);
}

/* The input is assignments with zeros between. */
bool fuzz_set(MemoryPool *pool, Bytes input, Error *error)
{
    enum { MAX_ASSIGNMENTS = 16 };
    static const char yaml[] = "data: {train: {x: x.npy, y: {path: y.csv, columns: [a, b]}}}\n"
                               "model:\n"
                               "  input_shape: [6, 6, 1]\n"
                               "  layers:\n"
                               "    - &twice {type: Conv2D, filters: 2, kernel_size: 2}\n"
                               "    - *twice\n"
                               "    - Flatten\n"
                               "    - {type: Dense, units: 3, activation: softmax}\n"
                               "loss: sparse_categorical_crossentropy\n"
                               "optimizer: Adam\n"
                               "metrics: accuracy\n";
    const char *assignments[MAX_ASSIGNMENTS];
    Overrides overrides = {.assignments = assignments, .epochs = -1, .seed = -1};
    while (input.size && overrides.assignment_count < MAX_ASSIGNMENTS)
        assignments[overrides.assignment_count++] = fuzz_take_text(pool, &input);
    return build((Bytes){yaml, sizeof yaml - 1}, overrides, error);
}
