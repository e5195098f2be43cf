/* Which outputs of a model are images, and what their pixels stand for. */
#pragma once

#include "features/units.h"

typedef enum PixelKind {
    PIXEL_VALUES,
    PIXEL_PROBABILITIES, /* of a mask, or of any image under binary cross-entropy */
    PIXEL_CLASSES,
} PixelKind;

/* Zero is that of an output that is no image. */
typedef struct ImageForm {
    Shape shape; /* [height, width, channels]; a class takes one channel */
    PixelKind kind;
    size_t classes;
    bool from_logits;
    const Port *target;
} ImageForm;

static inline bool image_form_applies(const ImageForm *form)
{
    return form->shape.rank != 0;
}

/* An output of three axes is an image. So is one of fewer, if its targets were image files or its
 * shape is that of an image that the model reads. */
ImageForm image_form_of_output(const Model *model, const Objective *objective,
                               const Decoding *decoding, size_t output);

/* Fills `pixels`, of the form's shape, with the classes, probabilities or values that one sample's
 * `output` stands for. Values stay in the model's units. */
void image_form_read(const ImageForm *form, const float *output, float *pixels);
