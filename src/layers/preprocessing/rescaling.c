#include "formats/onnx/builder.h"
#include "ops/shape/reshape.h"

typedef struct Options {
    double scale, offset;
} Options;

static const Field fields[] = {
    {FIELD(Options, scale, NUMBER), .help = "the factor, such as 1/255"},
    {FIELD(Options, offset, NUMBER), .fallback = "0", .help = "added afterwards"},
    {0},
};

static Value *lower(Graph *graph, const Layer *layer, Value *const *inputs)
{
    const Options *options = layer->spec.options;
    return emit_rescale(graph, inputs[0], (float)options->scale, (float)options->offset);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    const Options *options = layer->spec.options;
    OnnxValue *y = ONNX_OP(onnx, "Mul", inputs[0], onnx_scalar(onnx, options->scale));
    return options->offset != 0 ? ONNX_OP(onnx, "Add", y, onnx_scalar(onnx, options->offset)) : y;
}

const LayerType layer_rescaling = {
    .component = {"Rescaling", NULL, "x * scale + offset.", {sizeof(Options), .fields = fields}},
    .prefix = "rescaling",
    .build = layer_build_affine,
    .lower = lower,
    .onnx = to_onnx,
};
