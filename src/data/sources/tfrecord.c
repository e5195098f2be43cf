/* TFRecord shards of tf.train.Example. A record is a 64-bit length, its checksum, the message, and
 * the message's checksum. The first sound record says what each feature holds. */
#include "base/hint.h"
#include "data/sources/feed.h"
#include "formats/crc32c.h"
#include "formats/csv/csv.h"
#include "formats/image/image.h"
#include "formats/tfrecord/example.pb-c.h"

enum { LENGTH_SIZE = 8, CRC_SIZE = 4, FRAME_SIZE = LENGTH_SIZE + CRC_SIZE, MAX_PROBES = 100 };

static bool tfrecord_next(const Source *source, Cursor *cursor, RawRecord *record, Error *error)
{
    Bytes ahead = {0};
    while (cursor->file < source->file_count) {
        if (!cursor->stream &&
            !(cursor->stream = stream_open(source->files[cursor->file], NULL, error)))
            return false;
        if (!stream_peek(cursor->stream, FRAME_SIZE, &ahead, error))
            return false;
        if (ahead.size)
            break;
        stream_close(cursor->stream);
        *cursor = (Cursor){.row = cursor->row, .file = cursor->file + 1};
    }
    cursor->ended = !ahead.size;
    if (cursor->ended)
        return true;
    record->file = cursor->file;
    record->place = cursor->place++;
    size_t length = ahead.size < FRAME_SIZE ? 0 : little_endian(ahead.data, LENGTH_SIZE);
    bool is_lost = ahead.size >= FRAME_SIZE && !bytes_start_record(ahead);
    if (is_lost || length > MAX_RECORD_BYTES) {
        if (is_lost)
            error_set(
                error, STATUS_DATA,
                "the checksum of its length is wrong, so the rest of the file cannot be read");
        else
            error_set(error, STATUS_DATA, "it has %s, and the limit is %s",
                      format_bytes(length).text, format_bytes(MAX_RECORD_BYTES).text);
        source_blame(source, record, error);
        return false;
    }
    /* A record that is cut short goes on as it is, and is refused or skipped like any bad one. */
    size_t size = FRAME_SIZE + length + CRC_SIZE;
    if (!stream_peek(cursor->stream, size, &record->bytes, error))
        return false;
    record->bytes.size = size_min(record->bytes.size, size);
    stream_consume(cursor->stream, record->bytes.size);
    return true;
}

static void *allocate(void *pool, size_t size)
{
    return pool_alloc(pool, size, 1);
}

static void keep(void *pool, void *memory)
{
    (void)pool, (void)memory;
}

/* Null on failure. */
static const Example__Features *unpack(MemoryPool *pool, Bytes record, Error *error)
{
    const uint8_t *bytes = record.data;
    size_t length = record.size - FRAME_SIZE - CRC_SIZE;
    ProtobufCAllocator allocator = {allocate, keep, pool};
    const Example__Example *example;
    if (record.size < FRAME_SIZE + CRC_SIZE || length != little_endian(bytes, LENGTH_SIZE))
        error_set(error, STATUS_DATA, "the file is truncated here; download or write it again");
    else if (crc32c_masked(bytes + FRAME_SIZE, length) !=
             little_endian(bytes + FRAME_SIZE + length, CRC_SIZE))
        error_set(error, STATUS_DATA, "its checksum is wrong, so it is corrupt");
    else if (!(example = example__example__unpack(&allocator, length, bytes + FRAME_SIZE)) ||
             !example->features)
        error_set(error, STATUS_DATA, "it is not a tf.train.Example with features");
    else
        return example->features;
    return NULL;
}

/* As in any protobuf map, the last entry of a key wins. */
static const Example__Feature *find_feature(const Example__Features *features, const char *key)
{
    for (size_t i = features->n_feature; i-- > 0;)
        if (text_equal(features->feature[i]->key, key))
            return features->feature[i]->value;
    return NULL;
}

static bool no_such_feature(const Example__Features *features, const Feed *feed, Error *error)
{
    const char *key = feed->options.key;
    if (key)
        error_set(error, STATUS_DATA, "there is no feature '%s'", key);
    else
        error_set(error, STATUS_DATA, "say which feature is for %s, with {path: ..., key: NAME}",
                  format_port(&feed->port).text);
    Hint hint = {.given = key ? key : ""};
    for (size_t i = 0; i < features->n_feature; i++)
        hint_offer(&hint, features->feature[i]->key);
    hint_explain_fully(&hint, error);
    return false;
}

/* Of size 0 for strings of bytes. False if there is not exactly one such string. */
static bool read_feature(const Example__Feature *feature, Value *value)
{
    if (feature->kind_case == EXAMPLE__FEATURE__KIND_FLOAT_LIST) {
        const Example__FloatList *list = feature->float_list;
        *value = (Value){{list->value, list->n_value * sizeof *list->value}, ELEMENT_F32, NAN};
    } else if (feature->kind_case == EXAMPLE__FEATURE__KIND_INT64_LIST) {
        const Example__Int64List *list = feature->int64_list;
        *value = (Value){
            {list->value, list->n_value * sizeof *list->value}, {ELEMENT_SIGNED, 8, false}, NAN};
    } else if (feature->kind_case == EXAMPLE__FEATURE__KIND_BYTES_LIST &&
               feature->bytes_list->n_value == 1) {
        const ProtobufCBinaryData *string = feature->bytes_list->value;
        *value =
            (Value){{string->len ? (const void *)string->data : "", string->len}, .number = NAN};
    } else {
        return false;
    }
    return true;
}

static bool pick_feature(const Example__Features *features, const Feed *feed, Value *value,
                         Error *error)
{
    const Example__Feature *feature =
        feed->options.key ? find_feature(features, feed->options.key) : NULL;
    if (!feature)
        return no_such_feature(features, feed, error);
    return read_feature(feature, value) ||
           fail(error, STATUS_DATA, "feature '%s' must be floats, integers or one string of bytes",
                feed->options.key);
}

static bool tfrecord_pick(const Source *source, const RawRecord *record, const bool *wanted,
                          MemoryPool *scratch, Value *values, Error *error)
{
    const Example__Features *features = unpack(scratch, record->bytes, error);
    for (size_t i = 0; features && i < source->feed_count; i++) {
        const Feed *feed = source->feeds[i];
        Value *value = &values[feed->column];
        if (!wanted[feed->column])
            continue;
        if (!pick_feature(features, feed, value, error))
            return false;
        Element raw = source_dtype(&feed->options);
        if (!value->element.size && feed->content == CONTENT_NUMBERS)
            value->element = raw.size ? raw : ELEMENT_U8;
        else if (value->element.size && (feed->content != CONTENT_NUMBERS || feed->is_bytes))
            return fail(error, STATUS_DATA,
                        "feature '%s' is numbers here, but bytes in the first record",
                        feed->options.key);
        if (feed->content == CONTENT_LABEL)
            value->number = csv_plain_number(value->bytes);
    }
    return features;
}

static const char *guess_key(const Example__Features *features, const Feed *feed)
{
    static const char *const usual[][7] = {
        {"x", "image", "image/encoded", "image_raw", "features", "input"},
        {"y", "label", "image/class/label", "labels", "target", "class"},
    };
    if (find_feature(features, feed->port.name))
        return feed->port.name;
    for (const char *const *key = usual[feed->port.is_target]; feed->is_alone && *key; key++)
        if (find_feature(features, *key))
            return *key;
    return NULL;
}

static bool is_name(Bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        if (((const uint8_t *)bytes.data)[i] < ' ')
            return false;
    return true;
}

static bool describe_feed(const Example__Features *features, Feed *feed, Error *error)
{
    SourceSpec *options = &feed->options;
    if (!options->key || (feed->inherits_key && !find_feature(features, options->key)))
        options->key = guess_key(features, feed);
    Value value = {0};
    if (!pick_feature(features, feed, &value, error))
        return false;
    Element raw = source_dtype(options);
    if (value.element.size) {
        feed->stored = SHAPE(value.bytes.size / value.element.size);
    } else if (image_recognise(value.bytes)) {
        feed->content = CONTENT_IMAGE;
    } else if (!raw.size && port_takes_label(&feed->port) && is_name(value.bytes)) {
        feed->content = CONTENT_LABEL;
    } else {
        feed->is_bytes = !raw.size || element_is_byte(raw);
        feed->stored = SHAPE(value.bytes.size / size_max(raw.size, 1));
        if (!raw.size && value.bytes.size != shape_size(feed->port.shape))
            return fail(
                error, STATUS_DATA,
                "feature '%s' is %zu bytes and no PNG or JPEG, but %s needs %s; if they are "
                "wider numbers, set dtype",
                options->key, value.bytes.size, format_port(&feed->port).text,
                format_shape(feed->port.shape).text);
    }
    return true;
}

static bool describe_feeds(Source *source, const RawRecord *record, Error *error)
{
    MemoryPool scratch = {0};
    const Example__Features *features = unpack(&scratch, record->bytes, error);
    bool ok = features;
    for (size_t i = 0; ok && i < source->feed_count; i++) {
        Feed feed = *source->feeds[i];
        ok = describe_feed(features, &feed, error);
        if (ok)
            *source->feeds[i] = feed;
    }
    pool_free(&scratch);
    if (!ok)
        source_blame(source, record, error);
    return ok;
}

static bool tfrecord_open(Source *source, Error *error)
{
    Cursor cursor = {0};
    RawRecord record;
    Error later;
    bool ok = source_next(source, &cursor, &record, error);
    if (ok && !cursor.ended && !describe_feeds(source, &record, error)) {
        ok = false;
        while (!ok && cursor.row < MAX_PROBES && source_next(source, &cursor, &record, &later) &&
               !cursor.ended)
            ok = describe_feeds(source, &record, &later);
    }
    stream_close(cursor.stream);
    return ok;
}

static void tfrecord_blame(const Source *source, const RawRecord *record, Error *error)
{
    error_prepend(error, "%s: record %zu (index %zu): ", source->files[record->file],
                  record->place + 1, record->place);
}

const Format tfrecord_format = {
    .name = "TFRecord",
    .options = "key",
    .has_fields = true,
    .has_targets = true,
    .has_shards = true,
    .recognise = bytes_start_record,
    .open = tfrecord_open,
    .next = tfrecord_next,
    .pick = tfrecord_pick,
    .blame = tfrecord_blame,
};
