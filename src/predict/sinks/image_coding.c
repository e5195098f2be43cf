#include "predict/sinks/image_coding.h"

enum { PALETTE_BYTES = 3 * 256 };

/* Bilevel pixels are decoded as 0 and 255. */
static double top_of(const ImageCoding *coding)
{
    return coding->bits == 16 ? UINT16_MAX : UINT8_MAX;
}

static double to_pixel(const ImageCoding *coding, double value)
{
    return (value - coding->units.offset) / coding->units.scale;
}

/* Makes black and white stand for `low` and `high` of the file's units. */
static void stretch(ImageCoding *coding, double low, double high, size_t bits)
{
    coding->bits = bits;
    coding->is_stretched = true;
    coding->units.offset += low * coding->units.scale;
    coding->units.scale *= (high - low) / top_of(coding);
}

/* For targets that were neither images nor whole numbers. The usual ranges are told from the values
 * that were seen, and any other gets 16 bits where viewers can show them. */
static void choose_range(ImageCoding *coding, const PixelTraits *stored)
{
    double low = stored->low, high = stored->high;
    bool is_grey = image_coding_planes(coding) == shape_last(coding->form.shape);
    if (!(low < high)) {
        coding->units = (Units){.scale = 1};
        stretch(coding, 0, 1, 8);
    } else if (low >= 0 && high <= 1) {
        stretch(coding, 0, 1, 8);
    } else if (low >= -1 && high <= 1) {
        stretch(coding, -1, 1, 8);
    } else if (low >= 0 && high > INT8_MAX && high <= UINT8_MAX && high == floor(high)) {
        coding->bits = 8;
    } else {
        stretch(coding, low, high, is_grey ? 16 : 8);
    }
}

/* These two are for an older record whose training files are gone. */
static bool suggests_pixels(const PortDecoding *entry)
{
    return entry && (entry->traits.images || fabs(entry->options.scale) < 1);
}

/* Nobody divides 8 bits by more than 256. */
static size_t guess_bits(const PortDecoding *entry)
{
    size_t stated = source_spec_dtype(&entry->options).size;
    if (stated)
        return stated > 1 ? 16 : 8;
    return fabs(entry->options.scale) < 1.0 / 256 ? 16 : 8;
}

/* A file's palette may end with the last index that it uses. */
static Bytes whole_palette(MemoryPool *pool, Bytes palette)
{
    uint8_t *whole = pool_alloc(pool, PALETTE_BYTES, 1);
    for (size_t i = 0; i < PALETTE_BYTES; i++)
        whole[i] = i < palette.size ? ((const uint8_t *)palette.data)[i] : (uint8_t)(i / 3);
    return (Bytes){whole, PALETTE_BYTES};
}

ImageCoding image_coding_new(MemoryPool *pool, ImageForm form, const Decoding *decoding)
{
    if (!image_form_applies(&form))
        return (ImageCoding){0};
    const PortDecoding *entry = decoding_find(decoding, form.target);
    PixelTraits stored = entry ? entry->pixels : (PixelTraits){0};
    ImageCoding coding = {
        .form = form,
        .bits = stored.bits,
        .units = units_of_port(decoding, form.target),
        .transposed = entry && entry->options.transpose,
    };
    if (entry)
        coding.units.offset -= (double)entry->options.label_offset * coding.units.scale;
    if (form.target->kind == PORT_ONE_HOT)
        coding.units = (Units){.scale = 1};

    if (form.kind == PIXEL_CLASSES) {
        bool needs_depth = to_pixel(&coding, (double)form.classes - 1) > UINT8_MAX + 0.5;
        coding.bits = needs_depth || stored.bits == 16 ? 16 : 8;
    } else if (!pixel_traits_are_known(&stored) && suggests_pixels(entry)) {
        coding.bits = guess_bits(entry);
    } else if (!stored.bits) {
        choose_range(&coding, &stored);
    }
    bool has_one_channel = shape_last(form.shape) == 1;
    if (coding.bits == 1 && !has_one_channel)
        coding.bits = 8;
    if (stored.palette.size && coding.bits == 8 && has_one_channel)
        coding.palette = whole_palette(pool, stored.palette);
    return coding;
}

size_t image_coding_planes(const ImageCoding *coding)
{
    size_t channels = shape_last(coding->form.shape);
    return channels == 3 || channels == 4 ? 1 : channels;
}

static void set_value(const Image *image, size_t index, double value, double top)
{
    long level = value > 0 ? lround(fmin(value, top)) : 0; /* NaN is black */
    if (image->is_deep)
        ((uint16_t *)image->pixels)[index] = (uint16_t)level;
    else
        ((uint8_t *)image->pixels)[index] = (uint8_t)(image->is_bilevel ? level > INT8_MAX : level);
}

Image image_coding_apply(MemoryPool *pool, const ImageCoding *coding, const float *pixels,
                         size_t plane, size_t *far_out)
{
    Shape shape = coding->form.shape;
    Shape stored = coding->transposed ? shape_transposed(shape) : shape;
    Image image = {
        .height = stored.dims[0],
        .width = stored.dims[1],
        .channels = shape.dims[2] / image_coding_planes(coding),
        .is_deep = coding->bits == 16,
        .is_bilevel = coding->bits == 1,
        .palette = coding->palette,
    };
    size_t count = image.height * image.width;
    image.pixels = pool_alloc(pool, count * image.channels, image_value_size(&image));
    double top = top_of(coding);
    for (size_t i = 0; i < count; i++) {
        size_t from = coding->transposed ? i % image.width * image.height + i / image.width : i;
        for (size_t channel = 0; channel < image.channels; channel++) {
            double value = to_pixel(coding, pixels[from * shape.dims[2] + plane + channel]);
            *far_out += value < -top || value > 2 * top;
            set_value(&image, i * image.channels + channel, value, top);
        }
    }
    return image;
}
