/* What the layers over images and sequences share. A sequence [steps, channels] is handled as an
 * image of one row, so each layer is written once for both. Its options have a value for each of
 * the two axes: a FIELD_PAIR for images, and a FIELD_SINGLE for sequences. */
#pragma once

#include "layers/layer.h"
#include "ops/conv/patches.h"

typedef enum Padding { PADDING_VALID, PADDING_SAME, PADDING_CAUSAL } Padding;

extern const char *const padding_names[], *const causal_padding_names[];

#define PADDING_FIELD(Struct)                                                                      \
    {                                                                                              \
        FIELD(Struct, padding, CHOICE),                                                            \
            .fallback = "valid", .choices = padding_names,                                         \
            .help = "valid stays inside the input; same pads it to keep its size over the strides" \
    }

/* Keras's rule: any odd pixel of padding goes after the image. A valid window must fit. */
WindowAxis window_along(size_t in, size_t size, size_t stride, Padding padding);

/* Gives the latest ONNX node an attribute with a value for each of the layer's spatial axes. */
void window_set_onnx_axes(Onnx *onnx, const Layer *layer, const char *name, size_t down,
                          size_t across);

/* Gives the latest ONNX node its strides and pads. */
void window_to_onnx(Onnx *onnx, const Layer *layer, WindowAxis down, WindowAxis across);

/* Whether the layer's input has the spatial axes that its type asks for, and then channels. */
bool layer_check_spatial_axes(const Layer *layer, Error *error);

/* Whether a window of `size`, from the layer's option `key`, fits in its input. */
bool window_fits(const Layer *layer, const char *key, const size_t size[2], Padding padding,
                 Error *error);
