#include "data/input_shapes.h"

#include "data/pipeline/steps.h"
#include "data/sources/long_text.h"
#include "features/feature.h"
#include "features/text/text_options.h"
#include "formats/image/image.h"

enum { IMAGES_SEEN = 32 }; /* to tell a set of grey images from one that begins with some */

static bool decode_image(const PortFeed *feed, const RawRecord *record, size_t column_count,
                         MemoryPool *pool, Image *image)
{
    bool *wanted = pool_alloc(pool, column_count, sizeof *wanted);
    RawValue *values = pool_alloc(pool, column_count, sizeof *values);
    wanted[feed->column] = true;
    Error ignored; /* it is reported, or the sample skipped, when the data is read */
    if (!feed->source->format->pick(feed->source, record, wanted, pool, values, &ignored))
        return false;
    Bytes encoded = values[feed->column].bytes;
    if (feed->content == CONTENT_IMAGE_PATH && !image_read(pool, encoded.data, &encoded, &ignored))
        return false;
    ImageRequest request = {
        .channels = 3,
        .turns_upright = feed->options.exif_orientation == EXIF_ORIENTATION_APPLY,
    };
    return image_decode(pool, encoded, request, image, &ignored);
}

/* The size of the first image, with one channel if those seen are all grey. */
static Shape shape_of_images(const PortFeed *feed, size_t column_count)
{
    Shape shape = {0};
    SourceCursor cursor = {0};
    RawRecord record;
    Error ignored; /* as in decode_image */
    while (cursor.row < IMAGES_SEEN && source_next(feed->source, &cursor, &record, &ignored) &&
           !cursor.ended) {
        MemoryPool pool = {0};
        Image image;
        if (decode_image(feed, &record, column_count, &pool, &image)) {
            if (!shape.rank)
                shape = SHAPE(image.height, image.width, 1);
            if (!(image.changes & IMAGE_REPEATED_GREY))
                shape.dims[2] = 3;
        }
        pool_free(&pool);
    }
    stream_close(cursor.stream);
    return shape;
}

/* Of a text, what the spec states; otherwise 1, which may be too few. */
static size_t least_width(const List *features, bool *has_open_text)
{
    size_t width = 0;
    for (size_t i = 0; i < features->count; i++) {
        const Component *feature = &LIST_AT(*features, Component, i);
        const TextOptions *text =
            ((const FeatureType *)feature->type)->is_text ? feature->options : NULL;
        bool is_stated = text && text->output_sequence_length > 0;
        width += is_stated ? (size_t)text->output_sequence_length : 1;
        *has_open_text |= text && !is_stated;
    }
    return width;
}

static Shape shape_of_feed(const PortFeed *feed, size_t column_count, bool *has_open_text)
{
    static const size_t channels[] = {
        [COLOR_MODE_GRAYSCALE] = 1, [COLOR_MODE_RGB] = 3, [COLOR_MODE_RGBA] = 4};
    const SourceSpec *options = &feed->options;
    if (feed_reads_tokens(feed))
        return SHAPE(window_steps(&options->window));
    Shape shape = feed->stored;
    if (feed_has_images(feed)) {
        shape = shape_of_images(feed, column_count);
        if (options->resize[0])
            memcpy(shape.dims, options->resize, sizeof options->resize);
        if (options->color_mode != COLOR_MODE_AUTO)
            shape.dims[2] = channels[options->color_mode];
    } else if (options->features.count) {
        shape = SHAPE(least_width(&options->features, has_open_text));
    } else if (!shape.rank) {
        shape = SHAPE(1);
    }
    if (options->transpose && shape.rank >= 2)
        shape = shape_transposed(shape);
    return window_sample_shape(&options->window, shape);
}

bool data_find_input_shapes(const DataSpec *spec, const DataRequest *request, FoundShape *found,
                            Error *error)
{
    MemoryPool pool = {0};
    Port *ports = pool_copy(&pool, request->ports, request->port_count * sizeof *ports);
    for (size_t i = 0; i < request->port_count; i++)
        if (!ports[i].is_target && !ports[i].shape.rank)
            ports[i].shape = FEED_OPEN_SHAPE;
    DataRequest data = *request;
    data.ports = ports;
    StoreRequest files = {
        .data = &data, .files = &spec->train, .split = SPLIT_TRAIN, .dir = spec->dir};
    SampleStore *store = store_peek(&files, error);
    for (size_t i = 0; store && i < request->port_count; i++) {
        const PortFeed *feed = &store->feeds[i];
        if (ports[i].is_target)
            continue;
        found[i].has_features = feed->options.features.count > 0;
        if (request->ports[i].shape.rank)
            continue;
        found[i].shape = shape_of_feed(feed, store->feed_count, &found[i].has_open_text);
        found[i].has_window = feed->options.window.length > 0;
    }
    pool_free(&pool);
    if (!store)
        return false;
    store_release(store);
    return true;
}
