/* Lines of text as they arrive, for a reader that must not wait for more than the next one, and
 * that goes on after a bad one. */
#pragma once

#include "formats/csv/sniff.h"
#include "formats/stream.h"

typedef enum LineOutcome {
    LINE_READ,
    LINE_BAD,    /* the error says why, and the next call goes on after it */
    LINE_END,    /* there are no more */
    LINE_FAILED, /* the stream did */
} LineOutcome;

/* The caller sets `text` and perhaps `newline`, and zeroes the rest. */
typedef struct LineStream {
    Stream *text;
    char newline;  /* as in CsvDialect, once the first line has shown it */
    size_t number; /* of the line on which the latest began, from 1 */
    size_t passed; /* how many have been consumed */
    size_t shown;  /* the bytes of the latest, which the next call consumes */
} LineStream;

/* The next line, without its newline; it is valid until the next call. With a `table`, a newline
 * within quotes belongs to its cell. */
LineOutcome line_read(LineStream *lines, const CsvLayout *table, Bytes *line, Error *error);

/* After LINE_READ: makes the next call begin at that line again. */
void line_unread(LineStream *lines);
