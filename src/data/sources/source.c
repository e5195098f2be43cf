#include "data/sources/source.h"

bool source_next(const DataSource *source, SourceCursor *cursor, RawRecord *record, Error *error)
{
    *record = (RawRecord){.bytes = {"", 0}, .row = cursor->row};
    if (!source->format->next)
        cursor->ended = cursor->row == source->rows;
    else if (!source->format->next(source, cursor, record, error))
        return false;
    if (!cursor->ended)
        cursor->row++;
    return true;
}

void source_locate_error(const DataSource *source, const RawRecord *record, Error *error)
{
    if (source->format->locate_error)
        source->format->locate_error(source, record, error);
    else
        error_prepend(error, "%s: row %zu (index %zu): ", source->path, record->row + 1,
                      record->row);
}
