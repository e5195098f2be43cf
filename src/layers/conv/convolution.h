/* What the plain convolutions share with the depthwise and separable ones. */
#pragma once

#include "layers/conv/window.h"

/* Each type of layer has some of these. */
typedef struct ConvOptions {
    long filters, groups, depth_multiplier;
    size_t kernel_size[2], strides[2], dilation_rate[2];
    Padding padding;
    Activation activation;
    bool use_bias;
    WeightOptions kernel, depthwise, pointwise, bias;
} ConvOptions;

/* clang-format off */
#define CONV_FILTERS_FIELD \
    {FIELD(ConvOptions, filters, INT), .range = AT_LEAST(1), .help = "the channels of the output"}

#define CONV_WINDOW_FIELDS(EXTENTS, size_help, padding_field) \
    {FIELD(ConvOptions, kernel_size, EXTENTS), .help = (size_help)}, \
    {FIELD(ConvOptions, strides, EXTENTS), .fallback = "1", .help = "how far the window moves"}, \
    padding_field(ConvOptions), \
    {FIELD(ConvOptions, dilation_rate, EXTENTS), .fallback = "1", \
     .help = "how far apart the window's cells are"}

#define CONV_IMAGE_FIELDS CONV_WINDOW_FIELDS(PAIR, "the window's height and width", PADDING_FIELD)
#define CONV_SEQUENCE_FIELDS(padding_field) \
    CONV_WINDOW_FIELDS(SINGLE, "the window's length", padding_field)

#define CONV_RESULT_FIELDS \
    ACTIVATION_FIELD(ConvOptions), \
    {FIELD(ConvOptions, use_bias, BOOL), .fallback = "true", .help = "add a bias"}

#define CAUSAL_PADDING_FIELD(Struct) \
    {FIELD(Struct, padding, CHOICE), .fallback = "valid", .choices = causal_padding_names, \
     .help = "valid stays inside the input; same pads it to keep its length over the strides; " \
             "causal pads only its start, so that no step sees a later one"}
/* clang-format on */

bool conv_check_options(void *record, const Tree *written, Error *error);

/* Whether the layer's input has the axes and the size that its window needs. */
bool conv_check_input(const Layer *layer, Error *error);

/* Whether offsets into that convolution's padded image fit in 32 bits. */
bool conv_check_size(const Layer *layer, ConvShape conv, Error *error);

/* The convolution of the layer's input with its window. */
ConvShape conv_over_input(const Layer *layer, size_t filters, size_t groups);

/* [window..., in, out], with an axis of the window for each of the layer's spatial axes. */
Shape conv_kernel_shape(const Layer *layer, const size_t window[2], size_t in, size_t out);

/* Once the layer has its shape and its kernels: adds its bias, and sets its traits. */
void conv_finish(Layer *layer);

/* A Conv or a ConvTranspose with the layer's weight `kernel`. `bias` may be null. */
OnnxValue *conv_to_onnx(Onnx *onnx, const Layer *layer, const char *op_type, ConvShape shape,
                        OnnxValue *x, const char *kernel, OnnxValue *bias);
