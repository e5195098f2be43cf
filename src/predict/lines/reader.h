/* Samples from lines of CSV, JSON or plain text. It never waits for more than the line in hand, and
 * what it makes of a line does not depend on what else has arrived. */
#pragma once

#include "predict/lines/syntax.h"

/* One of the source's options that lines cannot obey, or null. */
const char *line_reader_other_option(const SourceSpec *stated);

/* Waits for the first line that is not blank, and sets `syntax` by it. It consumes nothing. */
bool line_reader_recognise(LineReader *reader, Error *error);

/* Whether the lines are rows of which none is a sample by itself. */
bool line_reader_needs_all(const LineReader *reader);

/* Sets the names of the kept cells, and passes over a header. */
bool line_reader_begin(LineReader *reader, Error *error);

/* The next sample, with `kept_count` cells in `kept`; one that a bad line lacks has null data. All
 * of it lasts until the next call, or until `pool` is freed. */
LineOutcome line_reader_next(LineReader *reader, MemoryPool *pool, LineSample *sample, Bytes *kept,
                             Error *error);
