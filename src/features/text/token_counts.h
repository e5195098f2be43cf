/* What some texts showed of their tokens. */
#pragma once

#include "features/text/token_table.h"

typedef struct TokenCount {
    size_t uses, texts;
    size_t latest_text; /* counted from 1 */
} TokenCount;

/* Zero is an empty one, and freeing its pool frees it. */
typedef struct TokenCounts {
    MemoryPool pool;
    TokenTable table;
    TokenCount *items; /* by the table's numbers */
    size_t texts;
    size_t longest; /* of the texts, in tokens */
} TokenCounts;

/* Fails if the different tokens no longer fit in memory. */
bool token_counts_add(TokenCounts *counts, const Tokenizer *tokenizer, Bytes text, Error *error);
