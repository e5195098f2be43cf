#include "features/image_form.h"

#include "ops/elementwise/activation.h"
#include "ops/loss/score.h"

/* Below these, a matrix or a square number of features is more likely a sequence or a table. */
enum { MIN_SQUARE_SIDE = 8, MIN_OBLONG_SIDE = 24, MIN_FLAT_SIDE = 16 };

static bool looks_like_image(size_t height, size_t width)
{
    size_t shorter = size_min(height, width), longer = size_max(height, width);
    if (height == width)
        return height >= MIN_SQUARE_SIDE;
    return shorter >= MIN_OBLONG_SIDE && longer <= 2 * shorter;
}

/* Samples of a port that are images by their own axes or files; or else rank 0. */
static Shape as_image(Shape shape, const PortDecoding *entry)
{
    if (shape.rank < 2 || shape.dims[0] < 2 || shape.dims[1] < 2)
        return (Shape){0};
    if (shape.rank == 3)
        return shape;
    bool has_files = entry && entry->traits.images;
    if (shape.rank == 2 && (has_files || looks_like_image(shape.dims[0], shape.dims[1])))
        return SHAPE(shape.dims[0], shape.dims[1], 1);
    return (Shape){0};
}

/* `size` values as a grey or coloured image with so many rows and columns; or else rank 0. */
static Shape fold(size_t size, size_t height, size_t width)
{
    size_t pixels = size_mul(height, width), channels = pixels ? size / pixels : 0;
    bool fits = channels * pixels == size && (channels == 1 || channels == 3 || channels == 4);
    return fits ? SHAPE(height, width, channels) : (Shape){0};
}

/* Finds the rows and columns of a flat image in its files, or else in the model's first input. */
static Shape unflatten(size_t size, const PortDecoding *entry, const Port *input,
                       const Decoding *decoding)
{
    if (entry && entry->pixels.height) {
        const PixelTraits *stored = &entry->pixels;
        return entry->options.transpose ? fold(size, stored->width, stored->height)
                                        : fold(size, stored->height, stored->width);
    }
    const PortDecoding *read = decoding_find(decoding, input);
    if (input->kind != PORT_VALUES || (read && read->options.features.count))
        return (Shape){0};
    Shape image = as_image(input->shape, read);
    if (image.rank)
        return fold(size, image.dims[0], image.dims[1]);
    size_t side = (size_t)llround(sqrt((double)size));
    bool has_bytes = entry && entry->pixels.bits == 8;
    bool is_same = input->shape.rank == 1 && input->shape.dims[0] == size;
    if (!is_same || side < (has_bytes ? MIN_SQUARE_SIDE : MIN_FLAT_SIDE))
        return (Shape){0};
    return fold(size, side, side);
}

static PixelKind kind_of(const Port *target)
{
    if (target->kind == PORT_VALUES)
        return PIXEL_VALUES;
    return target->kind == PORT_BINARY ? PIXEL_PROBABILITIES : PIXEL_CLASSES;
}

ImageForm image_form_of_output(const Model *model, const Objective *objective,
                               const Decoding *decoding, size_t output)
{
    const Layer *layer = model->outputs[output];
    const Port *target = &objective->ports[model->input_count + output];
    const PortDecoding *entry = decoding_find(decoding, target);
    if (layer->masked || (entry && (entry->options.window.length || entry->classes.count)))
        return (ImageForm){0};
    ImageForm form = {
        .kind = kind_of(target),
        .from_logits = objective->scores[output].form == FORM_LOGITS,
        .target = target,
    };
    Shape shape = layer->shape;
    if (form.kind == PIXEL_CLASSES) {
        form.classes = shape_last(shape);
        shape = shape.rank == 3 ? shape_with_last(shape, 1) : shape_without_last(shape);
    }
    bool is_flat = shape.rank == 1 && shape.dims[0] > 1;
    form.shape = is_flat ? unflatten(shape.dims[0], entry, &objective->ports[0], decoding)
                         : as_image(shape, entry);
    if (form.kind == PIXEL_CLASSES && (shape_last(form.shape) != 1 || layer->shape.rank > 3))
        return (ImageForm){0};
    return image_form_applies(&form) ? form : (ImageForm){0};
}

void image_form_read(const ImageForm *form, const float *output, float *pixels)
{
    bool needs_sigmoid = form->kind == PIXEL_PROBABILITIES && form->from_logits;
    for (size_t i = 0, size = shape_size(form->shape); i < size; i++) {
        if (form->kind == PIXEL_CLASSES)
            pixels[i] = (float)row_argmax(&output[i * form->classes], form->classes);
        else
            pixels[i] = needs_sigmoid ? sigmoid(output[i]) : output[i];
    }
}
