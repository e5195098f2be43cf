/* Zero padding, and cropping, which undoes it. */
#include "layers/conv/window.h"
#include "ops/shape/pad.h"

typedef struct MarginOptions {
    size_t margins[2][2]; /* for each axis, before and after */
    List written;         /* for images: one such pair, or two */
} MarginOptions;

/* clang-format off */
#define MARGIN_RANGE BETWEEN(0, INT32_MAX)

#define SEQUENCE_MARGINS(key) \
    .name = (key), .offset = offsetof(MarginOptions, margins[1]), .kind = FIELD_PAIR, \
    .range = MARGIN_RANGE, .help = "the steps at each end, or [before, after]"

#define IMAGE_MARGINS(key) \
    .name = (key), .offset = offsetof(MarginOptions, written), .kind = FIELD_LIST, \
    .item = &(const Field){.kind = FIELD_PAIR, .range = MARGIN_RANGE}, \
    .help = "the pixels on each side, [rows, columns], or [[top, bottom], [left, right]]"
/* clang-format on */

static const Field padding1d_fields[] = {{SEQUENCE_MARGINS("padding"), .fallback = "1"}, {0}};
static const Field padding2d_fields[] = {{IMAGE_MARGINS("padding"), .fallback = "1"}, {0}};
static const Field cropping1d_fields[] = {{SEQUENCE_MARGINS("cropping"), .fallback = "1"}, {0}};
static const Field cropping2d_fields[] = {{IMAGE_MARGINS("cropping"), .fallback = "0"}, {0}};

static bool read_image_margins(void *record, const Tree *written, Error *error)
{
    MarginOptions *options = record;
    const size_t(*pairs)[2] = options->written.items;
    size_t count = options->written.count;
    bool all_alike = count == 1 && pairs[0][0] == pairs[0][1];
    if (!all_alike && count != 2)
        return fail_at(error, written->place,
                       "the margins of an image must be one number, [rows, columns], or "
                       "[[top, bottom], [left, right]]");
    memcpy(options->margins[0], pairs[0], sizeof *pairs);
    memcpy(options->margins[1], pairs[count - 1], sizeof *pairs);
    return true;
}

static size_t both_margins(const Layer *layer, size_t axis)
{
    const MarginOptions *options = layer->spec.options;
    return options->margins[axis][0] + options->margins[axis][1];
}

static bool build_padding(Layer *layer, Error *error)
{
    if (!layer_check_spatial_axes(layer, error))
        return false;
    Shape image = shape_as_image(layer->shape);
    for (size_t axis = 0; axis < 2; axis++)
        image.dims[axis] += both_margins(layer, axis);
    layer->shape = shape_from_image(image, layer->shape.rank);
    layer->range = interval_hull(layer->range, interval_point(0));
    layer->affine = true;
    return true;
}

static bool build_cropping(Layer *layer, Error *error)
{
    if (!layer_check_spatial_axes(layer, error))
        return false;
    Shape image = shape_as_image(layer->shape);
    for (size_t axis = 0; axis < 2; axis++) {
        if (both_margins(layer, axis) >= image.dims[axis])
            return fail_layer(error, layer, "cropping",
                              "cropping %zu from an axis of %zu leaves nothing of its input %s; "
                              "lower cropping",
                              both_margins(layer, axis), image.dims[axis],
                              format_shape(layer->shape).text);
        image.dims[axis] -= both_margins(layer, axis);
    }
    layer->shape = shape_from_image(image, layer->shape.rank);
    layer->affine = true;
    return true;
}

static Inset inset_of(const Layer *layer, Shape inner, Shape outer)
{
    const MarginOptions *options = layer->spec.options;
    return (Inset){.inner = inner,
                   .outer = outer,
                   .top = options->margins[0][0],
                   .left = options->margins[1][0]};
}

static Value *lower_padding(Graph *graph, const Layer *layer, LayerCall *call)
{
    Value *x = call->inputs[0];
    return emit_pad(graph, inset_of(layer, x->shape, layer->shape), x);
}

static Value *lower_cropping(Graph *graph, const Layer *layer, LayerCall *call)
{
    Value *x = call->inputs[0];
    return emit_crop(graph, inset_of(layer, layer->shape, x->shape), x);
}

/* ONNX's Pad lists what it adds before each axis, and then after each. It crops if that is
 * negative. */
static OnnxValue *margins_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *x, int64_t sign)
{
    const MarginOptions *options = layer->spec.options;
    size_t axes = layer->type->spatial_axes, rank = 1 + x->rank;
    int64_t pads[2 * (1 + MAX_RANK)] = {0};
    for (size_t axis = 0; axis < axes; axis++) {
        const size_t *margins = options->margins[2 - axes + axis];
        pads[onnx_axis(x, axis)] = sign * (int64_t)margins[0];
        pads[onnx_axis(x, axis) + rank] = sign * (int64_t)margins[1];
    }
    return ONNX_OP(onnx, "Pad", x, onnx_integers(onnx, (OnnxIntegers){pads, 2 * rank}));
}

static OnnxValue *padding_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    return margins_to_onnx(onnx, layer, inputs[0], 1);
}

static OnnxValue *cropping_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    return margins_to_onnx(onnx, layer, inputs[0], -1);
}

const LayerType layer_zero_padding1d = {
    .component = {.name = "ZeroPadding1D",
                  .help = "Adds steps of zeros at the ends of a sequence.",
                  .options = {.size = sizeof(MarginOptions), .fields = padding1d_fields}},
    .prefix = "zero_padding1d",
    .spatial_axes = 1,
    .keeps_range = true,
    .build = build_padding,
    .lower = lower_padding,
    .onnx = padding_to_onnx,
};

const LayerType layer_zero_padding2d = {
    .component = {.name = "ZeroPadding2D",
                  .help = "Adds zeros around an image.",
                  .options = {.size = sizeof(MarginOptions),
                              .fields = padding2d_fields,
                              .check = read_image_margins}},
    .prefix = "zero_padding2d",
    .spatial_axes = 2,
    .keeps_range = true,
    .build = build_padding,
    .lower = lower_padding,
    .onnx = padding_to_onnx,
};

const LayerType layer_cropping1d = {
    .component = {.name = "Cropping1D",
                  .help = "Cuts steps off the ends of a sequence.",
                  .options = {.size = sizeof(MarginOptions), .fields = cropping1d_fields}},
    .prefix = "cropping1d",
    .spatial_axes = 1,
    .keeps_range = true,
    .build = build_cropping,
    .lower = lower_cropping,
    .onnx = cropping_to_onnx,
};

const LayerType layer_cropping2d = {
    .component = {.name = "Cropping2D",
                  .help = "Cuts the edges off an image.",
                  .options = {.size = sizeof(MarginOptions),
                              .fields = cropping2d_fields,
                              .check = read_image_margins}},
    .prefix = "cropping2d",
    .spatial_axes = 2,
    .keeps_range = true,
    .build = build_cropping,
    .lower = lower_cropping,
    .onnx = cropping_to_onnx,
};
