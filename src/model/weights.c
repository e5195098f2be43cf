#include "model/model.h"

#include "layers/weights/initializers.h"

/* An update streams a weight and its slots side by side. A few cache lines between them keep
 * arrays of a round size from competing for the same sets. */
static size_t room_for(const Weight *weight)
{
    return round_up(weight->layout.size, PANEL) + 5 * PANEL;
}

static bool has_slot(const Weight *weight, unsigned slots, size_t slot)
{
    return weight_is_trained(weight) && slots >> slot & 1;
}

size_t model_bytes(const Model *model, unsigned slots)
{
    size_t floats = 0;
    for (size_t i = 0; i < model->weight_count; i++) {
        const Weight *weight = model->weights[i];
        floats += room_for(weight);
        for (size_t slot = 0; slot < MAX_SLOTS; slot++)
            floats += has_slot(weight, slots, slot) ? room_for(weight) : 0;
    }
    return floats * sizeof(float);
}

bool model_allocate(MemoryPool *pool, Model *model, unsigned slots, Error *error)
{
    const char *what = slots ? "the weights and the optimizer's state" : "the weights";
    float *next = pool_alloc_large(pool, model_bytes(model, slots), what, error);
    if (!next) {
        error_append(error, "; make the layers smaller");
        return false;
    }
    for (size_t i = 0; i < model->weight_count; i++) {
        Weight *weight = model->weights[i];
        weight->data = next;
        next += room_for(weight);
        for (size_t slot = 0; slot < MAX_SLOTS; slot++) {
            weight->slots[slot] = has_slot(weight, slots, slot) ? next : NULL;
            next += weight->slots[slot] ? room_for(weight) : 0;
        }
    }
    return true;
}

void model_initialize(const Model *model, uint64_t seed)
{
    for (size_t i = 0; i < model->weight_count; i++)
        weight_initialize(model->weights[i], seed);
}

void model_start_averages(const Model *model)
{
    for (size_t i = 0; i < model->weight_count; i++) {
        const Weight *weight = model->weights[i];
        if (weight->slots[AVERAGE_SLOT])
            memcpy(weight->slots[AVERAGE_SLOT], weight->data, weight->layout.size * sizeof(float));
    }
}

void model_swap_averages(const Model *model)
{
    for (size_t i = 0; i < model->weight_count; i++) {
        const Weight *weight = model->weights[i];
        float *average = weight->slots[AVERAGE_SLOT];
        for (size_t k = 0; average && k < weight->layout.size; k++) {
            float value = weight->data[k];
            weight->data[k] = average[k];
            average[k] = value;
        }
    }
}

double model_penalty(const Model *model, const Kernels *kernels, bool only_fixed)
{
    double penalty = 0;
    for (size_t i = 0; i < model->weight_count; i++) {
        const Weight *weight = model->weights[i];
        if (!weight->layer->used || (only_fixed && weight->trainable))
            continue;
        if (weight->l1 != 0)
            penalty += weight->l1 * kernels->sum_magnitudes(weight->data, weight->layout.size);
        if (weight->l2 != 0)
            penalty += weight->l2 * kernels->dot(weight->data, weight->data, weight->layout.size);
    }
    return penalty;
}

const Weight *model_find_non_finite(const Model *model, const Kernels *kernels)
{
    for (size_t i = 0; i < model->weight_count; i++) {
        const Weight *weight = model->weights[i];
        if (!isfinite(kernels->sum_magnitudes(weight->data, weight->layout.size)))
            return weight;
    }
    return NULL;
}
