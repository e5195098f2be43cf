#include "layers/axes.h"
#include "ops/image/warp.h"
#include "ops/shape/broadcast.h"

typedef struct Options {
    size_t size[2];
    Interpolation interpolation;
} Options;

static const Field fields[] = {
    {FIELD(Options, size, PAIR), .fallback = "2", .range = AT_LEAST(1),
     .help = "the factors on the height and the width"},
    {FIELD(Options, interpolation, CHOICE), .fallback = "nearest", .choices = interpolation_names,
     .help = "repeat each pixel, or blend its neighbours"},
    {0},
};

static bool build(Layer *layer, Error *error)
{
    const Options *options = layer->spec.options;
    for (size_t axis = 0; axis < 2; axis++)
        layer->shape.dims[axis] = size_mul(layer->shape.dims[axis], options->size[axis]);
    layer->affine = true;
    return layer_reads_images(layer, error);
}

static View stretch(const void *options, Random *random, Shape from, Shape to)
{
    (void)options;
    (void)random;
    return view_resized((Span){0, from.dims[0]}, (Span){0, from.dims[1]}, to);
}

static Value *lower(Graph *graph, const Layer *layer, Value *const *inputs)
{
    const Options *options = layer->spec.options;
    const size_t *dims = inputs[0]->shape.dims;
    if (options->interpolation == INTERPOLATION_BILINEAR)
        return emit_warp(graph, inputs[0],
                         (Warp){stretch, INTERPOLATION_BILINEAR, .fill_mode = FILL_NEAREST},
                         layer->shape);
    Repetition pixels = {3,
                         {{1, dims[0]}, {options->size[0], dims[1]}, {options->size[1], dims[2]}}};
    return emit_repeat(graph, inputs[0], pixels, 1, layer->shape);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    const Options *options = layer->spec.options;
    return resize_to_onnx(onnx, inputs[0], options->interpolation, layer->shape);
}

const LayerType layer_up_sampling2d = {
    .component = {"UpSampling2D",
                  NULL,
                  "Enlarges images by whole factors.",
                  {sizeof(Options), .fields = fields}},
    .prefix = "up_sampling2d",
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
