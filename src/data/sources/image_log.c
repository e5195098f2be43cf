#include "data/sources/image_log.h"

#include <stdatomic.h>

#include "data/sources/source.h"
#include "formats/image/image.h"

enum { DECODED = 1 << 7 }; /* in a mark, beside the ImageChanges */

struct ImageLog {
    const PortFeed *feed;
    Notices *notices;
    atomic_uchar *marks; /* of each row */
    size_t rows;
    unsigned untold; /* the changes that would still earn a warning */
};

typedef struct ImageWarning {
    ImageChange change;
    const char *what, *fix;
} ImageWarning;

static const ImageWarning warnings[] = {
    {IMAGE_LOST_DEPTH, "16 bits are cut to their upper 8",
     "set dtype: uint16 to keep them, or dtype: uint8 if that is meant"},
    {IMAGE_LOST_COLOUR, "colours are turned to grey",
     "give it 3 channels to keep them, or set color_mode: grayscale if that is meant"},
    {IMAGE_LOST_ALPHA, "transparency (the alpha channel) is dropped",
     "give it 4 channels to keep it, or set color_mode to rgb or grayscale if that is meant"},
    {IMAGE_LOST_ORIENTATION, "the EXIF orientation is ignored",
     "set exif_orientation: apply to turn them as viewers do, or exif_orientation: ignore"},
    {IMAGE_REPEATED_GREY, "one grey channel is repeated as three",
     "give it colour images or 1 channel, or set color_mode: rgb if that is meant"},
};

/* As in an autoencoder, whose targets are its inputs' files. */
static bool is_also_input(const PortFeed *feed)
{
    if (feed->options.columns.count || feed->options.key)
        return false;
    return !feed->source->feeds[0]->port.is_target;
}

/* An option that is stated says that its conversion is meant. Grey loses nothing by being
 * repeated, but as the target of three channels it is a sign of the wrong files. */
static unsigned unexpected_changes(const PortFeed *feed)
{
    const SourceSpec *options = &feed->options;
    unsigned changes = 0;
    if (!options->dtype)
        changes |= IMAGE_LOST_DEPTH;
    if (options->exif_orientation == EXIF_ORIENTATION_WARN)
        changes |= IMAGE_LOST_ORIENTATION;
    if (options->color_mode != COLOR_MODE_AUTO)
        return changes;
    if (feed->port.is_target && !is_also_input(feed))
        changes |= IMAGE_REPEATED_GREY;
    return changes | IMAGE_LOST_COLOUR | IMAGE_LOST_ALPHA;
}

ImageLog *image_log_new(MemoryPool *pool, const PortFeed *feed, Notices *notices)
{
    if (!notices || !feed_has_images(feed))
        return NULL;
    ImageLog *log = POOL_NEW(pool, ImageLog);
    *log = (ImageLog){
        .feed = feed,
        .notices = notices,
        .marks = pool_alloc(pool, feed->source->rows, sizeof *log->marks),
        .rows = feed->source->rows,
        .untold = unexpected_changes(feed),
    };
    return log;
}

void image_log_add(ImageLog *log, size_t row, unsigned changes)
{
    if (row < log->rows)
        atomic_store_explicit(&log->marks[row], changes | DECODED, memory_order_relaxed);
}

/* Returns how many rows have `bit` in their mark, and sets *first to the first of them. */
static size_t count_marks(const ImageLog *log, unsigned bit, size_t *first)
{
    size_t count = 0;
    for (size_t row = log->rows; row-- > 0;) {
        if (atomic_load_explicit(&log->marks[row], memory_order_relaxed) & bit) {
            *first = row;
            count++;
        }
    }
    return count;
}

/* The image's own file if it has one, or else the place of its record. */
static const char *name_image(MemoryPool *pool, const PortFeed *feed, const RawRecord *record)
{
    RawValue value;
    if (feed->content == CONTENT_IMAGE_PATH && source_pick_one(feed, record, pool, &value))
        return pool_printf(pool, "%s: ", (const char *)value.bytes.data);
    Error place = {0};
    source_locate_error(feed->source, record, &place);
    return pool_text(pool, place.message);
}

/* How a message about that row begins. Finding it again spares every decoding a lock and a copy. */
static const char *name_row(MemoryPool *pool, const PortFeed *feed, size_t row)
{
    SourceCursor cursor = {0};
    const char *name = NULL;
    RawRecord record;
    Error ignored; /* the pass that needs the file says why it cannot be read */
    while (!name && source_next(feed->source, &cursor, &record, &ignored) && !cursor.ended)
        if (record.row == row)
            name = name_image(pool, feed, &record);
    stream_close(cursor.stream);
    return name ? name : "";
}

static void warn(const ImageLog *log, const ImageWarning *warning, size_t count, size_t first)
{
    MemoryPool pool = {0};
    size_t unused, decoded = count_marks(log, DECODED, &unused);
    notice_warn(log->notices, "%s%s for %s (in %s of %s image%s); %s",
                name_row(&pool, log->feed, first), warning->what, feed_port_name(log->feed).text,
                format_count(count).text, format_count(decoded).text, decoded == 1 ? "" : "s",
                warning->fix);
    pool_free(&pool);
}

void image_log_report(ImageLog *log)
{
    for (size_t i = 0; log && i < COUNT_OF(warnings); i++) {
        if (!(log->untold & warnings[i].change))
            continue;
        size_t first = 0, count = count_marks(log, warnings[i].change, &first);
        if (!count)
            continue;
        log->untold &= ~(unsigned)warnings[i].change;
        warn(log, &warnings[i], count, first);
    }
}
