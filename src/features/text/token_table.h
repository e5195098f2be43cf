/* Numbers tokens from 0 in the order in which they are added, and finds them by a hash. */
#pragma once

#include "features/text/tokenizer.h"

#define TOKEN_ABSENT SIZE_MAX

/* Zero is an empty one. */
typedef struct TokenTable {
    const char **spellings; /* borrowed */
    size_t count;
    struct TokenSlot *slots;
    size_t slot_count; /* a power of two, and at least twice `count` */
} TokenTable;

void token_table_add(MemoryPool *pool, TokenTable *table, const char *spelling);

/* Its number, or TOKEN_ABSENT. Any thread may ask. */
size_t token_table_find(const TokenTable *table, Token token);
