#include "train/observe/source_columns.h"

#include "data/sources/columns.h"

/* Null if the record does not give a column for each of the `size` elements. */
static const char **recorded_names(MemoryPool *pool, const PortDecoding *entry, size_t size)
{
    const List *written = &entry->options.columns;
    bool is_named = entry->options.header && !columns_are_positions(written);
    if (is_named)
        return written->count == size ? (const char **)written->items : NULL;
    ColumnList chosen = {0};
    Error ignored;
    if (written->count &&
        !columns_choose(pool, written, NULL, entry->traits.width, &chosen, &ignored))
        return NULL;
    if (written->count ? chosen.count != size : size == 0)
        return NULL;
    const char **names = pool_alloc(pool, size, sizeof *names);
    for (size_t i = 0; i < size; i++)
        names[i] = pool_printf(pool, "%zu", chosen.count ? chosen.indices[i] : i);
    return names;
}

SourceColumns source_columns(MemoryPool *pool, const Decoding *decoding, const Port *port)
{
    SourceColumns columns = {0};
    const PortDecoding *entry = decoding_find(decoding, port);
    if (!entry || entry->traits.images || port->shape.rank > 1)
        return columns;
    size_t size = shape_size(port->shape);
    const char **names = recorded_names(pool, entry, size);
    for (size_t i = 0; names && i < size; i++)
        POOL_PUSH(pool, columns.items, columns.count,
                  (SourceColumn){.name = names[i], .first = i, .count = 1});
    return columns;
}
