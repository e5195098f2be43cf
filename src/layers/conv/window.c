#include "layers/conv/window.h"

const char *const padding_names[] = {[PADDING_VALID] = "valid", [PADDING_SAME] = "same", NULL};
const char *const causal_padding_names[] = {
    [PADDING_VALID] = "valid", [PADDING_SAME] = "same", [PADDING_CAUSAL] = "causal", NULL};

WindowAxis window_along(size_t in, size_t size, size_t stride, Padding padding)
{
    WindowAxis axis = {.in = in, .size = size, .stride = stride};
    axis.out = padding == PADDING_VALID ? (in - size) / stride + 1 : divide_up(in, stride);
    if (padding == PADDING_SAME)
        axis.before = (size_max(window_reach(axis), in) - in) / 2;
    if (padding == PADDING_CAUSAL)
        axis.before = size - 1;
    return axis;
}

static bool reads_sequences(const Layer *layer)
{
    return layer->type->spatial_axes == 1;
}

void window_set_onnx_axes(Onnx *onnx, const Layer *layer, const char *name, size_t down,
                          size_t across)
{
    onnx_set_ints(onnx, name, reads_sequences(layer) ? INTEGERS(across) : INTEGERS(down, across));
}

static int64_t padding_after(WindowAxis axis)
{
    return (int64_t)(size_max(window_reach(axis), axis.before + axis.in) - axis.before - axis.in);
}

void window_to_onnx(Onnx *onnx, const Layer *layer, WindowAxis down, WindowAxis across)
{
    window_set_onnx_axes(onnx, layer, "strides", down.stride, across.stride);
    int64_t bottom = padding_after(down), right = padding_after(across);
    onnx_set_ints(onnx, "pads",
                  reads_sequences(layer) ? INTEGERS(across.before, right)
                                         : INTEGERS(down.before, across.before, bottom, right));
}

bool layer_check_spatial_axes(const Layer *layer, Error *error)
{
    Shape in = layer->inputs[0]->shape;
    size_t axes = layer->type->spatial_axes;
    if (in.rank == axes + 1)
        return true;
    layer_error(error, layer, NULL, "%s takes %s, but '%s' gives %s", layer_type_name(layer),
                reads_sequences(layer) ? "sequences [steps, channels]"
                                       : "images [height, width, channels]",
                layer->inputs[0]->name, format_shape(in).text);
    if (in.rank != axes) {
        error_append(error, "; put a Reshape before it");
        return false;
    }
    in.dims[in.rank++] = 1;
    error_append(error, "; add the channel axis, as in %s, or %s", format_shape(in).text,
                 reads_sequences(layer) ? "for tokens put an Embedding before it"
                                        : "for a sequence use a 1D layer");
    return false;
}

bool window_fits(const Layer *layer, const char *key, const size_t size[2], Padding padding,
                 Error *error)
{
    Shape in = layer->inputs[0]->shape, image = shape_as_image(in);
    if (padding != PADDING_VALID || (size[0] <= image.dims[0] && size[1] <= image.dims[1]))
        return true;
    ShortText window = reads_sequences(layer) ? short_printf("%zu steps", size[1])
                                              : short_printf("%zux%zu", size[0], size[1]);
    return fail_layer(
        error, layer, key,
        "its window of %s is larger than its input %s; lower %s, or set padding: same", window.text,
        format_shape(in).text, key);
}
