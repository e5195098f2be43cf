#include "predict/fetch_keys.h"

#include "base/hash.h"
#include "base/version.h"

void fetch_keys_add_batch(uint64_t *hashes, const Model *model, const Batch *batch)
{
    for (size_t input = 0; input < model->input_count; input++) {
        size_t bytes = batch->columns[input].size * dtype_size(batch->columns[input].dtype);
        for (size_t i = 0; i < batch->rows; i++)
            hashes[input] = hash_bytes(batch_sample(batch, input, i), bytes, hashes[input]);
    }
}

static uint64_t hash_options(const Layer *layer, uint64_t hash)
{
    static const char *const ignored[] = {"name", "from", "trainable", "input_shape"};
    MemoryPool pool = {0};
    const Tree *options = layer->spec.resolved;
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        options = tree_with(&pool, options, ignored[i], NULL);
    Text text = {0};
    tree_write_line(&text, options);
    hash = hash_text(layer_type_name(layer), hash);
    hash = hash_text(text_finish(&text, &pool), hash);
    pool_free(&pool);
    return hash;
}

uint64_t *fetch_keys_of_layers(MemoryPool *pool, const Network *network, const uint64_t *hashes)
{
    const Model *model = &network->model;
    uint64_t code = hash_text(CNET_VERSION, network->engine.fuse);
    code = hash_text(network->engine.kernels->name, code);
    uint64_t *keys = pool_alloc(pool, model->layer_count, sizeof *keys);
    for (size_t i = 0; i < model->layer_count; i++) {
        const Layer *layer = model->layers[i];
        uint64_t key = hash_bytes(layer->shape.dims, layer->shape.rank * sizeof(size_t), code);
        key = layer->type ? hash_options(layer, key) : hash_bytes(&hashes[i], sizeof *hashes, key);
        for (size_t j = 0; j < layer->input_count; j++)
            key = hash_bytes(&keys[layer->inputs[j]->index], sizeof *keys, key);
        const Layer *owner = layer_owner(layer);
        for (size_t j = 0; j < owner->weight_count; j++)
            key = hash_bytes(owner->weights[j]->data,
                             owner->weights[j]->layout.size * sizeof(float), key);
        const Standardization *by = layer->standardization;
        if (by) {
            key = hash_bytes(by->mean, by->units * sizeof *by->mean, key);
            key = hash_bytes(by->deviation, by->units * sizeof *by->deviation, key);
        }
        keys[i] = key;
    }
    return keys;
}
