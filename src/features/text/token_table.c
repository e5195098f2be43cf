#include "features/text/token_table.h"

enum { FIRST_SLOTS = 64 };

typedef struct TokenSlot {
    uint32_t hash;
    uint32_t ordinal; /* the token's number plus one; 0 if the slot is free */
} TokenSlot;

static void occupy(TokenTable *table, TokenSlot slot)
{
    size_t mask = table->slot_count - 1, at = slot.hash & mask;
    while (table->slots[at].ordinal)
        at = (at + 1) & mask;
    table->slots[at] = slot;
}

static void double_slots(MemoryPool *pool, TokenTable *table)
{
    TokenTable old = *table;
    table->slot_count = size_max(2 * old.slot_count, FIRST_SLOTS);
    table->slots = pool_alloc(pool, table->slot_count, sizeof *table->slots);
    for (size_t i = 0; i < old.slot_count; i++)
        if (old.slots[i].ordinal)
            occupy(table, old.slots[i]);
}

void token_table_add(MemoryPool *pool, TokenTable *table, const char *spelling)
{
    if (2 * table->count == table->slot_count)
        double_slots(pool, table);
    POOL_PUSH(pool, table->spellings, table->count, spelling);
    occupy(table,
           (TokenSlot){.hash = token_hash_spelling(spelling), .ordinal = (uint32_t)table->count});
}

size_t token_table_find(const TokenTable *table, Token token)
{
    if (!table->count)
        return TOKEN_ABSENT;
    uint32_t hash = token_hash(token);
    size_t mask = table->slot_count - 1;
    for (size_t at = hash & mask; table->slots[at].ordinal; at = (at + 1) & mask) {
        size_t number = table->slots[at].ordinal - 1;
        if (table->slots[at].hash == hash && token_is_spelt(token, table->spellings[number]))
            return number;
    }
    return TOKEN_ABSENT;
}
