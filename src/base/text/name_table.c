#include "base/text/name_table.h"

#include "base/hash.h"
#include "base/text/text.h"

enum { FIRST_SLOTS = 16 };

typedef struct NameSlot {
    const char *name; /* null if the slot is free */
    size_t value;
} NameSlot;

/* The slot that has the name, or else the free one where it belongs. */
static NameSlot *find_slot(const NameTable *table, const char *name)
{
    size_t mask = table->slot_count - 1, at = hash_text(name, 0) & mask;
    while (table->slots[at].name && !text_equal(table->slots[at].name, name))
        at = (at + 1) & mask;
    return &table->slots[at];
}

static void grow(MemoryPool *pool, NameTable *table)
{
    NameTable old = *table;
    table->slot_count = size_max(2 * old.slot_count, FIRST_SLOTS);
    table->slots = pool_alloc(pool, table->slot_count, sizeof *table->slots);
    for (size_t i = 0; i < old.slot_count; i++)
        if (old.slots[i].name)
            *find_slot(table, old.slots[i].name) = old.slots[i];
}

size_t name_table_add(MemoryPool *pool, NameTable *table, const char *name, size_t value)
{
    if (2 * table->count >= table->slot_count)
        grow(pool, table);
    NameSlot *slot = find_slot(table, name);
    if (!slot->name) {
        *slot = (NameSlot){.name = name, .value = value};
        table->count++;
    }
    return slot->value;
}

size_t name_table_find(const NameTable *table, const char *name)
{
    const NameSlot *slot = table->count ? find_slot(table, name) : NULL;
    return slot && slot->name ? slot->value : NAME_ABSENT;
}
