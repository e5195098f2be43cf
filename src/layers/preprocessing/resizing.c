#include "layers/axes.h"
#include "layers/onnx.h"
#include "layers/options.h"

typedef struct ResizingOptions {
    long height, width;
    Interpolation interpolation;
    bool crop_to_aspect_ratio;
} ResizingOptions;

static const Field fields[] = {
    {FIELD(ResizingOptions, height, INT), .range = BETWEEN(1, INT32_MAX),
     .help = "of the result, in pixels"},
    {FIELD(ResizingOptions, width, INT), .range = BETWEEN(1, INT32_MAX),
     .help = "of the result, in pixels"},
    {FIELD(ResizingOptions, interpolation, CHOICE), .fallback = "bilinear",
     .choices = interpolation_names, .help = "take the nearest pixel, or blend four"},
    {FIELD(ResizingOptions, crop_to_aspect_ratio, BOOL), .fallback = "false",
     .help = "keep the proportions, by resizing only the largest centred part that has them"},
    {0},
};

static bool build(Layer *layer, Error *error)
{
    const ResizingOptions *options = layer->spec.options;
    if (!layer_reads_images(layer, error))
        return false;
    layer->shape = SHAPE((size_t)options->height, (size_t)options->width, shape_last(layer->shape));
    layer->affine = true;
    return true;
}

static Resize resize_of(const Layer *layer)
{
    const ResizingOptions *options = layer->spec.options;
    Shape from = layer->inputs[0]->shape;
    if (options->crop_to_aspect_ratio)
        return resize_centre(from, layer->shape, options->interpolation);
    return resize_whole(from, options->interpolation);
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    return emit_resize(graph, call->inputs[0], resize_of(layer), layer->shape);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    return onnx_resize_part(onnx, inputs[0], resize_of(layer), layer->shape);
}

const LayerType layer_resizing = {
    .component = {.name = "Resizing",
                  .help = "Stretches or shrinks images to a height and a width.",
                  .options = {.size = sizeof(ResizingOptions), .fields = fields}},
    .prefix = "resizing",
    .keeps_range = true,
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
