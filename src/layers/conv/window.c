#include "layers/conv/window.h"

const char *const padding_names[] = {[PADDING_VALID] = "valid", [PADDING_SAME] = "same", NULL};

WindowAxis window_along(size_t in, size_t size, size_t stride, Padding padding)
{
    if (padding == PADDING_VALID)
        return (WindowAxis){
            .in = in, .out = (in - size) / stride + 1, .size = size, .stride = stride};
    size_t out = divide_up(in, stride), reach = (out - 1) * stride + size;
    size_t both_sides = size_max(reach, in) - in;
    return (WindowAxis){
        .in = in, .out = out, .size = size, .stride = stride, .before = both_sides / 2};
}

static int64_t padding_after(WindowAxis axis)
{
    return (int64_t)(size_max(window_reach(axis), axis.before + axis.in) - axis.before - axis.in);
}

void window_to_onnx(Onnx *onnx, WindowAxis down, WindowAxis across)
{
    onnx_set_ints(onnx, "strides", INTEGERS(down.stride, across.stride));
    onnx_set_ints(onnx, "pads",
                  INTEGERS(down.before, across.before, padding_after(down), padding_after(across)));
}

bool layer_takes_image(const Layer *layer, Error *error)
{
    Shape in = layer->inputs[0]->shape;
    if (in.rank == 3)
        return true;
    layer_error(error, layer, NULL, "%s takes images [height, width, channels], but '%s' gives %s",
                layer_type_name(layer), layer->inputs[0]->name, format_shape(in).text);
    if (in.rank == 2)
        error_append(error, "; add the channel axis, as in [%zu, %zu, 1]", in.dims[0], in.dims[1]);
    return false;
}

bool window_fits(const Layer *layer, const char *key, const size_t size[2], Padding padding,
                 Error *error)
{
    Shape in = layer->inputs[0]->shape;
    if (padding == PADDING_SAME || (size[0] <= in.dims[0] && size[1] <= in.dims[1]))
        return true;
    return fail_layer(
        error, layer, key,
        "its window of %zux%zu is larger than its input %s; lower %s, or set padding: same",
        size[0], size[1], format_shape(in).text, key);
}
