#include "data/pipeline/watch.h"

#include <sys/stat.h>

#include "base/hash.h"
#include "base/os/pipe.h"

/* Not by ctime, which a backup's hard link or a chmod changes too. 0 if there is no such file. */
static uint64_t stamp_of(const char *path)
{
    struct stat info;
    if (stat(path, &info) != 0)
        return 0;
    uint64_t facts[] = {info.st_ino, (uint64_t)info.st_size, (uint64_t)info.st_mtim.tv_sec,
                        (uint64_t)info.st_mtim.tv_nsec};
    return hash_bytes(facts, sizeof facts, 0);
}

static bool check_stamp(const char *path, uint64_t stamp, Error *error)
{
    uint64_t now = stamp_of(path);
    if (now == stamp)
        return true;
    return fail(error, STATUS_DATA,
                "%s %s while in use; leave data as it is until cnet ends, or give cnet a copy",
                path, now ? "changed" : "was removed");
}

void watch_add(MemoryPool *pool, FileWatch *watch, const DataSource *source)
{
    for (size_t i = 0; source->format->next && i < source->file_count; i++) {
        if (path_is_pipe(source->files[i])) /* its copy cannot change */
            continue;
        WatchedFile file = {.path = source->files[i], .stamp = stamp_of(source->files[i])};
        POOL_PUSH(pool, watch->files, watch->count, file);
    }
}

bool watch_check(const FileWatch *watch, Error *error)
{
    for (size_t i = 0; i < watch->count; i++)
        if (!check_stamp(watch->files[i].path, watch->files[i].stamp, error))
            return false;
    return true;
}

static void stamp_row(const DataSource *source, const RawRecord *record, const bool *wanted,
                      RawValue *values)
{
    MemoryPool scratch = {0};
    Error ignored; /* it is reported when the record is decoded */
    bool picked = source->format->pick(source, record, wanted, &scratch, values, &ignored);
    for (size_t i = 0; picked && i < source->feed_count; i++) {
        PortFeed *feed = source->feeds[i];
        if (feed->image_stamps)
            feed->image_stamps[record->row] = stamp_of(values[feed->column].bytes.data);
    }
    pool_free(&scratch);
}

bool watch_images(DataSource *source, size_t column_count, Error *error)
{
    bool *wanted = pool_alloc(source->pool, column_count, sizeof *wanted);
    RawValue *values = pool_alloc(source->pool, column_count, sizeof *values);
    bool has_images = false;
    for (size_t i = 0; i < source->feed_count; i++) {
        PortFeed *feed = source->feeds[i];
        if (feed->content != CONTENT_IMAGE_PATH)
            continue;
        feed->image_stamps = pool_alloc(source->pool, source->rows, sizeof *feed->image_stamps);
        wanted[feed->column] = true;
        has_images = true;
    }
    SourceCursor cursor = {0};
    bool ok = true;
    while (has_images && cursor.row < source->rows) {
        RawRecord record;
        ok = source_next(source, &cursor, &record, error);
        if (!ok || cursor.ended)
            break;
        stamp_row(source, &record, wanted, values);
    }
    stream_close(cursor.stream);
    return ok;
}

bool watch_check_image(const PortFeed *feed, size_t row, RawValue path, Error *error)
{
    return !feed->image_stamps || check_stamp(path.bytes.data, feed->image_stamps[row], error);
}
