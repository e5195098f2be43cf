/* TFRecord shards of tf.train.Example as a source. The first valid record says what each feature
 * holds. */
#include "base/text/hint.h"
#include "data/sources/source.h"
#include "formats/image/image.h"
#include "formats/magic.h"
#include "formats/text/cell.h"
#include "formats/tfrecord/example.h"
#include "formats/tfrecord/record.h"

enum { MAX_PROBES = 100 }; /* records among which a valid one is looked for */

/* Moves on to a shard that has bytes left, and shows them; none after the last shard. */
static bool peek_shards(const DataSource *source, SourceCursor *cursor, Bytes *ahead, Error *error)
{
    *ahead = (Bytes){0};
    while (cursor->file < source->file_count) {
        if (!cursor->stream)
            cursor->stream = stream_open(source->files[cursor->file], NULL, error);
        if (!cursor->stream)
            return false;
        if (!stream_peek(cursor->stream, TFRECORD_HEAD_SIZE, ahead, error))
            return false;
        if (ahead->size)
            break;
        stream_close(cursor->stream);
        *cursor = (SourceCursor){.row = cursor->row, .file = cursor->file + 1};
    }
    return true;
}

static bool tfrecord_next(const DataSource *source, SourceCursor *cursor, RawRecord *record,
                          Error *error)
{
    Bytes ahead;
    if (!peek_shards(source, cursor, &ahead, error))
        return false;
    cursor->ended = !ahead.size;
    if (cursor->ended)
        return true;
    record->file = cursor->file;
    record->place = cursor->place++;
    size_t size;
    if (!tfrecord_size(ahead, &size, error)) {
        source_locate_error(source, record, error);
        return false;
    }
    /* A record that is cut short goes on as it is, and is refused or skipped like any bad one. */
    if (!stream_peek(cursor->stream, size, &record->bytes, error))
        return false;
    record->bytes.size = size_min(record->bytes.size, size);
    stream_consume(cursor->stream, record->bytes.size);
    return true;
}

/* Null on failure. */
static const TfExample *parse_record(MemoryPool *pool, const RawRecord *record, Error *error)
{
    Bytes message;
    if (!tfrecord_message(record->bytes, &message, error))
        return NULL;
    return tf_example_parse(pool, message, error);
}

static bool has_feature(const TfExample *example, const char *key)
{
    return tf_example_get(example, key).kind != TF_FEATURE_ABSENT;
}

static bool no_such_feature(const TfExample *example, const PortFeed *feed, Error *error)
{
    const char *key = feed->options.key;
    if (key)
        error_set(error, STATUS_DATA, "there is no feature '%s'", key);
    else
        error_set(error, STATUS_DATA, "say which feature is for %s, with {path: ..., key: NAME}",
                  feed_port_name(feed).text);
    Hint hint = {.given = key ? key : ""};
    for (size_t i = 0; i < example->count; i++)
        hint_offer(&hint, example->entries[i].key);
    hint_explain_fully(&hint, error);
    return false;
}

/* Numbers or a string. */
static bool get_feature(const TfExample *example, const PortFeed *feed, TfFeature *feature,
                        Error *error)
{
    const char *key = feed->options.key;
    *feature = key ? tf_example_get(example, key) : (TfFeature){.kind = TF_FEATURE_ABSENT};
    if (feature->kind == TF_FEATURE_ABSENT)
        return no_such_feature(example, feed, error);
    if (feature->kind == TF_FEATURE_OTHER)
        return fail(error, STATUS_DATA,
                    "feature '%s' must be floats, integers or one string of bytes, or a "
                    "SequenceExample's list of numbers with as many in each step",
                    key);
    return true;
}

static Element raw_element(const PortFeed *feed)
{
    Element dtype = source_spec_dtype(&feed->options);
    return dtype.size ? dtype : ELEMENT_U8;
}

static bool fits_as_raw(const PortFeed *feed, Bytes string)
{
    return string.size == size_mul(shape_size(feed->port.shape), raw_element(feed).size);
}

/* The numbers in a string: raw ones, or a serialized tensor. */
static bool unpack_string(const PortFeed *feed, MemoryPool *scratch, RawValue *value, Error *error)
{
    TfTensor tensor;
    value->element = raw_element(feed);
    if (fits_as_raw(feed, value->bytes) || !tf_tensor_parse(scratch, value->bytes, &tensor))
        return true;
    if (feed->is_bytes && !element_is_byte(tensor.element))
        return fail(error, STATUS_DATA,
                    "feature '%s' is a tensor of wider numbers here, but bytes in the first record",
                    feed->options.key);
    value->bytes = tensor.bytes;
    value->element = tensor.element;
    return true;
}

static bool pick_value(const TfExample *example, const PortFeed *feed, MemoryPool *scratch,
                       RawValue *value, Error *error)
{
    TfFeature feature;
    if (!get_feature(example, feed, &feature, error))
        return false;
    *value = (RawValue){.bytes = feature.bytes, .element = feature.element, .number = NAN};
    if (feature.kind == TF_FEATURE_NUMBERS) {
        if (feed->content != CONTENT_NUMBERS || feed->is_bytes)
            return fail(error, STATUS_DATA,
                        "feature '%s' is numbers here, but bytes in the first record",
                        feed->options.key);
    } else if (feed->content == CONTENT_NUMBERS) {
        return unpack_string(feed, scratch, value, error);
    } else if (feed->content == CONTENT_LABEL) {
        value->number = cell_to_number(value->bytes);
    }
    return true;
}

static bool tfrecord_pick(const DataSource *source, const RawRecord *record, const bool *wanted,
                          MemoryPool *scratch, RawValue *values, Error *error)
{
    const TfExample *example = parse_record(scratch, record, error);
    if (!example)
        return false;
    for (size_t i = 0; i < source->feed_count; i++) {
        const PortFeed *feed = source->feeds[i];
        if (wanted[feed->column] &&
            !pick_value(example, feed, scratch, &values[feed->column], error))
            return false;
    }
    return true;
}

static const char *guess_key(const TfExample *example, const PortFeed *feed)
{
    static const char *const inputs[] = {"x",     "image", "image/encoded", "image_raw", "features",
                                         "input", NULL};
    static const char *const targets[] = {"y",     "label", "image/class/label", "labels", "target",
                                          "class", NULL};
    if (has_feature(example, feed->port.name))
        return feed->port.name;
    const char *const *usual = feed->port.is_target ? targets : inputs;
    for (size_t i = 0; feed->is_alone && usual[i]; i++)
        if (has_feature(example, usual[i]))
            return usual[i];
    return NULL;
}

static bool is_name(Bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        if (((const uint8_t *)bytes.data)[i] < ' ')
            return false;
    return true;
}

/* Raw numbers can begin as a JPEG does, and an image can happen to have their size. */
static bool is_image(MemoryPool *scratch, const PortFeed *feed, Bytes string)
{
    if (!image_recognise(string))
        return false;
    if (!fits_as_raw(feed, string))
        return true;
    Image image;
    Error cause;
    bool decodes = image_decode(scratch, string, (ImageRequest){.channels = 1}, &image, &cause);
    return decodes || cause.status == STATUS_RESOURCE;
}

static bool describe_feed(MemoryPool *scratch, const TfExample *example, PortFeed *feed,
                          Error *error)
{
    SourceSpec *options = &feed->options;
    if (!source_spec_has(options, "key") && !(options->key && has_feature(example, options->key))) {
        MemoryPool *pool = feed->source->pool;
        const char *key = guess_key(example, feed);
        source_spec_set(pool, options, "key",
                        key ? tree_text(pool, key, options->written->place) : NULL);
    }
    TfFeature feature;
    if (!get_feature(example, feed, &feature, error))
        return false;
    Bytes bytes = feature.bytes;
    Element dtype = source_spec_dtype(options);
    TfTensor tensor;
    if (feature.kind == TF_FEATURE_NUMBERS) {
        feed->stored = SHAPE(bytes.size / feature.element.size);
    } else if (is_image(scratch, feed, bytes)) {
        feed->content = CONTENT_IMAGE;
    } else if (!fits_as_raw(feed, bytes) && tf_tensor_parse(scratch, bytes, &tensor)) {
        feed->is_bytes = element_is_byte(tensor.element);
        feed->stored = tensor.shape;
    } else if (!dtype.size && feed_takes_label(feed) && is_name(bytes)) {
        feed->content = CONTENT_LABEL;
    } else {
        feed->is_bytes = !dtype.size || element_is_byte(dtype);
        feed->stored = SHAPE(bytes.size / size_max(dtype.size, 1));
        if (!dtype.size && feed_shape_is_open(feed))
            return fail(error, STATUS_DATA,
                        "feature '%s' is raw bytes, which show no shape; give the model an "
                        "input_shape, or set dtype",
                        options->key);
        if (!dtype.size && bytes.size != shape_size(feed->port.shape))
            return fail(
                error, STATUS_DATA,
                "feature '%s' is %zu bytes and no PNG or JPEG, but %s needs %s; if they are "
                "wider numbers, set dtype",
                options->key, bytes.size, feed_port_name(feed).text,
                format_shape(feed->port.shape).text);
    }
    return true;
}

/* A feed that fails is left as it was, so that a later record can describe it. */
static bool describe_feeds(DataSource *source, const RawRecord *record, Error *error)
{
    MemoryPool scratch = {0};
    const TfExample *example = parse_record(&scratch, record, error);
    bool ok = example != NULL;
    for (size_t i = 0; ok && i < source->feed_count; i++) {
        PortFeed feed = *source->feeds[i];
        ok = describe_feed(&scratch, example, &feed, error);
        if (ok)
            *source->feeds[i] = feed;
    }
    pool_free(&scratch);
    if (!ok)
        source_locate_error(source, record, error);
    return ok;
}

/* If no record serves, the failure is that of the first. */
static bool probe_records(DataSource *source, SourceCursor *cursor, Error *error)
{
    RawRecord record;
    if (!source_next(source, cursor, &record, error))
        return false;
    if (cursor->ended || describe_feeds(source, &record, error))
        return true;
    Error ignored;
    while (cursor->row < MAX_PROBES) {
        if (!source_next(source, cursor, &record, &ignored) || cursor->ended)
            return false;
        if (describe_feeds(source, &record, &ignored))
            return true;
    }
    return false;
}

static bool tfrecord_open(DataSource *source, Error *error)
{
    SourceCursor cursor = {0};
    bool ok = probe_records(source, &cursor, error);
    stream_close(cursor.stream);
    return ok;
}

static void tfrecord_locate_error(const DataSource *source, const RawRecord *record, Error *error)
{
    error_prepend(error, "%s: record %zu (index %zu): ", source->files[record->file],
                  record->place + 1, record->place);
}

const SourceFormat tfrecord_format = {
    .name = "TFRecord",
    .options = "key",
    .has_fields = true,
    .has_targets = true,
    .has_shards = true,
    .recognise = magic_is_tfrecord,
    .open = tfrecord_open,
    .next = tfrecord_next,
    .pick = tfrecord_pick,
    .locate_error = tfrecord_locate_error,
};
