/* The interface between file formats and the rest of this module.
 *
 * A Source is a file, a folder or a set of shards: a sequence of Records, one a sample. A Feed is
 * what one port of the model takes from each. A Format cuts its files into records, in order and
 * cheaply, and picks a Value for each feed out of a record, on any thread. All else is shared:
 * images, class names, checks, splits, shuffling and threads.
 *
 * A new format is one file and one line of `formats` in source.c.
 */
#pragma once

#include "data/data.h"
#include "formats/element.h"
#include "formats/stream.h"

enum { MAX_RECORD_BYTES = 256 << 20 };
#define MAX_ROWS ((size_t)UINT32_MAX)

/* A source as the spec gives it. What was left out is empty, null, zero or NaN. */
typedef struct SourceSpec {
    const char *path;
    List columns; /* of text */
    const char *key;
    int dtype; /* an index into source_dtype_names */
    size_t resize[2];
    bool transpose;
    long label_offset;
    double scale, offset;
    bool header;
    const char *delimiter, *decimal;
    const Tree *written;
} SourceSpec;

extern const char *const source_dtype_names[];

/* Reads the values of `option`, which is --x or --y, as a SplitSpec has them. */
bool sources_from_arguments(MemoryPool *pool, const char *option, const char *const *arguments,
                            size_t count, List *sources, Error *error);

/* Whether the spec gives `option` a value. */
bool source_sets(const SourceSpec *spec, const char *option);

/* The `dtype` option as a little-endian element; of size 0 if it was left out. */
Element source_dtype(const SourceSpec *spec);

typedef enum Content {
    CONTENT_NUMBERS,
    CONTENT_LABEL,      /* a class name or one number */
    CONTENT_IMAGE,      /* a PNG or JPEG */
    CONTENT_IMAGE_PATH, /* the path of one, followed by a zero */
} Content;

typedef struct Value {
    Bytes bytes;
    Element element; /* of CONTENT_NUMBERS */
    double number;   /* what a CONTENT_LABEL spells, or NaN */
} Value;

typedef struct Feed {
    Port port;
    size_t column; /* of a batch */
    SourceSpec options;
    bool inherits_columns, inherits_key; /* from training: to be dropped if the file lacks them */
    bool is_alone;                       /* the only input, or the only target */
    bool is_implied;                     /* a target that is looked for in x, as no y was given */
    struct Source *source;

    /* Set by the format, which also writes the columns and key that it chose to `options`. */
    Content content;
    Shape stored;  /* of CONTENT_NUMBERS */
    bool is_bytes; /* the numbers are unsigned bytes */

    Dtype dtype;          /* of the samples that it delivers */
    const char **classes; /* sorted by their bytes; null if labels are numbers */
    size_t class_count;
} Feed;

/* One sample as its source stores it. */
typedef struct RawRecord {
    Bytes bytes;
    size_t row;
    size_t file, place; /* for messages: which of the source's files, and the line or record */
} RawRecord;

/* A place in a source. Zero is its start. */
typedef struct Cursor {
    Stream *stream; /* opened by the format, closed by the cursor's owner */
    size_t row, file, place;
    bool ended;
} Cursor;

typedef struct Source Source;

typedef struct Format {
    const char *name;
    const char *options; /* those of key, header, delimiter, decimal and columns that it takes */
    bool has_fields;     /* one source serves every feed that names its path */
    bool has_targets;    /* it may hold y as well as x */
    bool has_shards;     /* a pattern may match several files */

    /* `head` is the start of the first file, and is empty for a folder. */
    bool (*recognise)(Bytes head);

    /* Describes each feed, and sets `rows` if that takes no reading. */
    bool (*open)(Source *source, Error *error);

    /* Sets cursor->ended, or `record`, whose bytes are valid until the next call. */
    bool (*next)(const Source *source, Cursor *cursor, RawRecord *record, Error *error);

    /* Sets values[feed->column] for each feed with wanted[feed->column]. Values point into the
     * record or `scratch`. A failure need not say where it happened. */
    bool (*pick)(const Source *source, const RawRecord *record, const bool *wanted,
                 MemoryPool *scratch, Value *values, Error *error);

    /* Optional: puts the record's place before a message. The default names the row. */
    void (*blame)(const Source *source, const RawRecord *record, Error *error);

    /* Optional: all rows of the only feed in one step, or null where that cannot be done. */
    bool (*load)(const Source *source, Column *column, Error *error);

    /* Optional: releases what the source's pool does not own. */
    void (*close)(Source *source);
} Format;

struct Source {
    const Format *format;
    const char *path;
    const char **files; /* what `path` stands for: itself, or the matches of a pattern */
    size_t file_count;
    Feed **feeds;
    size_t feed_count;
    const char *dir; /* the data's */
    SplitName split;
    bool learns;      /* it is training data, which decides the classes */
    MemoryPool *pool; /* lives as long as the source */
    Notices *notices; /* only while it is being opened */

    void *state;        /* the format's */
    size_t rows, bytes; /* of all records together; 0 rows until they are counted */
    const char **names; /* of each row, if each is a file */
};

extern const Format csv_format, folder_format, idx_format, npy_format, npz_format, tfrecord_format;

/* Finds the files that source->path means, and their format. */
bool source_identify(Source *source, Error *error);

/* The format's `next` and `blame`, with their shared parts. */
bool source_next(const Source *source, Cursor *cursor, RawRecord *record, Error *error);
void source_blame(const Source *source, const RawRecord *record, Error *error);

/* The path itself or, failing that, a file that differs from it only in the ways that browsers and
 * unpackers rename files. Null on failure. */
const char *source_locate(MemoryPool *pool, const char *path, Notices *notices, Error *error);
