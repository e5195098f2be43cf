#include "runtime/checkpoint.h"

#include <stdio.h>
#include <stdlib.h>

const char *checkpoint_metadata(const Checkpoint *checkpoint, const char *key)
{
    const char *text = safetensors_metadatum(&checkpoint->content, key);
    return text ? text : "";
}

bool checkpoint_open(Checkpoint *checkpoint, const char *path, Error *error)
{
    checkpoint->path = pool_text(&checkpoint->pool, path);
    if (!safetensors_read(&checkpoint->pool, path, &checkpoint->content, error))
        return false;
    if (!text_starts_with(checkpoint_metadata(checkpoint, "generator"), "cnet "))
        return true;
    const char *version = safetensors_metadatum(&checkpoint->content, "format_version");
    if (version && strtol(version, NULL, 10) > CHECKPOINT_FORMAT_VERSION)
        return fail(
            error, STATUS_DATA,
            "%s: has checkpoint format version %s, and this cnet reads up to %d; upgrade cnet",
            path, version, CHECKPOINT_FORMAT_VERSION);
    if (!version || !checkpoint->content.verified)
        return fail(error, STATUS_DATA, "%s: is damaged: it has lost its checksum or its version",
                    path);
    return true;
}

void checkpoint_close(Checkpoint *checkpoint)
{
    pool_free(&checkpoint->pool);
}

/* A safetensors file begins with the length of its header, in 64 bits of which the upper half is
 * zero, and then the header's opening brace. */
static bool begins_as_safetensors(const char *path)
{
    if (!path_is_regular(path)) /* a pipe can be read only once */
        return false;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    char start[sizeof(uint64_t) + 1];
    bool whole = fread(start, 1, sizeof start, file) == sizeof start;
    fclose(file);
    const size_t half = sizeof(uint32_t);
    return whole && memcmp(start + half, "\0\0\0\0{", half + 1) == 0;
}

bool checkpoint_recognize(const char *path)
{
    return text_ends_with(path, ".safetensors") || begins_as_safetensors(path);
}

const Tree *checkpoint_spec_tree(const Checkpoint *checkpoint, MemoryPool *pool, Error *error)
{
    const char *text = checkpoint_metadata(checkpoint, "spec");
    if (!*text) {
        error_set(error, STATUS_DATA,
                  "%s: holds weights but no spec; give it to cnet train --init-weights",
                  checkpoint->path);
        return NULL;
    }
    const char *source = pool_printf(pool, "%s (its spec)", checkpoint->path);
    const Tree *tree = tree_parse(pool, (Bytes){text, strlen(text)}, source, error);
    if (!tree)
        error->status = STATUS_DATA;
    return tree;
}

static bool is_finite(const NamedTensor *tensor)
{
    bool finite = true;
    for (size_t i = 0, size = shape_size(tensor->shape); i < size; i++)
        finite &= isfinite(tensor->data[i]) != 0;
    return finite;
}

const NamedTensor *checkpoint_find_tensor(const Checkpoint *checkpoint, const char *name,
                                          const Weight *weight, Error *error)
{
    const NamedTensor *tensor = safetensors_tensor(&checkpoint->content, name);
    if (!tensor)
        error_set(error, STATUS_DATA, "layer '%s' needs %s, which the file lacks",
                  weight->layer->name, name);
    else if (!weight_has_shape(weight, tensor->shape))
        error_set(error, STATUS_DATA, "layer '%s' needs %s of shape %s, but the file's is %s",
                  weight->layer->name, name, format_shape(weight->shape).text,
                  format_shape(tensor->shape).text);
    else if (tensor->unusable)
        error_set(error, STATUS_DATA, "%s %s", name, tensor->unusable);
    else
        return tensor;
    return NULL;
}

/* All of a layer's weights, or none. */
static bool load_layer(const Checkpoint *checkpoint, const Layer *layer, Error *error)
{
    for (size_t i = 0; i < layer->weight_count; i++) {
        const Weight *weight = layer->weights[i];
        const NamedTensor *tensor = checkpoint_find_tensor(checkpoint, weight->name, weight, error);
        if (!tensor)
            return false;
        if (!is_finite(tensor))
            return fail(error, STATUS_DATA, "%s holds NaN or infinity", weight->name);
    }
    for (size_t i = 0; i < layer->weight_count; i++) {
        const Weight *weight = layer->weights[i];
        layout_import(&weight->layout, weight->data,
                      safetensors_tensor(&checkpoint->content, weight->name)->data);
    }
    return true;
}

/* Lists the file's weights that the model has no place for. */
static const char *unused_tensors(const Checkpoint *checkpoint, const Model *model,
                                  MemoryPool *pool)
{
    Text names = {0};
    for (size_t t = 0; t < checkpoint->content.tensor_count; t++) {
        const char *name = checkpoint->content.tensors[t].name;
        bool placed = text_starts_with(name, CHECKPOINT_STATE_PREFIX);
        for (size_t i = 0; !placed && i < model->weight_count; i++)
            placed = text_equal(model->weights[i]->name, name);
        if (!placed)
            text_printf(&names, "%s%s", names.length ? ", " : "", name);
    }
    return text_finish(&names, pool);
}

bool checkpoint_load_weights(const Checkpoint *checkpoint, const Model *model, bool only_matching,
                             Notices *notices, Error *error)
{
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
    const char *unused = unused_tensors(checkpoint, model, &pool);
    if (*unused && only_matching)
        notice_note(notices, "%s: the model has no place for %s", checkpoint->path, unused);
    else if (*unused)
        notice_warn(notices, "%s: the model has no place for %s", checkpoint->path, unused);
    pool_free(&pool);
    return true;
}

bool checkpoint_load_decoding(const Checkpoint *checkpoint, Decoding *decoding, Error *error)
{
    const char *text = checkpoint_metadata(checkpoint, "decoding");
    const char *origin =
        pool_printf(decoding->pool, "%s: its 'decoding' is damaged", checkpoint->path);
    return !*text || decoding_parse(decoding, text, origin, error);
}
