#include "train/observe/source_columns.h"

#include "features/columns.h"

static SourceColumns by_index(MemoryPool *pool, const PortDecoding *entry, size_t size)
{
    const List *written = &entry->options.columns;
    ColumnList chosen = {.count = size};
    Error ignored;
    if (written->count &&
        !columns_choose(pool, written, NULL, entry->traits.width, &chosen, &ignored))
        return (SourceColumns){0};
    if (chosen.count != size)
        return (SourceColumns){0};
    ColumnSpan *spans = pool_alloc(pool, size, sizeof *spans);
    for (size_t i = 0; i < size; i++) {
        const char *name = pool_printf(pool, "%zu", chosen.indices ? chosen.indices[i] : i);
        spans[i] = (ColumnSpan){.name = name, .first = i, .count = 1};
    }
    return (SourceColumns){.items = spans, .count = size};
}

SourceColumns source_columns(MemoryPool *pool, const Decoding *decoding, const Port *port)
{
    SourceColumns named = {0};
    const PortDecoding *entry = decoding_find(decoding, port);
    if (!entry || entry->traits.images || entry->options.window.length || port->shape.rank > 1)
        return named;
    named.items = decoding_column_spans(pool, decoding, port, &named.count);
    return named.count ? named : by_index(pool, entry, shape_size(port->shape));
}
