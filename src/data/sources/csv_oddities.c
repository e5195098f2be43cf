#include "data/sources/csv_oddities.h"

#include <ctype.h>

#include "base/text/format.h"

/* A table with both inputs and targets loses only a sample. Any other is matched by position, with
 * another file or with the lines of predictions. */
static void tell_empty_rows(const DataSource *source, const CsvOddities *seen)
{
    ShortText what = seen->empty_rows == 1
                         ? short_printf("row %zu has only empty cells and is", seen->first_empty)
                         : short_printf("row %zu and %zu more have only empty cells and are",
                                        seen->first_empty, seen->empty_rows - 1);
    if (source->feeds[0]->port.is_target != source->feeds[source->feed_count - 1]->port.is_target)
        notice_note(source->notices, "%s: %s passed over", source->path, what.text);
    else
        notice_warn(source->notices,
                    "%s: %s passed over, so there are fewer samples than rows; fill in or remove "
                    "such rows",
                    source->path, what.text);
}

static bool begins_as_total(Bytes row)
{
    static const char *const words[] = {"Total", "TOTAL", "Grand Total", "Sum"};
    row = bytes_after(row, bytes_start_with(row, "\""));
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        size_t length = strlen(words[i]);
        if (row.size > length && bytes_start_with(row, words[i]))
            return !isalpha(((const unsigned char *)row.data)[length]);
    }
    return false;
}

void csv_oddities_watch(CsvOddities *seen, const DataSource *source, const SourceCursor *cursor,
                        const CsvRow *row)
{
    if (!source->notices || seen->was_read)
        return;
    if (!cursor->row || !seen->empty_rows) {
        seen->empty_rows = 0;
        seen->first_empty = row->first_empty;
    }
    seen->empty_rows += row->empty_rows;
    seen->was_read = cursor->ended;
    if (!cursor->ended) {
        bool is_total = begins_as_total(row->text);
        seen->totals = (cursor->row ? seen->totals : 0) + is_total;
        seen->last_total = is_total ? row->line : 0;
        return;
    }
    if (seen->empty_rows)
        tell_empty_rows(source, seen);
    if (seen->last_total && seen->totals == 1)
        notice_warn(source->notices,
                    "%s: row %zu, the last, looks like a spreadsheet's total, but is read as a "
                    "sample; remove it",
                    source->path, seen->last_total);
}
