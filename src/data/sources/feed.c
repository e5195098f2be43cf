#include "data/sources/feed.h"

#include "data/sources/csv_files.h"
#include "data/sources/feed_features.h"
#include "data/sources/feed_image.h"
#include "data/sources/feed_labels.h"
#include "data/sources/image_log.h"
#include "data/sources/source.h"
#include "features/units.h"

static void suggest_fit(const PortFeed *feed, Error *error)
{
    const Port *port = &feed->port;
    size_t stored = shape_size(feed->stored), size = shape_size(port->shape);
    if (port->is_target && port->kind == PORT_INDICES && stored == size_mul(size, port->classes))
        error_append(error, "; if these are one-hot rows, use the loss categorical_crossentropy");
    else if (port->kind == PORT_ONE_HOT && size == size_mul(stored, shape_last(port->shape)))
        error_append(error, "; if these are class numbers rather than one-hot rows, use the loss "
                            "sparse_categorical_crossentropy");
    else if (port->is_target && stored == 1 &&
             port->shape.rank >= (port->kind == PORT_INDICES ? 1 : 2))
        error_append(error, "; for one value a sample, put Flatten or a global pooling "
                            "before the last Dense");
    else if (port->is_target && stored == 1)
        error_append(error, "; give the output 1 unit, or for class numbers use the loss "
                            "sparse_categorical_crossentropy");
    else if (stored == 1 && port->shape.rank >= 2 && feed->source->format->name_rows)
        error_append(error, "; if these are the names of images, " CSV_FOLDER_HINT);
    else if (feed->stored.rank >= 2 && shape_fits(shape_transposed(feed->stored), port->shape))
        error_append(error, "; transpose: %s would fit",
                     feed->options.transpose ? "false" : "true");
    else if (feed->stored.rank == 1 && stored > size)
        error_append(error, "; choose %zu of the columns with {path: ..., columns: ...}", size);
}

static bool check_shape(const PortFeed *feed, Error *error)
{
    Shape shape = feed->stored;
    if (feed->options.transpose && shape.rank >= 2)
        shape = shape_transposed(shape);
    if (shape_fits(shape, feed->port.shape))
        return true;
    error_set(error, STATUS_DATA, "%s has samples of shape %s, but %s needs %s", feed->source->path,
              format_shape(shape.rank ? shape : SHAPE(1)).text, feed_port_name(feed).text,
              format_shape(feed->port.shape.rank ? feed->port.shape : SHAPE(1)).text);
    suggest_fit(feed, error);
    return false;
}

bool feed_is_verbatim(const PortFeed *feed)
{
    return !feed_changes_values(feed) && !feed->options.transpose && !feed_reads_names(feed);
}

static bool misplaced(const PortFeed *feed, const char *option, const char *needs, Error *error)
{
    return fail_at(error, tree_place(feed->options.written, option), "%s needs %s, unlike %s",
                   option, needs, feed->source->path);
}

/* Drops what was inherited but makes no sense for this source or this model. */
static void disown_unfit_options(PortFeed *feed)
{
    SourceSpec *options = &feed->options;
    MemoryPool *pool = feed->source->pool;
    /* An image is upright, however the training arrays lay. */
    if (source_spec_inherits(options, "transpose") && feed_has_images(feed) &&
        !feed->trained->traits.images)
        source_spec_set(pool, options, "transpose", NULL);
    if (!feed->source->learns || !source_spec_inherits(options, "resize"))
        return;
    /* Initial weights may come from a model for another size of image. */
    Shape shape = feed->port.shape;
    if (options->transpose && shape.rank >= 2)
        shape = shape_transposed(shape);
    if (shape.rank == 3 &&
        (shape.dims[0] != options->resize[0] || shape.dims[1] != options->resize[1]))
        source_spec_set(pool, options, "resize", NULL);
}

/* The samples stay in the file's units: see train/setup/standardize.h. */
static bool check_standardize(PortFeed *feed, Error *error)
{
    SourceSpec *options = &feed->options;
    bool applies = feed->port.is_target && feed->port.kind == PORT_VALUES && !feed->is_weight;
    if (!applies && source_spec_inherits(options, "standardize"))
        source_spec_set(feed->source->pool, options, "standardize", NULL);
    if (!options->standardize)
        return true;
    Place place = tree_place(options->written, "standardize");
    if (!applies)
        return fail_at(error, place,
                       "standardize is for the targets of a regression, unlike %s; remove it%s",
                       feed_port_name(feed).text,
                       feed->port.is_target ? "" : ", and use a Normalization layer");
    if (!feed->source->learns && !(feed->trained && feed->trained->options.standardize))
        return fail_at(error, place,
                       "the training targets of %s are not standardized, so these cannot be; set "
                       "standardize on those alone",
                       feed_port_name(feed).text);
    return true;
}

bool feed_prepare(PortFeed *feed, Error *error)
{
    SourceSpec *options = &feed->options;
    disown_unfit_options(feed);
    static const char *const for_images[] = {"resize", "color_mode", "exif_orientation"};
    for (size_t i = 0; i < COUNT_OF(for_images); i++)
        if (!feed_has_images(feed) && source_spec_has(options, for_images[i]))
            return misplaced(feed, for_images[i], "PNG or JPEG images", error);
    if (feed->content == CONTENT_CELLS)
        return feed_prepare_features(feed, error);
    if (!check_standardize(feed, error))
        return false;
    if (!feed_prepare_labels(feed, error))
        return false;
    if (options->transpose && feed->stored.rank < 2 && feed->port.shape.rank < 2)
        return misplaced(feed, "transpose", "samples with two axes", error);
    if (feed->content == CONTENT_NUMBERS && !feed_reads_names(feed) && !check_shape(feed, error))
        return false;
    if (feed_has_images(feed) && !feed_image_prepare(feed, error))
        return false;
    bool stays_bytes = feed->is_bytes && !feed_changes_values(feed) && !feed_reads_names(feed);
    feed->dtype = stays_bytes ? DTYPE_U8 : DTYPE_F32;
    return true;
}

static float value_at(const PortFeed *feed, const void *sample, size_t index)
{
    return feed->dtype == DTYPE_U8 ? (float)((const uint8_t *)sample)[index]
                                   : ((const float *)sample)[index];
}

/* The fix for a training label depends on all the others: see scan_advise_on_labels. */
static bool is_advised_later(const PortFeed *feed)
{
    return feed->source->learns && feed_has_labels(feed);
}

static bool check_index(const PortFeed *feed, double value, Error *error)
{
    const Port *port = &feed->port;
    if (port_has_index(port, value))
        return true;
    long offset = feed->options.label_offset;
    error_set(error, STATUS_DATA, "the %s is %.9g", port->is_target ? "label" : "index",
              value + (double)offset);
    if (offset)
        error_append(error, ", or %.9g after label_offset", value);
    error_append(error, ", but %s takes %zu classes, the whole numbers 0 to %zu",
                 feed_port_name(feed).text, port->classes, port->classes - 1);
    if (value != floor(value) || !port->is_target || is_advised_later(feed))
        return false;
    if (value == UINT8_MAX && port->classes == 2 && port->shape.rank >= 2) {
        error_append(error, "; for a mask of 0 and 255, set scale: 1/255");
        return false;
    }
    long first = offset < 0 ? 1 : offset + 1;
    if (value == (double)port->classes)
        error_append(error, "; if the labels start at %ld, set label_offset: %ld", first, first);
    else
        error_append(error, "; set label_offset to the label of the first class");
    if (value > 0)
        error_append(error, ", or else give the output more units");
    return false;
}

static bool check_value(const PortFeed *feed, float value, size_t index, Error *error)
{
    const Port *port = &feed->port;
    if (!isfinite(value))
        return fail(error, STATUS_DATA, "value %zu is %s; remove the row or fill the value in",
                    index + 1, isnan(value) ? "NaN" : "infinite, or too large for float32");
    if (port->kind == PORT_INDICES)
        return check_index(feed, value, error);
    if (port->kind == PORT_VALUES || (value >= 0 && value <= 1))
        return true;
    error_set(error, STATUS_DATA, "a target is %.9g, but the loss of %s needs values from 0 to 1",
              value, feed_port_name(feed).text);
    if (value == 2 && port->kind == PORT_BINARY && !is_advised_later(feed))
        error_append(error, "; for labels 1 and 2, set label_offset: 1");
    else if (value == UINT8_MAX)
        error_append(error, "; set scale: 1/255");
    return false;
}

bool feed_check(const PortFeed *feed, const void *sample, Error *error)
{
    size_t size = shape_size(feed->port.shape);
    if (feed->is_weight && value_at(feed, sample, 0) < 0)
        return fail(error, STATUS_DATA, "the sample_weight is %.9g, but must not be negative",
                    value_at(feed, sample, 0));
    if (feed->port.kind == PORT_VALUES &&
        (feed->dtype == DTYPE_U8 || elements_are_finite(sample, size)))
        return true;
    for (size_t i = 0; i < size; i++)
        if (!check_value(feed, value_at(feed, sample, i), i, error))
            return false;
    return true;
}

uint32_t feed_class(const PortFeed *feed, const void *sample)
{
    if (feed->port.kind != PORT_ONE_HOT)
        return (uint32_t)lrintf(value_at(feed, sample, 0));
    uint32_t best = 0;
    for (uint32_t i = 1; i < shape_last(feed->port.shape); i++)
        if (value_at(feed, sample, i) > value_at(feed, sample, best))
            best = i;
    return best;
}

static bool convert_numbers(const PortFeed *feed, RawValue value, void *out, Error *error)
{
    size_t size = shape_size(feed->port.shape), count = value.bytes.size / value.element.size;
    if (count != size)
        return fail(error, STATUS_DATA, "there are %zu values, but %s needs %zu, of shape %s",
                    count, feed_port_name(feed).text, size, format_shape(feed->port.shape).text);
    if (feed->dtype == DTYPE_U8)
        memcpy(out, value.bytes.data, size);
    else
        elements_to_floats(value.element, value.bytes.data, size, out);
    return true;
}

static bool convert(const PortFeed *feed, RawValue value, MemoryPool *scratch, void *out,
                    unsigned *changes, Error *error)
{
    if (feed_has_images(feed))
        return feed_image_convert(feed, value.bytes, scratch, out, changes, error);
    if (feed_reads_names(feed))
        return feed_convert_label(feed, value, scratch, out, error);
    return convert_numbers(feed, value, out, error);
}

static void transpose(const PortFeed *feed, MemoryPool *scratch, char *sample)
{
    Shape shape = feed->stored.rank >= 2 ? feed->stored : shape_transposed(feed->port.shape);
    size_t bytes = feed_sample_bytes(feed), height = shape.dims[0], width = shape.dims[1];
    size_t cell = bytes / (height * width);
    const char *stored = pool_copy(scratch, sample, bytes);
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++)
            memcpy(sample + (x * height + y) * cell, stored + (y * width + x) * cell, cell);
}

bool feed_convert(const PortFeed *feed, RawValue value, size_t row, MemoryPool *scratch, void *out,
                  Error *error)
{
    if (feed->dtype == DTYPE_F64)
        return feed_convert_features(feed, value, scratch, out, error);
    unsigned changes = 0;
    if (!convert(feed, value, scratch, out, &changes, error))
        return false;
    if (feed->options.transpose)
        transpose(feed, scratch, out);
    if (!feed->classes.count && !feed->options.separator)
        units_apply(&feed->options, out, shape_size(feed->port.shape));
    if (!feed_check(feed, out, error)) {
        feed_image_explain(changes, error);
        return false;
    }
    if (feed->image_log)
        image_log_add(feed->image_log, row, changes);
    return true;
}
