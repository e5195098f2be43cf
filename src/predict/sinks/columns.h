/* Which columns the lines of predictions have, and under which headings. */
#pragma once

#include "predict/sinks/sink.h"

#define SINK_ERROR_HEADING "error"

typedef enum SinkCell {
    SINK_KEPT,
    SINK_ROW,
    SINK_FOLD,
    SINK_FILE,
    SINK_CLASS,
    SINK_CLASS_NAME,
    SINK_PROBABILITY,
    SINK_LABELS,
    SINK_VALUE,
    SINK_LOSS,
    SINK_ERROR,
} SinkCell;

typedef struct SinkColumn {
    const char *heading;
    const char *alias; /* another name to pick it by; may be null */
    SinkCell cell;
    bool only_if_picked;
    size_t layer;
    size_t index; /* of the kept cell, the class or the value */
} SinkColumn;

/* Sets the sink's columns: the usual ones, or those of its picks. Each of those is a list of COLUMN
 * or HEADING=COLUMN, with commas between. A failure is STATUS_USAGE. */
bool sink_columns_choose(Sink *sink, Error *error);

/* Sets sink->decided, and the probabilities, for the sample whose cells are to be written. */
void sink_columns_decide(Sink *sink, const SinkSample *sample);

/* Whether a line that has an error in place of values still has this cell. */
static inline bool sink_column_is_of_input(const SinkColumn *column)
{
    return column->cell == SINK_KEPT || column->cell == SINK_ROW;
}
