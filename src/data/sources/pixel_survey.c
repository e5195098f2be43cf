#include "data/sources/pixel_survey.h"

#include "data/sources/feed_image.h"
#include "data/sources/source.h"

/* Numbers are quick to read, and more of them give a truer range. */
enum { SURVEYED_IMAGES = 8, SURVEYED_ARRAYS = 1000, MIN_FLAT_IMAGE = 64 };

typedef struct PixelSurvey {
    MemoryPool *pool;
    const PortFeed *feed;
    PixelTraits traits;
    Element element; /* of numbers */
} PixelSurvey;

static void add_image(PixelSurvey *survey, Bytes stored, MemoryPool *scratch)
{
    Image image;
    Error ignored; /* the pass that needs the image says what is wrong with it */
    if (!feed_image_decode(survey->feed, stored, scratch, &image, &ignored))
        return;
    PixelTraits *traits = &survey->traits;
    const size_t *resize = survey->feed->options.resize;
    traits->bits = size_max(traits->bits, image.is_bilevel ? 1 : 8 * image_value_size(&image));
    traits->height = resize[0] ? resize[0] : image.height;
    traits->width = resize[0] ? resize[1] : image.width;
    if (image.palette.size > traits->palette.size)
        traits->palette = (Bytes){pool_copy(survey->pool, image.palette.data, image.palette.size),
                                  image.palette.size};
}

static void add_numbers(PixelSurvey *survey, RawValue value, MemoryPool *scratch)
{
    PixelTraits *traits = &survey->traits;
    size_t count = value.bytes.size / value.element.size;
    float *numbers = pool_alloc(scratch, count, sizeof *numbers);
    elements_to_floats(value.element, value.bytes.data, count, numbers);
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(numbers[i]))
            continue;
        traits->low = numbers[i] < traits->low ? numbers[i] : traits->low;
        traits->high = numbers[i] > traits->high ? numbers[i] : traits->high;
    }
    survey->element = value.element;
}

static void add_record(PixelSurvey *survey, const RawRecord *record)
{
    const PortFeed *feed = survey->feed;
    MemoryPool scratch = {0};
    RawValue value;
    if (source_pick_one(feed, record, &scratch, &value)) {
        if (feed_has_images(feed))
            add_image(survey, value.bytes, &scratch);
        else
            add_numbers(survey, value, &scratch);
    }
    pool_free(&scratch);
}

static bool may_be_image(const PortFeed *feed)
{
    const Port *port = &feed->port;
    if (!port->is_target || feed->options.window.length)
        return false;
    if (feed_has_images(feed))
        return true;
    bool has_values = port->kind == PORT_VALUES || port->kind == PORT_BINARY;
    bool has_room = port->shape.rank == 3 || shape_size(port->shape) >= MIN_FLAT_IMAGE;
    return feed->content == CONTENT_NUMBERS && !feed->classes.count && has_values && has_room;
}

/* 0 unless the numbers are whole ones that a PNG can hold. */
static size_t bits_of_numbers(const PixelSurvey *survey)
{
    Element element = survey->element;
    const PixelTraits *traits = &survey->traits;
    if (element.kind == ELEMENT_UNSIGNED && element.size <= sizeof(uint16_t))
        return 8 * element.size;
    if (element.kind == ELEMENT_FLOAT || traits->low < 0 || traits->high > UINT16_MAX)
        return 0;
    return traits->high > UINT8_MAX ? 16 : 8;
}

PixelTraits pixel_survey(MemoryPool *pool, const PortFeed *feed)
{
    if (!may_be_image(feed))
        return (PixelTraits){0};
    PixelSurvey survey = {
        .pool = pool,
        .feed = feed,
        .traits = {.low = INFINITY, .high = -INFINITY},
    };
    size_t wanted = feed_has_images(feed) ? SURVEYED_IMAGES : SURVEYED_ARRAYS;
    SourceCursor cursor = {0};
    for (size_t i = 0; i < wanted; i++) {
        RawRecord record;
        Error ignored; /* as in add_image */
        if (!source_next(feed->source, &cursor, &record, &ignored) || cursor.ended)
            break;
        add_record(&survey, &record);
    }
    stream_close(cursor.stream);
    if (!feed_has_images(feed))
        survey.traits.bits = bits_of_numbers(&survey);
    if (survey.traits.bits)
        survey.traits.low = survey.traits.high = 0;
    return survey.traits;
}
