#include "layers/options.h"
#include "model/targets.h"
#include "train/advice/reviews.h"

enum { FEATURES_SHOWN = 5 };

#define LEAST_DEVIATION 1e-7 /* that Normalization divides by, as in Keras */

static void review_activation(Review *review, const Layer *layer)
{
    ActivationTraits traits = activation_traits[layer->activation];
    const char *name = activation_names[layer->activation];
    if (traits.sums_to_one && shape_last(layer->shape) == 1) {
        review_warn(review, layer->name, layer->place,
                    "'%s' takes the %s of one unit, which is always 1; use sigmoid, or give it a "
                    "unit for each class",
                    layer->name, name);
        return;
    }
    if (!traits.takes_logits || layer_owner(layer)->weight_count)
        return;
    const Layer *before = review_producer(layer->inputs[0]);
    if (before->activation == layer->activation)
        review_warn(
            review, layer->name, layer->place,
            "%s is applied twice, by '%s' and by '%s', which flattens the probabilities and "
            "stalls training; remove one of them",
            name, before->name, layer->name);
}

static bool is_all(const Weight *weight, float value)
{
    if (!weight)
        return false;
    for (size_t i = 0; i < shape_size(weight->shape); i++)
        if (weight->data[i] != value)
            return false;
    return true;
}

static void review_frozen_statistics(Review *review, const Layer *layer)
{
    if (!layer->varies && is_all(layer_weight(layer, "moving_mean"), 0) &&
        is_all(layer_weight(layer, "moving_variance"), 1))
        review_warn(review, layer->name, layer->place,
                    "'%s' is frozen with its initial statistics (mean 0, variance 1), so it "
                    "normalizes nothing; load trained ones with --init-weights, or remove "
                    "%s: false",
                    layer->name, layer->trainable ? "training" : "trainable");
}

static const char *feature_name(Review *review, const Layer *layer, size_t feature, size_t count)
{
    const Layer *source = review_producer(layer->inputs[0]);
    if (source->type || shape_size(source->shape) != count)
        return pool_printf(&review->pool, "feature %zu", feature);
    return review_feature_name(review, &review->network->objective.ports[source->index], feature);
}

static void review_constant_features(Review *review, const Layer *layer)
{
    const Weight *variance = layer_weight(layer, "variance");
    size_t count = shape_size(variance->shape), constant = 0;
    Text names = {0};
    for (size_t i = 0; i < count; i++) {
        if (sqrtf(variance->data[i]) > LEAST_DEVIATION)
            continue;
        if (constant < FEATURES_SHOWN)
            text_printf(&names, "%s%s", constant ? ", " : "",
                        feature_name(review, layer, i, count));
        constant++;
    }
    if (constant > FEATURES_SHOWN)
        text_printf(&names, " and %zu more", constant - FEATURES_SHOWN);
    if (constant)
        review_warn(
            review, layer->name, layer->place,
            "'%s' finds no variance in %s of the training data, so any other value there "
            "will be multiplied by ten million; leave %s out, or for pixels use Rescaling or "
            "axis: null",
            layer->name, text_get(&names), constant > 1 ? "them" : "it");
    text_free(&names);
}

static void review_layer(Review *review, const Layer *layer)
{
    if (!layer->used) {
        review_warn(review, layer->name, layer->place,
                    "%s '%s' reaches no output, so it has no effect; read it with 'from'%s, or "
                    "remove it",
                    layer->type ? "layer" : "input", layer->name,
                    layer->type ? ", add it to model.outputs" : "");
        return;
    }
    if (!layer->type)
        return;
    review_activation(review, layer);
    if (!layer->original)
        review_frozen_statistics(review, layer);
    if (layer->adapts)
        review_constant_features(review, layer);
}

static bool is_image(Shape shape)
{
    return shape.rank == 3 && shape.dims[0] * shape.dims[1] > 1;
}

/* Walks back from the output. `feeds` has room for each layer. */
static void review_moves(Review *review, const Layer *output, bool *feeds)
{
    const Model *model = review->model;
    memset(feeds, 0, model->layer_count * sizeof *feeds);
    feeds[output->index] = true;
    for (size_t i = output->index + 1; i-- > model->input_count;) {
        const Layer *layer = model->layers[i];
        if (!feeds[i])
            continue;
        for (size_t j = 0; j < layer->input_count; j++)
            feeds[layer->inputs[j]->index] = true;
        if (layer->type->move_target && !target_moves_with(layer, output))
            review_warn(
                review, layer->name, layer->place,
                "'%s' moves the images, but the target of '%s' is an image that stays where "
                "it was, so the two no longer match; give the layer targets: [%s]",
                layer->name, output->name, output->name);
    }
}

void review_layers(Review *review)
{
    const Model *model = review->model;
    for (size_t i = 0; i < model->layer_count; i++)
        review_layer(review, model->layers[i]);
    bool *feeds = pool_alloc(&review->pool, model->layer_count, sizeof *feeds);
    for (size_t i = 0; i < model->output_count; i++)
        if (is_image(model->outputs[i]->shape))
            review_moves(review, model->outputs[i], feeds);
}
