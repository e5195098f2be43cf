/* What a column that is no target means. */
#pragma once

#include "init/table_profile.h"

typedef enum ColumnUse { COLUMN_NUMBER, COLUMN_CATEGORY, COLUMN_DATE, COLUMN_TEXT } ColumnUse;

typedef enum ColumnFlaw {
    FLAW_NONE,
    FLAW_CONSTANT,
    FLAW_UNUSABLE, /* an id and the like */
    FLAW_NEAR_COPY,
} ColumnFlaw;

typedef struct ColumnGuess {
    ColumnUse use;
    bool has_bins;
    bool may_be_text;    /* it has a few words, which seldom repeat */
    ColumnFlaw flaw;     /* for which it is left out */
    const char *feature; /* as the spec has it, even if it is left out */
    const char *comment; /* may be null unless there is a flaw */
} ColumnGuess;

ColumnGuess column_guess(MemoryPool *pool, const TableProfile *table, size_t index);

/* The column as a text. `is_alone` says that the model has no feature of another kind. */
ColumnGuess column_guess_text(MemoryPool *pool, const TableProfile *table, size_t index,
                              bool is_alone);
