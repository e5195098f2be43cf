#include "runtime/pytorch.h"

bool pytorch_wrote(const Safetensors *file)
{
    bool has_weight = false;
    for (size_t i = 0; i < file->tensor_count; i++) {
        const char *name = file->tensors[i].name;
        if (strchr(name, '/'))
            return false;
        has_weight |= text_ends_with(name, ".weight");
    }
    return has_weight;
}

bool pytorch_is_counter(const char *name)
{
    return text_ends_with(name, ".num_batches_tracked");
}

/* Null if PyTorch has no tensor for that role. */
static const char *find_suffix(const char *role)
{
    static const struct {
        const char *role, *suffix;
    } suffixes[] = {
        {"kernel", "weight"},
        {"depthwise_kernel", "weight"},
        {"embeddings", "weight"},
        {"gamma", "weight"},
        {"bias", "bias"},
        {"beta", "bias"},
        {"moving_mean", "running_mean"},
        {"moving_variance", "running_var"},
    };
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (text_equal(suffixes[i].role, role))
            return suffixes[i].suffix;
    return NULL;
}

static bool has_counterpart(const Layer *layer)
{
    for (size_t i = 0; i < layer->weight_count; i++)
        if (!find_suffix(layer->weights[i]->role))
            return false;
    return true;
}

/* Whether `block`, a name and a dot, holds more than half of the file's weights. */
static bool holds_file(const char *block, const char **names, size_t count, const Safetensors *file)
{
    size_t held = 0, total = 0;
    for (size_t i = 0; i < count; i++)
        if (names[i] && text_starts_with(names[i], block))
            held += !safetensors_tensor(file, names[i]) &&
                    safetensors_tensor(file, names[i] + strlen(block));
    for (size_t i = 0; i < file->tensor_count; i++)
        total += !pytorch_is_counter(file->tensors[i].name);
    return 2 * held > total;
}

const char **pytorch_names(MemoryPool *pool, const Safetensors *file, const Model *model)
{
    size_t count = model->weight_count;
    const char **whole = pool_alloc(pool, count, sizeof *whole);
    for (size_t i = 0; i < count; i++) {
        const Weight *weight = model->weights[i];
        if (has_counterpart(weight->layer))
            whole[i] = pool_printf(pool, "%s.%s", weight->layer->name, find_suffix(weight->role));
    }
    const char **names = pool_alloc(pool, count, sizeof *names);
    for (size_t first = 0; first < count; first++) {
        if (names[first] || !whole[first])
            continue;
        int length = (int)strcspn(whole[first], ".") + 1;
        const char *block = pool_printf(pool, "%.*s", length, whole[first]);
        int dropped = holds_file(block, whole, count, file) ? length : 0;
        for (size_t i = first; i < count; i++)
            if (whole[i] && text_starts_with(whole[i], block))
                names[i] = whole[i] + dropped;
    }
    return names;
}

static bool is_a(const Layer *layer, const char *type)
{
    return text_equal(layer_type_name(layer), type);
}

/* Whether it multiplies by a matrix, and so makes features of its own. */
static bool mixes_features(const Layer *layer)
{
    bool mixes = layer->projects;
    layer = layer_owner(layer);
    for (size_t i = 0; i < layer->weight_count; i++)
        mixes |= layer->weights[i]->is_matrix;
    return mixes;
}

/* Whether PyTorch would hold the layer's output with its channels first. It does so for images and
 * around convolutions, but not after an Embedding, a Linear or an LSTM. A spec that arranges the
 * axes itself is taken at its word. */
static bool has_channels_first(const Layer *layer)
{
    for (; layer->type; layer = layer->inputs[0]) {
        if (layer->type->spatial_axes)
            return true;
        if (mixes_features(layer) || is_a(layer, "Permute") || is_a(layer, "Reshape"))
            return false;
        if (layer->shape.rank != layer->inputs[0]->shape.rank)
            return false;
    }
    return layer->shape.rank > 2;
}

/* An order gives, for each of Keras's inputs, its place among PyTorch's. These fill in a part of
 * one, whose places begin at `first`. */
static void order_as_is(size_t *order, size_t first, size_t count)
{
    for (size_t i = 0; i < count; i++)
        order[i] = first + i;
}

static void order_channels_first(size_t *order, size_t first, Shape image)
{
    size_t channels = shape_last(image), positions = shape_size(image) / channels;
    for (size_t position = 0; position < positions; position++)
        for (size_t channel = 0; channel < channels; channel++)
            order[position * channels + channel] = first + channel * positions + position;
}

/* For the elements of a layer's output, which may be a flattened image, or several joined. */
static void order_output(size_t *order, size_t first, const Layer *layer)
{
    size_t size = shape_size(layer->shape);
    while (layer->shape.rank == 1 && layer->type && !mixes_features(layer) &&
           shape_size(layer->inputs[0]->shape) == size)
        layer = layer->inputs[0];

    if (layer->shape.rank > 1 && has_channels_first(layer)) {
        order_channels_first(order, first, layer->shape);
    } else if (layer->shape.rank == 1 && is_a(layer, "Concatenate")) {
        for (size_t i = 0, done = 0; i < layer->input_count; i++) {
            order_output(order + done, first + done, layer->inputs[i]);
            done += shape_size(layer->inputs[i]->shape);
        }
    } else {
        order_as_is(order, first, size);
    }
}

static bool is_kernel(const Weight *weight)
{
    return text_ends_with(weight->role, "kernel");
}

/* Whether a norm has a weight for each element of its output, and not only for each channel. */
static bool spans_output(const Weight *weight)
{
    const Layer *layer = weight->layer;
    return weight->shape.rank == layer->shape.rank && !mixes_features(layer) &&
           !text_equal(weight->role, "embeddings");
}

/* A kernel's shape, with a depthwise one's as that of a convolution with a group a channel. */
static Shape grouped_shape(const Weight *weight)
{
    Shape shape = weight->shape;
    if (text_equal(weight->role, "depthwise_kernel")) {
        shape.dims[shape.rank - 1] *= shape.dims[shape.rank - 2];
        shape.dims[shape.rank - 2] = 1;
    }
    return shape;
}

/* Moves the last `count` axes to the front, the very last first. */
static Shape with_last_axes_first(Shape shape, size_t count)
{
    Shape moved = {.rank = shape.rank};
    for (size_t axis = 0; axis < shape.rank; axis++)
        moved.dims[axis] = shape.dims[axis < count ? shape.rank - 1 - axis : axis - count];
    return moved;
}

Shape pytorch_shape(const Weight *weight)
{
    const Layer *layer = weight->layer;
    if (is_kernel(weight))
        return with_last_axes_first(grouped_shape(weight), 2);
    if (spans_output(weight))
        return with_last_axes_first(layer->shape, has_channels_first(layer) ? 1 : 0);
    return weight->other_shape.rank ? weight->other_shape : weight->shape;
}

bool pytorch_reorders(const Weight *weight)
{
    return is_kernel(weight) || spans_output(weight);
}

static void order_inputs(size_t *order, size_t count, const Weight *weight)
{
    const Layer *layer = weight->layer;
    if (!is_kernel(weight))
        order_output(order, 0, layer);
    else if (weight->shape.rank > 2)
        order_channels_first(order, 0, shape_without_last(grouped_shape(weight)));
    else if (layer->inputs[0]->shape.rank == 1)
        order_output(order, 0, layer->inputs[0]);
    else
        order_as_is(order, 0, count);
}

bool pytorch_import(const Weight *weight, const float *tensor, Error *error)
{
    size_t size = shape_size(weight->shape);
    size_t outputs = is_kernel(weight) ? shape_last(grouped_shape(weight)) : 1;
    size_t inputs = size / outputs;
    MemoryPool pool = {0};
    size_t *order = pool_alloc_large(&pool, inputs * sizeof *order, weight->name, error);
    float *plain =
        order ? pool_alloc_large(&pool, size * sizeof *plain, weight->name, error) : NULL;
    bool ok = plain != NULL;
    if (ok) {
        order_inputs(order, inputs, weight);
        for (size_t input = 0; input < inputs; input++)
            for (size_t output = 0; output < outputs; output++)
                plain[input * outputs + output] = tensor[output * inputs + order[input]];
        layout_import(&weight->layout, weight->data, plain);
    }
    pool_free(&pool);
    return ok;
}

static bool has_default_epsilon(const Layer *layer)
{
    return tree_get(layer->spec.resolved, "epsilon") && !tree_get(layer->spec.written, "epsilon");
}

/* `same` then pads more after the image than before it, as PyTorch never does. */
static bool pads_unevenly(const Layer *layer)
{
    const Tree *padding = tree_get(layer->spec.resolved, "padding");
    if (!padding || !padding->text || !text_equal(padding->text, "same"))
        return false;
    size_t in = layer->inputs[0]->shape.dims[0];
    const Layer *owner = layer_owner(layer);
    bool is_pointwise = owner->weight_count && owner->weights[0]->shape.dims[0] == 1;
    return layer->shape.dims[0] < in && in % 2 == 0 && !is_pointwise;
}

/* Whether it reads a flat sample as an image whose channels come last. */
static bool reads_reshaped_row(const Layer *layer)
{
    if (!layer->type->spatial_axes)
        return false;
    const Layer *source = layer->inputs[0];
    while (source->type && !mixes_features(source) && !is_a(source, "Permute") &&
           shape_equal(source->shape, source->inputs[0]->shape))
        source = source->inputs[0];
    size_t channels = shape_last(source->shape);
    return is_a(source, "Reshape") && source->inputs[0]->shape.rank == 1 && channels > 1 &&
           channels < shape_size(source->shape);
}

static const Layer *find_first(const Model *model, bool (*matches)(const Layer *layer))
{
    for (size_t i = model->input_count; i < model->layer_count; i++)
        if (matches(model->layers[i]))
            return model->layers[i];
    return NULL;
}

void pytorch_compare_model(const Model *model, const char *path, Notices *notices)
{
    const Layer *layer = find_first(model, has_default_epsilon);
    if (layer)
        notice_warn(notices,
                    "%s is PyTorch's, whose norms have an epsilon of 1e-5 by default, but layer "
                    "'%s' has Keras's 0.001; give each norm its epsilon",
                    path, layer->name);
    layer = find_first(model, pads_unevenly);
    if (layer)
        notice_note(notices,
                    "%s is PyTorch's, which pads both sides alike, but padding: same in layer '%s' "
                    "may not; for PyTorch's padding=N, put ZeroPadding2D before the layer",
                    path, layer->name);
    layer = find_first(model, reads_reshaped_row);
    if (layer)
        notice_warn(notices,
                    "%s is PyTorch's, whose view puts channels first, but layer '%s' reads a "
                    "Reshape that puts them last; reshape to PyTorch's shape, and then Permute",
                    path, layer->name);
}
