#include "train/save/train_checkpoint.h"

#include "base/version.h"
#include "spec/tree_json.h"
#include "train/optimizers/optimizer.h"
#include "train/save/kept_epoch.h"

/* The weights being trained, when the checkpoint's own are the best epoch's, or averages. */
#define LIVE_SUFFIX "live"

/* Where a tensor's values are until the file has room for them. */
typedef struct TensorSource {
    const Layout *layout;
    const float *data;
} TensorSource;

typedef struct CheckpointBuilder {
    MemoryPool pool;
    Safetensors file;
    TensorSource *sources; /* one for each of the file's tensors */
    size_t source_count;
} CheckpointBuilder;

static const char *state_tensor_name(MemoryPool *pool, const Weight *weight, const char *suffix)
{
    return pool_printf(pool, CHECKPOINT_STATE_PREFIX "%s/%s", weight->name, suffix);
}

/* `data` is laid out as `weight` is. */
static void add_tensor(CheckpointBuilder *builder, const char *name, const Weight *weight,
                       const float *data)
{
    POOL_PUSH(&builder->pool, builder->file.tensors, builder->file.tensor_count,
              (NamedTensor){.name = name, .shape = weight->shape});
    POOL_PUSH(&builder->pool, builder->sources, builder->source_count,
              (TensorSource){.layout = &weight->layout, .data = data});
}

static void add_state_tensor(CheckpointBuilder *builder, const Weight *weight, const char *suffix,
                             const float *data)
{
    add_tensor(builder, state_tensor_name(&builder->pool, weight, suffix), weight, data);
}

static void add_text(CheckpointBuilder *builder, const char *key, const char *value)
{
    POOL_PUSH(&builder->pool, builder->file.metadata, builder->file.metadata_count,
              (Metadatum){.key = key, .value = pool_text(&builder->pool, value)});
}

static void add_json(CheckpointBuilder *builder, const char *key, const json_t *value)
{
    Text text = {0};
    json_write(&text, value, 0);
    add_text(builder, key, text_get(&text));
    text_free(&text);
}

/* What checkpoint_network_tree reads. */
static void add_network(CheckpointBuilder *builder, const Tree *spec)
{
    json_t *json = tree_to_json(network_spec_excerpt(&builder->pool, spec));
    add_json(builder, "network", json);
    json_decref(json);
}

static void add_state(CheckpointBuilder *builder, const Component *optimizer, const Model *model,
                      const TrainState *state, const HistoryFile *saved)
{
    for (size_t i = 0; i < model->weight_count; i++) {
        const Weight *weight = model->weights[i];
        if (state_final_values(state, weight) != weight->data)
            add_state_tensor(builder, weight, LIVE_SUFFIX, weight->data);
        for (size_t slot = 0; slot < MAX_SLOTS; slot++)
            if (weight->slots[slot])
                add_state_tensor(builder, weight, optimizer_slot_name(optimizer, slot),
                                 weight->slots[slot]);
    }
    json_t *json = state_to_json(state, saved);
    json_object_set_new(json, "restoring", json_boolean(state->snapshot));
    add_json(builder, "state", json);
    json_decref(json);
}

bool train_checkpoint_encode(SafetensorsBuffer *buffer, const Spec *spec, const Network *network,
                             const TrainState *state, const HistoryFile *saved, Error *error)
{
    const Model *model = &network->model;
    CheckpointBuilder builder = {0};
    add_text(&builder, "format_version", short_printf("%d", CHECKPOINT_FORMAT_VERSION).text);
    add_text(&builder, "generator", "cnet " CNET_VERSION);
    add_text(&builder, "spec", spec_text(&builder.pool, spec));
    add_network(&builder, spec->resolved);
    add_text(&builder, "decoding", decoding_to_text(&builder.pool, network->decoding));
    for (size_t i = 0; i < model->weight_count; i++) {
        const Weight *weight = model->weights[i];
        const float *data = state ? state_final_values(state, weight) : weight->data;
        add_tensor(&builder, weight->name, weight, data);
    }
    if (state)
        add_state(&builder, &spec->optimizer, model, state, saved);

    bool ok = safetensors_lay_out(buffer, &builder.file, error);
    for (size_t i = 0; ok && i < builder.source_count; i++)
        layout_export(builder.sources[i].layout, builder.sources[i].data,
                      builder.file.tensors[i].data);
    pool_free(&builder.pool);
    return ok;
}

static bool load_state_tensor(const Checkpoint *checkpoint, const Weight *weight,
                              const char *suffix, float *data, Error *error)
{
    MemoryPool pool = {0};
    const char *name = state_tensor_name(&pool, weight, suffix);
    const NamedTensor *tensor = checkpoint_find_tensor(checkpoint, name, weight, error);
    pool_free(&pool);
    if (!tensor) {
        error_prepend(error, "%s: cannot be resumed: ", checkpoint->path);
        return false;
    }
    return checkpoint_read_tensor(checkpoint, tensor, &weight->layout, data, error);
}

static bool load_slots(const Checkpoint *checkpoint, const Component *optimizer,
                       const Weight *weight, Error *error)
{
    for (size_t slot = 0; slot < MAX_SLOTS; slot++) {
        if (!weight->slots[slot])
            continue;
        const char *name = optimizer_slot_name(optimizer, slot);
        if (!load_state_tensor(checkpoint, weight, name, weight->slots[slot], error))
            return false;
    }
    return true;
}

bool train_checkpoint_restore(const Checkpoint *checkpoint, const Spec *spec, Network *network,
                              TrainState *state, Error *error)
{
    json_t *json = json_loads(checkpoint_metadata(checkpoint, "state"), 0, NULL);
    bool has_snapshot = json_is_true(json_object_get(json, "restoring"));
    bool ok = state_from_json(state, json, checkpoint->path, error);
    size_t kept_epoch = kept_epoch_find(spec->resolved, json, &state->history);
    json_decref(json);
    if (!ok)
        return false;

    const Model *model = &network->model;
    if (!checkpoint_load_weights(checkpoint, model, false, NULL, error))
        return false;
    if (has_snapshot && !state_take_snapshot(state, kept_epoch, network, error))
        return false;
    for (size_t i = 0; i < model->weight_count; i++) {
        const Weight *weight = model->weights[i];
        if (state_final_values(state, weight) != weight->data &&
            !load_state_tensor(checkpoint, weight, LIVE_SUFFIX, weight->data, error))
            return false;
        if (!load_slots(checkpoint, &spec->optimizer, weight, error))
            return false;
    }
    return true;
}
