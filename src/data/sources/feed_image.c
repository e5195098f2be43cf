#include "data/sources/feed_image.h"

static const size_t channels_of_mode[] = {
    [COLOR_MODE_AUTO] = 0, [COLOR_MODE_GRAYSCALE] = 1, [COLOR_MODE_RGB] = 3, [COLOR_MODE_RGBA] = 4};

/* 1, 3 or 4; or 0 if only the size of an image can tell. */
static size_t channels_of_port(const PortFeed *feed)
{
    Shape shape = feed->port.shape;
    const size_t *resize = feed->options.resize;
    size_t channels = 0;
    if (shape.rank >= 3)
        channels = shape_last(shape);
    else if (resize[0])
        channels = shape_size(shape) / (resize[0] * resize[1]);
    return channels == 1 || channels == 3 || channels == 4 ? channels : 0;
}

/* A mask's colours are only for people to look at. A scale shows that its shades are meant. */
static PaletteUse palette_use(const PortFeed *feed)
{
    if (feed->port.kind == PORT_INDICES)
        return PALETTE_INDICES;
    if (feed->port.kind == PORT_BINARY && isnan(feed->options.scale))
        return PALETTE_INDICES_IF_COLOURED;
    return PALETTE_LOOKED_UP;
}

/* Inputs have 8 bits, as in Keras, unless they ask for more; targets have what their files have. */
static ImageRequest image_request(const PortFeed *feed)
{
    const SourceSpec *options = &feed->options;
    size_t depth = source_spec_dtype(options).size, stated = channels_of_mode[options->color_mode];
    return (ImageRequest){
        .channels = stated ? stated : channels_of_port(feed),
        .values = options->resize[0] ? 0 : shape_size(feed->port.shape),
        .keeps_depth = depth ? depth > 1 : feed->port.is_target && !feed->copied,
        .palette = palette_use(feed),
        .turns_upright = options->exif_orientation == EXIF_ORIENTATION_APPLY,
        .ignores_colour = stated != 0,
    };
}

bool feed_image_prepare(PortFeed *feed, Error *error)
{
    const SourceSpec *options = &feed->options;
    size_t stated = channels_of_mode[options->color_mode], needed = channels_of_port(feed);
    if (stated && needed && stated != needed)
        return fail_at(error, tree_place(options->written, "color_mode"),
                       "this color_mode gives %zu channel%s, but %s has %zu; change one of them",
                       stated, stated == 1 ? "" : "s", feed_port_name(feed).text, needed);
    feed->is_bytes = !options->resize[0] && !image_request(feed).keeps_depth;
    return true;
}

static bool check_shape(const PortFeed *feed, Shape shape, unsigned changes, Error *error)
{
    Shape wanted = feed->port.shape;
    if (shape_fits(feed->options.transpose ? shape_transposed(shape) : shape, wanted))
        return true;
    error_set(error, STATUS_DATA, "the image %s shape %s, but %s needs %s",
              feed->options.resize[0] ? "is resized to" : "has", format_shape(shape).text,
              feed_port_name(feed).text, format_shape(wanted).text);
    if ((changes & IMAGE_LOST_ORIENTATION) && shape_fits(shape_transposed(shape), wanted))
        error_append(error, "; it is stored on its side, so set exif_orientation: apply");
    else if (wanted.rank == 2 || (wanted.rank == 3 && shape_last(wanted) == shape.dims[2]))
        error_append(error, "; write the source as {path: ..., resize: [%zu, %zu]}", wanted.dims[0],
                     wanted.dims[1]);
    return false;
}

static bool convert_encoded(const PortFeed *feed, Bytes encoded, MemoryPool *scratch, void *out,
                            unsigned *changes, Error *error)
{
    Image image;
    if (!image_decode(scratch, encoded, image_request(feed), &image, error))
        return false;
    *changes = image.changes;
    const size_t *resize = feed->options.resize;
    size_t height = resize[0] ? resize[0] : image.height;
    size_t width = resize[0] ? resize[1] : image.width;
    if (!check_shape(feed, SHAPE(height, width, image.channels), image.changes, error))
        return false;
    size_t count = height * width * image.channels;
    Element element = {.kind = ELEMENT_UNSIGNED, .size = image_value_size(&image)};
    if (height != image.height || width != image.width)
        image_resize(&image, height, width, feed->port.kind == PORT_INDICES, out);
    else if (feed->dtype == DTYPE_U8)
        memcpy(out, image.pixels, count);
    else
        elements_to_floats(element, image.pixels, count, out);
    return true;
}

bool feed_image_convert(const PortFeed *feed, Bytes stored, MemoryPool *scratch, void *out,
                        unsigned *changes, Error *error)
{
    if (feed->content == CONTENT_IMAGE)
        return convert_encoded(feed, stored, scratch, out, changes, error);
    const char *path = stored.data;
    Bytes encoded;
    if (!image_read(scratch, path, &encoded, error))
        return false;
    if (convert_encoded(feed, encoded, scratch, out, changes, error))
        return true;
    error_prepend(error, "%s: ", path);
    return false;
}

bool feed_image_decode(const PortFeed *feed, Bytes stored, MemoryPool *scratch, Image *image,
                       Error *error)
{
    Bytes encoded = stored;
    if (feed->content == CONTENT_IMAGE_PATH && !image_read(scratch, stored.data, &encoded, error))
        return false;
    return image_decode(scratch, encoded, image_request(feed), image, error);
}

void feed_image_explain(unsigned changes, Error *error)
{
    if (changes & IMAGE_KEPT_INDICES)
        error_append(error, " (the values are the indices of the image's palette)");
    if (changes & IMAGE_LOST_COLOUR)
        error_append(error, " (the values are the image's colours turned to grey; save a mask in "
                            "grey or with a palette)");
}
