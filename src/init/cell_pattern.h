/* A way of writing that all the cells of a column share, and that training reads only if it is
 * told: a unit, as in $1,200 or 45%, or a format of dates, as in 03/09/24. */
#pragma once

#include "formats/text/cell.h"

/* Start from zero. */
typedef struct CellPattern {
    size_t count;     /* the cells that fitted */
    bool is_broken;   /* by a cell that did not */
    const char *unit; /* needs no escape in quotes; null if the cells are dates */
    size_t unclear;   /* numbers such as $1,234 */
    bool has_fractions;
    unsigned formats; /* a bit for each that reads all the dates */
} CellPattern;

/* Whether the cell fits. The first one sets the pattern. One without a digit, which may stand for a
 * gap, neither fits nor breaks it, and nor does a spreadsheet's #DIV/0!. */
bool cell_pattern_offer(MemoryPool *pool, CellPattern *pattern, const char *text,
                        DecimalMark decimal);

/* The first format that reads all the dates. */
const char *cell_pattern_format(const CellPattern *pattern);

bool cell_pattern_has_rival_formats(const CellPattern *pattern);

/* Whether there are unclear numbers, among whole sums of money. */
bool cell_pattern_groups_thousands(const CellPattern *pattern);
