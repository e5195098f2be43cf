/* What convolutions and pooling share: a window that slides over an image. */
#pragma once

#include "layers/layer.h"
#include "ops/conv/patches.h"

typedef enum Padding { PADDING_VALID, PADDING_SAME } Padding;

extern const char *const padding_names[];

#define PADDING_FIELD(Struct)                                                                      \
    {                                                                                              \
        FIELD(Struct, padding, CHOICE),                                                            \
            .fallback = "valid", .choices = padding_names,                                         \
            .help = "valid stays inside the image; same pads it to keep its size over the strides" \
    }

/* Keras's rule: any odd pixel of padding goes after the image. A valid window must fit. */
WindowAxis window_along(size_t in, size_t size, size_t stride, Padding padding);

/* Gives the latest ONNX node its strides and pads. */
void window_to_onnx(Onnx *onnx, WindowAxis down, WindowAxis across);

/* Whether the layer's input is an image. */
bool layer_takes_image(const Layer *layer, Error *error);

/* Whether a window of `size`, from the layer's option `key`, fits in its input. */
bool window_fits(const Layer *layer, const char *key, const size_t size[2], Padding padding,
                 Error *error);
