#include "data/sources/row_files.h"

#include "data/sources/source.h"

static const char *path_in(MemoryPool *pool, const PortFeed *feed, const RawRecord *record)
{
    MemoryPool scratch = {0};
    RawValue value;
    bool found = source_pick_one(feed, record, &scratch, &value);
    const char *path = found ? pool_text(pool, value.bytes.data) : "";
    pool_free(&scratch);
    return path;
}

static void read_table(MemoryPool *pool, const PortFeed *feed, const uint32_t *rows, size_t count,
                       const char **paths)
{
    SourceCursor cursor = {0};
    for (size_t found = 0; found < count;) {
        RawRecord record;
        Error ignored; /* the samples are still known by their numbers */
        if (!source_next(feed->source, &cursor, &record, &ignored) || cursor.ended)
            break;
        if (!rows)
            paths[found++] = path_in(pool, feed, &record);
        for (size_t i = 0; rows && i < count; i++) {
            if (rows[i] != record.row)
                continue;
            paths[i] = path_in(pool, feed, &record);
            found++;
        }
    }
    stream_close(cursor.stream);
}

const char **row_files(MemoryPool *pool, const PortFeed *feed, const uint32_t *rows, size_t count)
{
    const DataSource *source = feed->source;
    const char **known = source->feeds[0] == feed ? source->names : NULL;
    if (!known && feed->content != CONTENT_IMAGE_PATH)
        return NULL;
    const char **paths = pool_alloc(pool, count, sizeof *paths);
    for (size_t i = 0; i < count; i++)
        paths[i] = known ? pool_text(pool, known[rows ? rows[i] : i]) : "";
    if (!known)
        read_table(pool, feed, rows, count, paths);
    return paths;
}
