/* The interface between file formats and the pipeline.
 *
 * A DataSource is a file, a folder or a set of shards: a sequence of RawRecords, one a sample. A
 * PortFeed is what one port of the model takes from each. A SourceFormat cuts its files into
 * records, in order and cheaply, and picks a RawValue for each feed out of a record, on any thread.
 * All else is shared: images, class names, checks, splits, shuffling and threads.
 *
 * A new format is a parser in formats/, a SourceFormat in this folder, and a line in registry.c.
 */
#pragma once

#include "data/data.h"
#include "data/sources/feed.h"
#include "formats/stream.h"

/* One sample as its source stores it. */
typedef struct RawRecord {
    Bytes bytes;
    size_t row;
    size_t file, place; /* for messages: which of the source's files, and the line or record */
} RawRecord;

/* A place in a source. Zero is its start. */
typedef struct SourceCursor {
    Stream *stream; /* opened by the format, closed by the cursor's owner */
    size_t row, file, place;
    bool ended;
} SourceCursor;

/* A name for each row of a source. */
typedef struct RowNames {
    const char **names;
    const char *column; /* for messages: where a table has them; null for a folder */
    bool are_files;     /* or else they may be anything, ids among them */
} RowNames;

typedef struct DataSource DataSource;

typedef struct SourceFormat {
    const char *name;
    const char *options; /* that it takes and other formats do not, separated by spaces */
    bool has_fields;     /* one source serves every feed that names its path */
    bool has_targets;    /* it may hold y as well as x */
    bool has_shards;     /* a pattern may match several files */

    /* `head` is the start of the first file, and is empty for a folder. */
    bool (*recognise)(Bytes head);

    /* Describes each feed, and sets `rows` if that takes no reading. */
    bool (*open)(DataSource *source, Error *error);

    /* Sets cursor->ended, or `record`, whose bytes are valid until the next call. Null if `open`
     * sets `rows`, and `pick` needs only a record's row. */
    bool (*next)(const DataSource *source, SourceCursor *cursor, RawRecord *record, Error *error);

    /* Sets values[feed->column] for each feed with wanted[feed->column]. Values point into the
     * record or `scratch`. A failure need not say where it happened. */
    bool (*pick)(const DataSource *source, const RawRecord *record, const bool *wanted,
                 MemoryPool *scratch, RawValue *values, Error *error);

    /* Optional: puts the record's place before a message. The default names the row. */
    void (*locate_error)(const DataSource *source, const RawRecord *record, Error *error);

    /* Optional: all rows of the only feed in one step, or null where that cannot be done. */
    bool (*load)(const DataSource *source, Column *column, Error *error);

    /* Optional: appends to `lists` each set of names that its counted rows might go by, in `pool`.
     * If it reads image files, theirs are the only one. */
    bool (*name_rows)(const DataSource *source, MemoryPool *pool, RowNames **lists, size_t *count,
                      Error *error);

    /* Optional: how its records are cut into cells, if they are the lines of a table. */
    const struct CsvLayout *(*table_layout)(const DataSource *source);

    /* Optional: makes row i the one that was order[i], and sets `names` accordingly. */
    void (*reorder)(DataSource *source, const size_t *order);

    /* Optional: calls inputs_add for the files that the source leads to, such as a folder's images.
     * The source is not open, and has no feeds. */
    void (*add_inputs)(DataSource *source);

    /* Optional: releases what the source's pool does not own. */
    void (*close)(DataSource *source);
} SourceFormat;

struct DataSource {
    const SourceFormat *format;
    const char *path;
    const char **files; /* what `path` stands for: itself, or the matches of a pattern */
    size_t file_count;
    PortFeed **feeds;
    size_t feed_count;
    const char *dir; /* the data's */
    SplitName split;
    bool learns;      /* it is training data, which decides the classes */
    MemoryPool *pool; /* lives as long as the source */
    Notices *notices; /* only while it is being opened */

    void *state;        /* the format's */
    size_t rows, bytes; /* of all records together; 0 rows until they are counted */
    const char **names; /* of each row, if each is a file */
    bool is_cut;        /* by source_cut: rows, bytes and names are then those of the range */
    size_t first_row;   /* the records in its files before its row 0 */
    size_t uncut_rows;  /* if it is cut */
};

/* An end of the option `rows`, in a source of so many. */
static inline size_t source_row_from(long written, size_t rows)
{
    return written < 0 ? rows + (size_t)written : (size_t)written;
}

/* Leaves a source, whose rows are counted, only those of the option `rows` in `options`. */
bool source_cut(DataSource *source, const SourceSpec *options, Error *error);

/* The format's `next` and `locate_error`, with their defaults and shared parts. */
bool source_next(const DataSource *source, SourceCursor *cursor, RawRecord *record, Error *error);
void source_locate_error(const DataSource *source, const RawRecord *record, Error *error);

/* The value of one feed in a record of its source. False if the record is corrupt. */
bool source_pick_one(const PortFeed *feed, const RawRecord *record, MemoryPool *scratch,
                     RawValue *value);
