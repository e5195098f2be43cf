/* Getting a Trainer ready, and taking it apart. The loop is in fit.c. */
#include "train/trainer.h"

#include "base/hash.h"
#include "base/machine.h"
#include "base/version.h"
#include "train/advice/advice.h"
#include "train/optimizers/optimizer.h"
#include "train/ranks.h"
#include "train/setup/adapt.h"

static bool build(Trainer *trainer, long threads, size_t shards, Error *error)
{
    Network *network = &trainer->network;
    if (!network_build(network, threads, shards, error))
        return false;
    if (!data_has(&network->spec.data, SPLIT_TRAIN))
        return fail_at(error, tree_place(network->spec.written, "data"),
                       "there is nothing to train on; add data: {train: {x: FILE, y: FILE}}");
    trainer->callbacks = callbacks_in_effect(network);
    state_start(&trainer->state, network, trainer->callbacks.count);
    return model_allocate(&network->pool, &network->model,
                          optimizer_slots(&network->spec.optimizer), error);
}

static bool start_weights(Trainer *trainer, InitialWeights initial, Error *error)
{
    const Network *network = &trainer->network;
    model_initialize(&network->model, (uint64_t)network->spec.seed);
    if (!initial.path)
        return true;
    if (path_is_folder(initial.path))
        return fail(error, STATUS_DATA,
                    "%s: is not a run; --init-weights takes a checkpoint, or one of the runs that "
                    "cnet runs lists",
                    initial.path);
    Checkpoint checkpoint = {0};
    bool opened = checkpoint_open(&checkpoint, initial.path, error);
    bool ok = opened && checkpoint_load_weights(&checkpoint, network, initial.only_matching,
                                                trainer->notices, error);
    if (opened && !ok && !initial.only_matching)
        error_append(error, "; --skip-mismatch loads only the layers that match");
    checkpoint_close(&checkpoint);
    return ok;
}

static json_t *data_hashes(const Trainer *trainer)
{
    json_t *hashes = json_pack("{ss}", "train", hash_digits(dataset_hash(trainer->train)).text);
    if (trainer->validation)
        json_object_set_new(hashes, "validation",
                            json_string(hash_digits(dataset_hash(trainer->validation)).text));
    return hashes;
}

/* A run that began without its trunk's outputs in memory goes on so, and rounds as it did. */
static bool choose_frozen_cache(Trainer *trainer, Error *error)
{
    const json_t *before = json_object_get(trainer->run_writer.run.record, "trunk");
    bool ok = (before && !json_array_size(before)) ||
              frozen_cache_prepare(&trainer->frozen, &trainer->network, trainer->train,
                                   trainer->validation, trainer->notices, error);
    json_object_set_new(trainer->record, "trunk", frozen_cache_to_json(&trainer->frozen));
    return ok;
}

static bool open_data_and_compile(Trainer *trainer, Error *error)
{
    Network *network = &trainer->network;
    const Engine *engine = &network->engine;
    DataRequest data = network_data_request(network, true, trainer->notices);
    if (!data_open_training(&network->spec.data, &data, &trainer->train, &trainer->validation,
                            error) ||
        !model_adapt(&network->model, engine, trainer->train, error))
        return false;
    spec_record_choice(&network->pool, &network->spec, "data.pipeline.stream",
                       dataset_stats(trainer->train).streams ? "true" : "false");
    trainer->record = json_pack(
        "{ss so ss sb sI sI sI so}", "version", CNET_VERSION, "cpu",
        json_text(machine_cpu_name().text), "kernels", engine->kernels->name, "fuse", engine->fuse,
        "threads", (json_int_t)engine->threads, "shards", (json_int_t)engine->shards, "ranks",
        (json_int_t)engine->cluster.size, "data", data_hashes(trainer));
    size_t batch = size_min((size_t)network->spec.fit.batch_size, dataset_count(trainer->train));
    trainer->request = (ProgramRequest){MODE_TRAIN, network_share(network, batch),
                                        .clipping = optimizer_clipping(&network->spec.optimizer)};
    if (!choose_frozen_cache(trainer, error))
        return false;
    ProgramRequest request = trainer->request;
    request.fed = trainer->frozen.fed;
    trainer->program = network_program(network, request, error);
    return trainer->program && (trainer->observer = observer_new(trainer, error)) &&
           (!trainer->validation ||
            frozen_cache_prepare_evaluation(&trainer->frozen, &trainer->evaluation, network,
                                            trainer->validation, error));
}

static void warn_of_few_steps(const Trainer *trainer)
{
    const Network *network = &trainer->network;
    size_t steps =
        size_mul(divide_up(dataset_count(trainer->train), (size_t)network->spec.fit.batch_size),
                 (size_t)network->spec.fit.epochs);
    for (size_t i = 0; i < network->model.layer_count; i++) {
        const Layer *layer = network->model.layers[i];
        double left = pow(layer->state_momentum, (double)steps);
        if (layer->trainable && layer->used && left > 0.5) {
            notice_warn(
                trainer->notices,
                "after only %zu step%s with momentum %g, the moving statistics of '%s' will "
                "still be mostly (%.0f%%) their initial values, and evaluation will "
                "suffer; train for longer or lower the momentum",
                steps, steps == 1 ? "" : "s", layer->state_momentum, layer->name, 100 * left);
            return;
        }
    }
}

bool trainer_prepare(Trainer *trainer, InitialWeights initial, long threads, Error *error)
{
    if (!build(trainer, threads, 0, error) || !start_weights(trainer, initial, error) ||
        !open_data_and_compile(trainer, error))
        return false;
    if (initial.path) {
        json_object_set_new(trainer->record, "init_weights",
                            json_text(path_absolute(&trainer->network.pool, initial.path)));
        json_object_set_new(trainer->record, "skip_mismatch", json_boolean(initial.only_matching));
    }
    advice_give(&trainer->network, trainer->train, trainer->notices);
    warn_of_few_steps(trainer);
    return true;
}

/* The spec as text, less what a resume may change. */
static const char *fixed_part(MemoryPool *pool, Spec spec)
{
    spec_record_choice(pool, &spec, "fit.epochs", "");
    spec_record_choice(pool, &spec, "data.dir", "");
    return spec_text(pool, &spec);
}

static bool same_spec(const Checkpoint *checkpoint, const Spec *spec, const char *path,
                      Error *error)
{
    MemoryPool pool = {0};
    Network trained = {0};
    bool ok = checkpoint_read_spec(checkpoint, &pool, NO_OVERRIDES, &trained.spec, error);
    if (ok && !text_equal(fixed_part(&pool, trained.spec), fixed_part(&pool, *spec)))
        ok = fail(error, STATUS_DATA,
                  "%s: is not the spec that %s was trained with; undo the change, or start a new "
                  "run from this one with --init-weights",
                  path, checkpoint->path);
    pool_free(&pool);
    return ok;
}

/* A run that was killed in its first epoch has no checkpoint, and starts again. */
static bool restore(Trainer *trainer, const char *spec_path, Error *error)
{
    Network *network = &trainer->network;
    const Run *run = &trainer->run_writer.run;
    const char *path = path_join(&network->pool, run->path, CHECKPOINT_LAST);
    if (!path_exists(path) && !json_integer_value(json_object_get(run->record, "epochs"))) {
        InitialWeights initial = {json_text_at(run->record, "init_weights", NULL),
                                  json_is_true(json_object_get(run->record, "skip_mismatch"))};
        return start_weights(trainer, initial, error);
    }
    Checkpoint checkpoint = {0};
    bool ok = checkpoint_open(&checkpoint, path, error) &&
              same_spec(&checkpoint, &network->spec, spec_path, error) &&
              checkpoint_load_decoding(&checkpoint, network, error) &&
              checkpoint_load_state(&checkpoint, network, &trainer->state, error);
    checkpoint_close(&checkpoint);
    return ok;
}

static bool same_conditions(const Trainer *trainer, Error *error)
{
    const Run *run = &trainer->run_writer.run;
    const json_t *before = json_object_get(run->record, "data");
    if (before && !json_equal(before, json_object_get(trainer->record, "data")))
        return fail(error, STATUS_DATA,
                    "%s: the data in %s has changed since this run began; point --data-dir at the "
                    "original, or start a new run from this one with --init-weights",
                    run->path, trainer->network.spec.data.dir);
    static const char *const settings[] = {"version", "kernels", "fuse", "trunk", "ranks"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        before = json_object_get(run->record, settings[i]);
        if (before && !json_equal(before, json_object_get(trainer->record, settings[i])))
            notice_note(trainer->notices,
                        "'%s' is not what run.json says this run began with, so it will round "
                        "differently from an unbroken run",
                        settings[i]);
    }
    return true;
}

bool trainer_reopen(Trainer *trainer, const char *path, Overrides overrides, long threads,
                    Error *error)
{
    Network *network = &trainer->network;
    Run *run = &trainer->run_writer.run;
    if (!(ranks_lead(trainer) ? run_reopen : run_read)(&network->pool, path, run, error))
        return false;
    const char *spec_path = path_join(&network->pool, run->path, RUN_SPEC);
    if (!path_exists(spec_path))
        return fail(error, STATUS_DATA, "%s: ended before it had written its spec; train it afresh",
                    run->path);
    json_int_t shards = json_integer_value(json_object_get(run->record, "shards"));
    if (shards < 0 || shards > ENGINE_MAX_SHARDS)
        return fail(error, STATUS_DATA, "%s/" RUN_RECORD ": 'shards' is out of range", run->path);
    if (!spec_load(&network->pool, spec_path, overrides, &network->spec, error) ||
        !build(trainer, threads, (size_t)shards, error) || !restore(trainer, spec_path, error))
        return false;
    size_t begun = trainer->state.epoch + (trainer->state.position > 0);
    if ((size_t)network->spec.fit.epochs < begun)
        return fail(error, STATUS_USAGE,
                    "%s: is already at epoch %zu; --epochs is the total, so give at least that",
                    run->path, begun);
    return !trainer_has_work(trainer) ||
           (open_data_and_compile(trainer, error) && same_conditions(trainer, error));
}

bool trainer_has_work(const Trainer *trainer)
{
    bool paused = trainer->pause_after && trainer->state.epoch >= trainer->pause_after;
    return !trainer->state.stopped && !paused &&
           trainer->state.epoch < (size_t)trainer->network.spec.fit.epochs;
}

void trainer_close(Trainer *trainer)
{
    run_writer_close(&trainer->run_writer);
    dataset_close(trainer->validation);
    dataset_close(trainer->train);
    state_free(&trainer->state);
    json_decref(trainer->record);
    network_close(&trainer->network);
}
