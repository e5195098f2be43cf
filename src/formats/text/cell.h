/* What one short text spells, be it a cell of a table, the name of a folder or a label. */
#pragma once

#include "formats/bytes.h"

/* Which of '.' and ',' is the decimal mark. Zero is "not known". */
typedef struct DecimalMark {
    char symbol;
    bool is_certain;  /* enough to take the other one for a separator of thousands */
    bool is_doubtful; /* enough that it could be such a separator itself */
} DecimalMark;

typedef enum CellSpelling {
    SPELLS_TEXT,
    SPELLS_NUMBER,
    SPELLS_AMBIGUOUS, /* 1,234, where the decimal mark is not certain */
} CellSpelling;

/* What to say of such a cell. */
#define CELL_AMBIGUITY "could have a decimal mark or a separator of thousands"
#define CELL_SET_DECIMAL "set decimal to \".\" or \",\""

typedef struct CellNumber {
    CellSpelling spelling;
    double value;     /* NaN unless it spells a number */
    char proven_mark; /* the decimal mark that this spelling proves, or 0 */
} CellNumber;

/* Reads numbers as people and spreadsheets spell them: -1.5e3, 1.234,5, 1 234.5 and TRUE. */
CellNumber cell_parse_number(Bytes cell, DecimalMark decimal);

/* The same, with `unit` before or after it or not at all: -$5, $ -5, 5%. `unit` may be null. */
CellNumber cell_parse_amount(Bytes cell, const char *unit, DecimalMark decimal);

/* The number in a text whose decimal mark is not known, or NaN. */
double cell_to_number(Bytes cell);

/* Empty, and the ways in which tables say so, up to a null. */
extern const char *const cell_missing_marks[];

bool cell_is_missing(Bytes cell);
