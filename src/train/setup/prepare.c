/* Getting a Trainer ready for a new run. */
#include "train/setup/prepare.h"

#include "base/hash.h"
#include "base/os/machine.h"
#include "base/version.h"
#include "train/advice/advice.h"
#include "train/callbacks/callback_list.h"
#include "train/optimizers/optimizer.h"
#include "train/setup/adapt.h"
#include "train/setup/class_weights.h"
#include "train/setup/estimate.h"
#include "train/setup/infer_shapes.h"
#include "train/setup/initial_weights.h"
#include "train/setup/shards.h"
#include "train/setup/standardize.h"

bool trainer_build(Trainer *trainer, long threads, size_t shards, Error *error)
{
    Network *network = &trainer->network;
    Spec *spec = &trainer->spec;
    if (!infer_input_shapes(&network->pool, spec, error))
        return false;
    if (!network_build(network, spec_network(spec), threads, shards, error))
        return false;
    if (!class_weights_check(spec->fit.class_weight, network, error))
        return false;
    if (!callbacks_check(spec, &network->objective, error))
        return false;
    if (!spec_settle_log_dir(&network->pool, spec, error))
        return false;
    trainer->callbacks = callbacks_in_effect(&network->pool, spec);
    return collections_build(&trainer->collections, spec, network, error);
}

bool prepare_model(Trainer *trainer, long threads, size_t shards, Error *error)
{
    Network *network = &trainer->network;
    const Spec *spec = &trainer->spec;
    if (!trainer_build(trainer, threads, shards, error))
        return false;
    if (!data_has(&spec->data, SPLIT_TRAIN))
        return fail_at(error, tree_place(spec->written, "data"),
                       "there is nothing to train on; add data: {train: {x: FILE, y: FILE}}");
    if (!shards && !shards_fit_step(trainer, error))
        return false;
    if (!estimate_model(trainer, error))
        return false;
    state_start(&trainer->state, network, &spec->optimizer, trainer->callbacks.count,
                trainer->collections.count);
    return model_allocate(&network->pool, &network->model, optimizer_slots(&spec->optimizer),
                          error);
}

bool prepare_weights(Trainer *trainer, InitialWeights initial, Error *error)
{
    const Model *model = &trainer->network.model;
    model_initialize(model, (uint64_t)trainer->spec.seed);
    return !initial.path || initial_weights_load(trainer, initial, error);
}

static bool open_data(Trainer *trainer, Error *error)
{
    Network *network = &trainer->network;
    Spec *spec = &trainer->spec;
    DataRequest request = spec_data_request(spec, network, true, trainer->notices);
    request.dataset_cache = trainer->dataset_cache;
    request.reads_as_version_1 = trainer->reads_as_version_1;
    if (!trainer->reads_as_version_1)
        request.initial_decoding = trainer->initial_decoding;
    request.forecast = (MemoryForecast){.bytes = estimate_still_to_come, .context = trainer};
    if (!data_open_training(&spec->data, &request, &trainer->train, &trainer->validation, error))
        return false;
    initial_weights_compare(trainer);
    if (!standardize_targets(trainer, error))
        return false;
    if (!class_weights_apply(spec->fit.class_weight, network, trainer->train, error))
        return false;
    if (!adapt_model(&network->model, &network->engine, trainer->train, error))
        return false;
    DataStats stats = dataset_stats(trainer->train);
    spec_record_choice(&network->pool, spec, "data.pipeline.stream",
                       stats.streams ? "true" : "false");
    if (stats.shuffle_buffer)
        spec_record_count(&network->pool, spec, "data.pipeline.shuffle_buffer",
                          stats.shuffle_buffer);
    return true;
}

static json_t *data_hash_to_json(Dataset *data)
{
    return json_string(hash_digits(dataset_hash(data)).text);
}

/* What the results depend on besides the spec, for run.json. */
static json_t *conditions_to_json(const Trainer *trainer)
{
    const Engine *engine = &trainer->network.engine;
    json_t *data = json_object();
    json_object_set_new(data, "train", data_hash_to_json(trainer->train));
    if (trainer->validation)
        json_object_set_new(data, "validation", data_hash_to_json(trainer->validation));

    json_t *record = json_object();
    json_object_set_new(record, "version", json_string(CNET_VERSION));
    json_object_set_new(record, "cpu", json_text(machine_cpu_name().text));
    json_object_set_new(record, "kernels", json_string(engine->kernels->name));
    json_object_set_new(record, "fuse", json_boolean(engine->fuse));
    json_object_set_new(record, "threads", json_integer((json_int_t)engine->threads));
    json_object_set_new(record, "shards", json_integer((json_int_t)engine->shards));
    json_object_set_new(record, "ranks", json_integer((json_int_t)engine->cluster.size));
    json_object_set_new(record, "data", data);
    if (!trainer->reads_as_version_1)
        json_object_set_new(record, "reading_version", json_integer(DATA_READING_VERSION));
    return record;
}

/* A run that began without a frozen trunk goes on without one, so that it rounds as it did. */
static bool choose_trunk(Trainer *trainer, Error *error)
{
    const json_t *before = json_object_get(trainer->run_writer.run.record, "trunk");
    bool began_without = before && json_array_size(before) == 0;
    bool ok = true;
    if (!began_without)
        ok = frozen_cache_cut(&trainer->frozen, &trainer->network, trainer->train,
                              trainer->validation, error);
    json_object_set_new(trainer->record, "trunk", frozen_cache_to_json(&trainer->frozen));
    return ok;
}

static bool compile_programs(Trainer *trainer, Error *error)
{
    Network *network = &trainer->network;
    trainer->request = trainer_request(trainer, trainer_batch_size(trainer));
    ProgramRequest request = trainer->request;
    request.fed = trainer->frozen.fed;
    trainer->program = network_program(network, request, error);
    if (!trainer->program)
        return false;
    trainer->observer = observer_new(trainer, error);
    if (!trainer->observer)
        return false;
    if (!trainer->validation)
        return true;
    return frozen_cache_prepare_evaluation(&trainer->frozen, &trainer->evaluation, network,
                                           trainer->validation, error);
}

bool prepare_data_and_programs(Trainer *trainer, Error *error)
{
    if (!open_data(trainer, error))
        return false;
    trainer->record = conditions_to_json(trainer);
    if (!choose_trunk(trainer, error))
        return false;
    if (!compile_programs(trainer, error))
        return false;
    if (!estimate_passes(trainer, error))
        return false;
    size_t readings = dataset_stats(trainer->train).readings;
    if (readings > 1)
        notice_note(trainer->notices,
                    "the shuffle buffer does not fit in memory, so each epoch reads the data %zu "
                    "times; a smaller data.pipeline.shuffle_buffer is faster, but mixes less",
                    readings);
    return frozen_cache_allocate(&trainer->frozen, &trainer->network, trainer->notices, error);
}

static void give_advice(const Trainer *trainer)
{
    Advice own = {.notices = trainer->notices};
    Advice *advice = trainer->advice ? trainer->advice : &own;
    advice_give(advice, &trainer->spec, &trainer->network, trainer->train, trainer->validation);
    advice_free(&own);
}

bool trainer_prepare(Trainer *trainer, InitialWeights initial, long threads, Error *error)
{
    initial = initial_weights_choose(trainer, initial);
    if (!prepare_model(trainer, threads, 0, error))
        return false;
    if (!spec_check_storable(&trainer->spec, error))
        return false;
    if (!prepare_weights(trainer, initial, error))
        return false;
    if (!prepare_data_and_programs(trainer, error))
        return false;
    if (initial.path) {
        const char *path = path_absolute(&trainer->network.pool, initial.path);
        json_object_set_new(trainer->record, "init_weights", json_text(path));
        json_object_set_new(trainer->record, "skip_mismatch", json_boolean(initial.only_matching));
    }
    give_advice(trainer);
    return true;
}
