#include "train/advice/reviews.h"

enum { NAMES_SHOWN = 8 }; /* of the layers in a chain */

/* By Layer.index: the product that a layer's output is an affine function of, if there is one. A
 * product that is an output has a loss of its own, and a merge with anything non-linear (a residual
 * connection) cannot be folded away, so neither counts. */
static const Layer **find_linear_sources(Review *review)
{
    const Model *model = review->model;
    const Layer **sources = pool_alloc(&review->pool, model->layer_count, sizeof *sources);
    bool *is_output = pool_alloc(&review->pool, model->layer_count, sizeof *is_output);
    for (size_t i = 0; i < model->output_count; i++)
        is_output[model->outputs[i]->index] = true;
    for (size_t i = model->input_count; i < model->layer_count; i++) {
        const Layer *layer = model->layers[i];
        if (!layer->affine || layer->factored || is_output[i])
            continue;
        sources[i] = layer->projects ? layer : sources[layer->inputs[0]->index];
        for (size_t j = 1; j < layer->input_count; j++)
            if (!sources[layer->inputs[j]->index])
                sources[i] = NULL;
    }
    return sources;
}

static bool is_narrower(const Layer *layer, const Layer *other)
{
    return shape_size(layer->shape) < shape_size(other->shape) ||
           (layer->shape.rank == other->shape.rank &&
            shape_last(layer->shape) < shape_last(other->shape));
}

/* The product before `layer` that could be folded into it, or null. One that is narrower than both
 * its sides limits the rank, as in an autoencoder, and so has a job. So has a frozen one, which
 * somebody chose as it is. */
static const Layer *redundant_before(const Layer *layer, const Layer **sources)
{
    if (layer->factored)
        return NULL;
    const Layer *before = sources[layer->inputs[0]->index];
    if (!before || !before->trainable)
        return NULL;
    if (is_narrower(before, before->inputs[0]) && is_narrower(before, layer))
        return NULL;
    return before;
}

static void warn_of_chain(Review *review, const Layer *last, const Layer **sources)
{
    const char *names = "";
    const Layer *first = last;
    size_t count = 0;
    while (redundant_before(first, sources)) {
        first = redundant_before(first, sources);
        if (count < NAMES_SHOWN)
            names = pool_printf(&review->pool, "'%s'%s%s", first->name, count ? ", " : "", names);
        else if (count == NAMES_SHOWN)
            names = pool_printf(&review->pool, "..., %s", names);
        count++;
    }
    review_warn(review, first->name, first->place,
                "%s and '%s' have nothing non-linear between them, so they are one linear map; "
                "give %s an activation such as relu, or remove %s",
                names, last->name,
                count > 1 ? "all but the last" : pool_printf(&review->pool, "'%s'", first->name),
                count > 1 ? "them" : "it");
}

void review_linear_chains(Review *review)
{
    const Model *model = review->model;
    const Layer **sources = find_linear_sources(review);
    bool *continued = pool_alloc(&review->pool, model->layer_count, sizeof *continued);
    const Layer **ends = NULL;
    size_t count = 0;
    for (size_t i = model->layer_count; i-- > model->input_count;) {
        const Layer *layer = model->layers[i];
        const Layer *before = redundant_before(layer, sources);
        if (!layer->used || !layer->projects || !before)
            continue;
        continued[before->index] = true;
        if (!continued[i])
            POOL_PUSH(&review->pool, ends, count, layer);
    }
    while (count)
        warn_of_chain(review, ends[--count], sources);
}
