#include "runtime/checkpoint.h"

#include "base/version.h"
#include "train/optimizers/optimizer.h"

typedef struct Contents {
    MemoryPool pool;
    Safetensors file;
    struct Source {
        const Layout *layout;
        const float *data;
    } * sources;
    size_t source_count;
} Contents;

/* `suffix` is null for the weight itself. */
static void add_tensor(Contents *contents, const Weight *weight, const char *suffix,
                       const float *data)
{
    MemoryPool *pool = &contents->pool;
    const char *name =
        suffix ? pool_printf(pool, "state/%s/%s", weight->name, suffix) : weight->name;
    POOL_PUSH(pool, contents->file.tensors, contents->file.tensor_count,
              (NamedTensor){name, .shape = weight->shape});
    POOL_PUSH(pool, contents->sources, contents->source_count,
              (struct Source){&weight->layout, data});
}

static void add_text(Contents *contents, const char *key, const char *value)
{
    POOL_PUSH(&contents->pool, contents->file.metadata, contents->file.metadata_count,
              (Metadatum){key, pool_text(&contents->pool, value)});
}

static void add_json(Contents *contents, const char *key, const json_t *value)
{
    Text text = {0};
    json_write(&text, value, 0);
    add_text(contents, key, text_get(&text));
    text_free(&text);
}

static void add_state(Contents *contents, const Network *network, const TrainState *state)
{
    for (size_t i = 0; i < network->model.weight_count; i++) {
        const Weight *weight = network->model.weights[i];
        if (state->snapshot)
            add_tensor(contents, weight, "live", weight->data);
        for (size_t slot = 0; slot < MAX_SLOTS; slot++)
            if (weight->slots[slot])
                add_tensor(contents, weight, optimizer_slot_name(&network->spec.optimizer, slot),
                           weight->slots[slot]);
    }
    json_t *json = state_to_json(state);
    json_object_set_new(json, "restoring", json_boolean(state->snapshot));
    add_json(contents, "state", json);
    json_decref(json);
}

bool checkpoint_encode(SafetensorsBuffer *buffer, const Network *network, const TrainState *state,
                       Error *error)
{
    Contents contents = {0};
    add_text(&contents, "format_version", short_printf("%d", CHECKPOINT_FORMAT_VERSION).text);
    add_text(&contents, "generator", "cnet " CNET_VERSION);
    add_text(&contents, "spec", spec_text(&contents.pool, &network->spec));
    add_json(&contents, "decoding", network->decoding);
    for (size_t i = 0; i < network->model.weight_count; i++) {
        const Weight *weight = network->model.weights[i];
        add_tensor(&contents, weight, NULL,
                   state && state->snapshot ? state->snapshot[i] : weight->data);
    }
    if (state)
        add_state(&contents, network, state);
    bool ok = safetensors_lay_out(buffer, &contents.file, error);
    for (size_t i = 0; ok && i < contents.source_count; i++)
        layout_export(contents.sources[i].layout, contents.sources[i].data,
                      contents.file.tensors[i].data);
    pool_free(&contents.pool);
    return ok;
}
