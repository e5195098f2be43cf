#include "layers/conv/window.h"
#include "layers/onnx.h"
#include "layers/options.h"
#include "ops/pool/pooling.h"

typedef struct UpSamplingOptions {
    size_t size[2];
    Interpolation interpolation;
} UpSamplingOptions;

static const Field sequence_fields[] = {
    {FIELD(UpSamplingOptions, size, SINGLE), .fallback = "2", .help = "the copies of each step"},
    {0},
};

static const Field image_fields[] = {
    {FIELD(UpSamplingOptions, size, PAIR), .fallback = "2", .range = AT_LEAST(1),
     .help = "the factors on the height and the width"},
    {FIELD(UpSamplingOptions, interpolation, CHOICE), .fallback = "nearest",
     .choices = interpolation_names, .help = "repeat each pixel, or blend its neighbours"},
    {0},
};

static bool build(Layer *layer, Error *error)
{
    const UpSamplingOptions *options = layer->spec.options;
    if (!layer_check_spatial_axes(layer, error))
        return false;
    Shape image = shape_as_image(layer->shape);
    for (size_t axis = 0; axis < 2; axis++)
        image.dims[axis] = size_mul(image.dims[axis], options->size[axis]);
    layer->shape = shape_from_image(image, layer->shape.rank);
    layer->affine = true;
    return true;
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    const UpSamplingOptions *options = layer->spec.options;
    if (options->interpolation == INTERPOLATION_BILINEAR) {
        Resize whole = resize_whole(layer->inputs[0]->shape, INTERPOLATION_BILINEAR);
        return emit_resize(graph, call->inputs[0], whole, layer->shape);
    }
    return emit_upsample(graph, call->inputs[0], layer->shape);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    const UpSamplingOptions *options = layer->spec.options;
    return onnx_resize(onnx, inputs[0], options->interpolation, layer->shape);
}

const LayerType layer_up_sampling1d = {
    .component = {.name = "UpSampling1D",
                  .help = "Repeats each step of a sequence.",
                  .options = {.size = sizeof(UpSamplingOptions), .fields = sequence_fields}},
    .prefix = "up_sampling1d",
    .spatial_axes = 1,
    .keeps_range = true,
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};

const LayerType layer_up_sampling2d = {
    .component = {.name = "UpSampling2D",
                  .help = "Enlarges images by whole factors.",
                  .options = {.size = sizeof(UpSamplingOptions), .fields = image_fields}},
    .prefix = "up_sampling2d",
    .spatial_axes = 2,
    .keeps_range = true,
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
