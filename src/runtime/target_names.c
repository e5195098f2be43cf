#include "runtime/target_names.h"

#include "features/columns.h"

const char *const *target_column_names(const PortDecoding *entry, size_t count)
{
    const List *columns = &entry->options.columns;
    bool named = entry->options.header && !columns_are_positions(columns);
    return named && columns->count == count ? columns->items : NULL;
}

const char *const *target_step_names(MemoryPool *pool, const Network *network, const Port *target,
                                     size_t size)
{
    const PortDecoding *input = decoding_find(network->decoding, &network->objective.ports[0]);
    const PortDecoding *entry = decoding_find(network->decoding, target);
    if (!input || !entry || !entry->options.window.length)
        return NULL;
    const WindowSpec *window = &entry->options.window;
    size_t steps = window_steps(window), width = size / steps;
    if (size % steps)
        return NULL;
    const char *const *columns = target_column_names(entry, width);
    const char **names = pool_alloc(pool, size, sizeof *names);
    for (size_t i = 0; i < size; i++) {
        size_t row = window_row(window, i / width), column = i % width;
        const char *name = columns ? columns[column] : entry->port;
        if (!columns && width > 1)
            name = pool_printf(pool, "%s_%zu", name, column);
        long ahead = (long)row - (long)window_last_row(&input->options.window);
        names[i] = pool_printf(pool, "%s%+ld", name, ahead);
    }
    return names;
}
