/* What a column that is no target means. */
#pragma once

#include "init/table_profile.h"

typedef enum ColumnUse { COLUMN_NUMBER, COLUMN_CATEGORY, COLUMN_DATE } ColumnUse;

typedef enum ColumnFlaw {
    FLAW_NONE,
    FLAW_CONSTANT,
    FLAW_UNUSABLE, /* an id, free text, and the like */
    FLAW_NEAR_COPY,
} ColumnFlaw;

typedef struct ColumnGuess {
    ColumnUse use;
    bool has_bins;
    ColumnFlaw flaw;     /* for which it is left out */
    const char *feature; /* as the spec has it, even if it is left out */
    const char *comment; /* may be null unless there is a flaw */
} ColumnGuess;

ColumnGuess column_guess(MemoryPool *pool, const TableProfile *table, size_t index);
