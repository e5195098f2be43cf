#include "runtime/checkpoint.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/os/inputs.h"
#include "runtime/pytorch.h"
#include "spec/json_parse.h"

enum { PIECE_FLOATS = 1 << 16 }; /* of a tensor, read at a time */

const char *checkpoint_metadata(const Checkpoint *checkpoint, const char *key)
{
    const char *text = safetensors_metadatum(&checkpoint->file.content, key);
    return text ? text : "";
}

static bool check_version(const Checkpoint *checkpoint, Error *error)
{
    const char *path = checkpoint->path;
    if (!text_starts_with(checkpoint_metadata(checkpoint, "generator"), "cnet "))
        return true;
    const char *version = safetensors_metadatum(&checkpoint->file.content, "format_version");
    if (version && strtol(version, NULL, 10) > CHECKPOINT_FORMAT_VERSION)
        return fail(
            error, STATUS_DATA,
            "%s: has checkpoint format version %s, and this cnet reads up to %d; upgrade cnet",
            path, version, CHECKPOINT_FORMAT_VERSION);
    if (!version || !checkpoint->file.content.verified)
        return fail(error, STATUS_DATA, "%s: is damaged: it has lost its checksum or its version",
                    path);
    return true;
}

bool checkpoint_open(Checkpoint *checkpoint, const char *path, Error *error)
{
    checkpoint->path = pool_text(&checkpoint->pool, path);
    inputs_add(path);
    if (!safetensors_open(&checkpoint->pool, path, &checkpoint->file, error))
        return false;
    return check_version(checkpoint, error);
}

bool checkpoint_open_bytes(Checkpoint *checkpoint, const char *name, Bytes bytes, Error *error)
{
    checkpoint->path = pool_text(&checkpoint->pool, name);
    if (!safetensors_open_bytes(&checkpoint->pool, name, bytes, &checkpoint->file, error))
        return false;
    return check_version(checkpoint, error);
}

void checkpoint_close(Checkpoint *checkpoint)
{
    safetensors_close(&checkpoint->file);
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

const Tree *checkpoint_network_tree(const Checkpoint *checkpoint, MemoryPool *pool, Error *error)
{
    const char *text = checkpoint_metadata(checkpoint, "network");
    if (!*text || !checkpoint->file.content.verified)
        return checkpoint_spec_tree(checkpoint, pool, error);
    /* With no line, it would be read by the looser rules of --set. */
    Place place = {
        .file = pool_printf(pool, "%s (its network)", checkpoint->path), .line = 1, .column = 1};
    const Tree *tree = tree_parse_json(pool, (Bytes){text, strlen(text)}, place, error);
    if (!tree)
        error_prepend(error, "%s: ", place.file);
    return tree;
}

static const NamedTensor *find_tensor(const Checkpoint *checkpoint, const char *name,
                                      const Weight *weight, bool is_pytorch, Error *error)
{
    const NamedTensor *tensor = safetensors_tensor(&checkpoint->file.content, name);
    Shape shape = is_pytorch ? pytorch_shape(weight) : weight->shape;
    if (!tensor)
        error_set(error, STATUS_DATA, "layer '%s' needs %s, which the file lacks",
                  weight->layer->name, name);
    else if (is_pytorch ? !shape_equal(shape, tensor->shape)
                        : !weight_has_shape(weight, tensor->shape))
        error_set(error, STATUS_DATA, "layer '%s' needs %s of shape %s, but the file's is %s",
                  weight->layer->name, name, format_shape(shape).text,
                  format_shape(tensor->shape).text);
    else if (tensor->unusable)
        error_set(error, STATUS_DATA, "%s %s", name, tensor->unusable);
    else
        return tensor;
    return NULL;
}

const NamedTensor *checkpoint_find_tensor(const Checkpoint *checkpoint, const char *name,
                                          const Weight *weight, Error *error)
{
    return find_tensor(checkpoint, name, weight, false, error);
}

static bool are_finite(const float *floats, size_t count)
{
    bool finite = true;
    for (size_t i = 0; i < count; i++)
        finite &= isfinite(floats[i]) != 0;
    return finite;
}

/* Goes through a tensor a few rows at a time. Each of `data` and `finite` may be null. */
static bool read_rows(const Checkpoint *checkpoint, const NamedTensor *tensor, const Layout *layout,
                      float *data, bool *finite, Error *error)
{
    MemoryPool pool = {0};
    size_t most = size_min(divide_up(PIECE_FLOATS, layout->columns), layout->rows);
    float *floats =
        pool_alloc_large(&pool, most * layout->columns * sizeof *floats, tensor->name, error);
    bool ok = floats != NULL;
    for (size_t row = 0; ok && row < layout->rows; row += most) {
        Layout piece = *layout;
        piece.rows = size_min(most, layout->rows - row);
        size_t count = piece.rows * piece.columns;
        ok = safetensors_read(&checkpoint->file, tensor, row * piece.columns, count, floats, error);
        if (ok && finite)
            *finite &= are_finite(floats, count);
        if (ok && data)
            layout_import(&piece, data + layout_at(layout, row, 0), floats);
    }
    pool_free(&pool);
    return ok;
}

bool checkpoint_read_tensor(const Checkpoint *checkpoint, const NamedTensor *tensor,
                            const Layout *layout, float *data, Error *error)
{
    return read_rows(checkpoint, tensor, layout, data, NULL, error);
}

/* A file's tensors on their way into a model. */
typedef struct WeightLoader {
    const Checkpoint *checkpoint;
    const Model *model;
    MemoryPool pool;
    bool is_pytorch;
    const char **names; /* of each weight in the file; null if it can have none */
    Notices *notices;
} WeightLoader;

/* A tensor in another order has to be read whole. */
static bool read_reordered(const Checkpoint *checkpoint, const NamedTensor *tensor,
                           const Weight *weight, bool *finite, Error *error)
{
    MemoryPool pool = {0};
    size_t count = shape_size(tensor->shape);
    float *floats = pool_alloc_large(&pool, count * sizeof *floats, tensor->name, error);
    bool ok = floats != NULL;
    if (ok)
        ok = safetensors_read(&checkpoint->file, tensor, 0, count, floats, error);
    if (ok) {
        *finite = are_finite(floats, count);
        ok = pytorch_import(weight, floats, error);
    }
    pool_free(&pool);
    return ok;
}

static bool read_weight(const WeightLoader *loader, const Weight *weight, bool store, Error *error)
{
    const Checkpoint *checkpoint = loader->checkpoint;
    const char *name = loader->names[weight->index];
    if (!name)
        return fail(error, STATUS_DATA, "layer '%s' is a %s, which cannot take PyTorch's weights",
                    weight->layer->name, layer_type_name(weight->layer));
    const NamedTensor *tensor = find_tensor(checkpoint, name, weight, loader->is_pytorch, error);
    if (!tensor)
        return false;
    bool ok, finite = true;
    if (store && loader->is_pytorch && pytorch_reorders(weight))
        ok = read_reordered(checkpoint, tensor, weight, &finite, error);
    else
        ok = read_rows(checkpoint, tensor, &weight->layout, store ? weight->data : NULL, &finite,
                       error);
    if (ok && !finite)
        return fail(error, STATUS_DATA, "%s holds NaN or infinity", name);
    return ok;
}

/* Checks the file's weights for a layer, and if `store`, gives them to it on the way. */
static bool read_layer(const WeightLoader *loader, const Layer *layer, bool store, Error *error)
{
    for (size_t i = 0; i < layer->weight_count; i++)
        if (!read_weight(loader, layer->weights[i], store, error))
            return false;
    return true;
}

/* Lists the file's weights that the model has no place for. */
static const char *unused_tensors(WeightLoader *loader)
{
    const Safetensors *content = &loader->checkpoint->file.content;
    Text names = {0};
    for (size_t t = 0; t < content->tensor_count; t++) {
        const char *name = content->tensors[t].name;
        bool placed = loader->is_pytorch ? pytorch_is_counter(name)
                                         : text_starts_with(name, CHECKPOINT_STATE_PREFIX);
        for (size_t i = 0; !placed && i < loader->model->weight_count; i++)
            placed = loader->names[i] && text_equal(loader->names[i], name);
        if (!placed)
            text_printf(&names, "%s%s", names.length ? ", " : "", name);
    }
    return text_finish(&names, &loader->pool);
}

static bool load_layers(WeightLoader *loader, bool only_matching, Error *error)
{
    const char *path = loader->checkpoint->path;
    size_t loaded = 0;
    const Layer *stuck = NULL; /* the first that neither the file nor training sets */
    for (size_t i = 0; i < loader->model->layer_count; i++) {
        const Layer *layer = loader->model->layers[i];
        /* A layer that may be left out gets all of its weights or none. */
        bool optional = only_matching || !layer->used;
        if (optional && !read_layer(loader, layer, false, error)) {
            if (error->status != STATUS_DATA)
                return false;
            notice_note(loader->notices, "%s: not loaded: %s", path, error->message);
            if (!stuck && layer->used && !layer->trainable && !layer->adapts)
                stuck = layer;
            continue;
        }
        if (!read_layer(loader, layer, true, error)) {
            error_prepend(error, "%s: ", path);
            return false;
        }
        loaded += layer->weight_count;
    }
    if (!loaded && only_matching)
        return fail(error, STATUS_DATA, "%s: matches no layer of the model by name and shape",
                    path);
    if (stuck)
        notice_warn(loader->notices,
                    "%s has no weights that fit layer '%s', which is frozen and so stays as it was "
                    "initialized; use the file of this model, or let the layer train",
                    path, stuck->name);
    const char *unused = unused_tensors(loader);
    if (*unused && only_matching)
        notice_note(loader->notices, "%s: the model has no place for %s", path, unused);
    else if (*unused)
        notice_warn(loader->notices, "%s: the model has no place for %s", path, unused);
    return true;
}

static const char **own_names(MemoryPool *pool, const Model *model)
{
    const char **names = pool_alloc(pool, model->weight_count, sizeof *names);
    for (size_t i = 0; i < model->weight_count; i++)
        names[i] = model->weights[i]->name;
    return names;
}

bool checkpoint_load_weights(const Checkpoint *checkpoint, const Model *model, bool only_matching,
                             Notices *notices, Error *error)
{
    const Safetensors *content = &checkpoint->file.content;
    WeightLoader loader = {
        .checkpoint = checkpoint,
        .model = model,
        .is_pytorch = pytorch_wrote(content),
        .notices = notices,
    };
    loader.names = loader.is_pytorch ? pytorch_names(&loader.pool, content, model)
                                     : own_names(&loader.pool, model);
    bool ok = load_layers(&loader, only_matching, error);
    if (ok && loader.is_pytorch)
        pytorch_compare_model(model, checkpoint->path, notices);
    pool_free(&loader.pool);
    return ok;
}

bool checkpoint_load_decoding(const Checkpoint *checkpoint, Decoding *decoding, Error *error)
{
    const char *text = checkpoint_metadata(checkpoint, "decoding");
    const char *origin =
        pool_printf(decoding->pool, "%s: its 'decoding' is damaged", checkpoint->path);
    return !*text || decoding_parse(decoding, text, origin, error);
}
