#include "layers/masks.h"
#include "train/advice/reviews.h"

/* The layer that dropped a mask on the way to one of this layer's inputs, or null. */
static const Layer *dropped_before(const Layer *layer, const Layer *const *droppers)
{
    for (size_t i = 0; i < layer->input_count; i++)
        if (droppers[layer->inputs[i]->index])
            return droppers[layer->inputs[i]->index];
    return NULL;
}

static void warn(Review *review, const Layer *dropper, const char *what, const Layer *victim)
{
    review_warn(review, dropper->name, dropper->place,
                "'%s' drops the mask, as %s does in Keras, so %s'%s' takes padding for data; if "
                "that is meant, remove mask_zero or Masking",
                dropper->name, layer_type_name(dropper), what, victim->name);
}

void review_lost_masks(Review *review)
{
    const Model *model = review->model;
    /* For each layer whose output still has steps, but no longer their mask. */
    const Layer **droppers = pool_alloc(&review->pool, model->layer_count, sizeof *droppers);
    for (size_t i = model->input_count; i < model->layer_count; i++) {
        const Layer *layer = model->layers[i];
        if (!layer->used || layer->masked)
            continue;
        const Layer *dropper = layer_reads_mask(layer) ? layer : dropped_before(layer, droppers);
        if (!layer->type->uses_mask)
            droppers[i] = layer->shape.rank > 1 ? dropper : NULL;
        else if (dropper && dropper != layer)
            warn(review, dropper, "", layer);
    }
    for (size_t i = 0; i < model->output_count; i++) {
        const Layer *output = model->outputs[i];
        if (droppers[output->index])
            warn(review, droppers[output->index], "the loss of ", output);
    }
}
