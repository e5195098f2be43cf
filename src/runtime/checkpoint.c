#include "runtime/checkpoint.h"

#include <stdio.h>
#include <stdlib.h>

#include "train/optimizers/optimizer.h"

/* "" if the file has no such metadata. */
static const char *checkpoint_text(const Checkpoint *checkpoint, const char *key)
{
    const char *text = safetensors_metadatum(&checkpoint->content, key);
    return text ? text : "";
}

bool checkpoint_open(Checkpoint *checkpoint, const char *path, Error *error)
{
    checkpoint->path = pool_text(&checkpoint->pool, path);
    if (!safetensors_read(&checkpoint->pool, path, &checkpoint->content, error))
        return false;
    const char *version = safetensors_metadatum(&checkpoint->content, "format_version");
    bool ours = text_starts_with(checkpoint_text(checkpoint, "generator"), "cnet ");
    if (ours && version && strtol(version, NULL, 10) > CHECKPOINT_FORMAT_VERSION)
        return fail(
            error, STATUS_DATA,
            "%s: has checkpoint format version %s, and this cnet reads up to %d; upgrade cnet",
            path, version, CHECKPOINT_FORMAT_VERSION);
    return !ours || (version && checkpoint->content.verified) ||
           fail(error, STATUS_DATA, "%s: is damaged: it has lost its checksum or its version",
                path);
}

void checkpoint_close(Checkpoint *checkpoint)
{
    pool_free(&checkpoint->pool);
}

bool checkpoint_recognize(const char *path)
{
    char start[9] = "";
    FILE *file =
        path_is_regular(path) ? fopen(path, "rbe") : NULL; /* a pipe can be read only once */
    if (file) {
        if (fread(start, 1, sizeof start, file) != sizeof start)
            start[8] = '\0';
        fclose(file);
    }
    return text_ends_with(path, ".safetensors") || memcmp(start + 4, "\0\0\0\0{", 5) == 0;
}

bool checkpoint_read_spec(const Checkpoint *checkpoint, MemoryPool *pool, Overrides overrides,
                          Spec *spec, Error *error)
{
    const char *text = checkpoint_text(checkpoint, "spec");
    if (!*text)
        return fail(error, STATUS_DATA,
                    "%s: holds weights but no spec; give it to cnet train --init-weights",
                    checkpoint->path);
    const char *source = pool_printf(pool, "%s (its spec)", checkpoint->path);
    const Tree *tree = tree_parse(pool, (Bytes){text, strlen(text)}, source, error);
    if (tree && spec_read(pool, tree, checkpoint->path, overrides, spec, error))
        return true;
    error->status = STATUS_DATA;
    return false;
}

static bool is_finite(const NamedTensor *tensor)
{
    bool finite = true;
    for (size_t i = 0, size = shape_size(tensor->shape); i < size; i++)
        finite &= isfinite(tensor->data[i]) != 0;
    return finite;
}

/* The tensor `name`, if it can stand for `weight`. */
static const NamedTensor *find_tensor(const Checkpoint *checkpoint, const char *name,
                                      const Weight *weight, Error *error)
{
    const NamedTensor *tensor = safetensors_tensor(&checkpoint->content, name);
    if (!tensor)
        error_set(error, STATUS_DATA, "layer '%s' needs %s, which the file lacks",
                  weight->layer->name, name);
    else if (!shape_equal(tensor->shape, weight->shape))
        error_set(error, STATUS_DATA, "layer '%s' needs %s of shape %s, but the file's is %s",
                  weight->layer->name, name, format_shape(weight->shape).text,
                  format_shape(tensor->shape).text);
    else if (tensor->unusable)
        error_set(error, STATUS_DATA, "%s %s", name, tensor->unusable);
    else if (name == weight->name && !is_finite(tensor))
        error_set(error, STATUS_DATA, "%s holds NaN or infinity", name);
    else
        return tensor;
    return NULL;
}

/* All of a layer's weights, or none. */
static bool load_layer(const Checkpoint *checkpoint, const Layer *layer, Error *error)
{
    for (size_t i = 0; i < layer->weight_count; i++)
        if (!find_tensor(checkpoint, layer->weights[i]->name, layer->weights[i], error))
            return false;
    for (size_t i = 0; i < layer->weight_count; i++) {
        const Weight *weight = layer->weights[i];
        layout_import(&weight->layout, weight->data,
                      safetensors_tensor(&checkpoint->content, weight->name)->data);
    }
    return true;
}

/* Lists the file's weights that the model has no place for. */
static const char *leftovers(const Checkpoint *checkpoint, const Model *model, MemoryPool *pool)
{
    Text names = {0};
    for (size_t t = 0; t < checkpoint->content.tensor_count; t++) {
        const char *name = checkpoint->content.tensors[t].name;
        bool placed = text_starts_with(name, "state/");
        for (size_t i = 0; !placed && i < model->weight_count; i++)
            placed = text_equal(model->weights[i]->name, name);
        if (!placed)
            text_printf(&names, "%s%s", names.length ? ", " : "", name);
    }
    return text_finish(&names, pool);
}

bool checkpoint_load_weights(const Checkpoint *checkpoint, const Network *network,
                             bool only_matching, Notices *notices, Error *error)
{
    const Model *model = &network->model;
    size_t loaded = 0;
    for (size_t i = 0; i < model->layer_count; i++) {
        const Layer *layer = model->layers[i];
        if (load_layer(checkpoint, layer, error)) {
            loaded += layer->weight_count;
        } else if (only_matching || !layer->used) {
            notice_note(notices, "%s: not loaded: %s", checkpoint->path, error->message);
        } else {
            error_prepend(error, "%s: ", checkpoint->path);
            return false;
        }
    }
    if (!loaded && only_matching)
        return fail(error, STATUS_DATA, "%s: matches no layer of the model by name and shape",
                    checkpoint->path);
    MemoryPool pool = {0};
    const char *unused = leftovers(checkpoint, model, &pool);
    if (*unused)
        (only_matching ? notice_note : notice_warn)(notices, "%s: the model has no place for %s",
                                                    checkpoint->path, unused);
    pool_free(&pool);
    return true;
}

bool checkpoint_load_decoding(const Checkpoint *checkpoint, Network *network, Error *error)
{
    const char *text = checkpoint_text(checkpoint, "decoding");
    json_t *decoding = json_loads(*text ? text : "{}", 0, NULL);
    bool ok = json_object_update(network->decoding, decoding) == 0;
    json_decref(decoding);
    return ok || fail(error, STATUS_DATA, "%s: its 'decoding' is damaged", checkpoint->path);
}

static bool load_extra(const Checkpoint *checkpoint, const Weight *weight, const char *suffix,
                       float *data, Error *error)
{
    MemoryPool pool = {0};
    const char *name = pool_printf(&pool, "state/%s/%s", weight->name, suffix);
    const NamedTensor *tensor = find_tensor(checkpoint, name, weight, error);
    if (tensor)
        layout_import(&weight->layout, data, tensor->data);
    else
        error_prepend(error, "%s: cannot be resumed: ", checkpoint->path);
    pool_free(&pool);
    return tensor;
}

bool checkpoint_load_state(const Checkpoint *checkpoint, Network *network, TrainState *state,
                           Error *error)
{
    json_t *json = json_loads(checkpoint_text(checkpoint, "state"), 0, NULL);
    bool restoring = json_is_true(json_object_get(json, "restoring"));
    bool ok = state_from_json(state, json, checkpoint->path, error) &&
              checkpoint_load_weights(checkpoint, network, false, NULL, error) &&
              (!restoring || state_take_snapshot(state, network, error));
    json_decref(json);
    for (size_t i = 0; ok && i < network->model.weight_count; i++) {
        const Weight *weight = network->model.weights[i];
        ok = !restoring || load_extra(checkpoint, weight, "live", weight->data, error);
        for (size_t slot = 0; ok && slot < MAX_SLOTS; slot++)
            ok = !weight->slots[slot] ||
                 load_extra(checkpoint, weight, optimizer_slot_name(&network->spec.optimizer, slot),
                            weight->slots[slot], error);
    }
    return ok;
}

bool checkpoint_load_network(const char *path, Overrides overrides, long threads, Network *network,
                             Error *error)
{
    Checkpoint checkpoint = {0};
    bool ok = checkpoint_open(&checkpoint, path, error) &&
              checkpoint_read_spec(&checkpoint, &network->pool, overrides, &network->spec, error) &&
              network_build(network, threads, 0, error) &&
              model_allocate(&network->pool, &network->model, 0, error) &&
              checkpoint_load_weights(&checkpoint, network, false, NULL, error) &&
              checkpoint_load_decoding(&checkpoint, network, error);
    checkpoint_close(&checkpoint);
    return ok;
}
