#include "predict/meaning.h"

#include "data/sources/columns.h"

/* The names of the target's columns, if it had so many and they had names; or else null. */
static const char *const *column_names(const PortDecoding *entry, size_t count)
{
    const List *columns = &entry->options.columns;
    bool named = entry->options.header && !columns_are_positions(columns);
    return named && columns->count == count ? columns->items : NULL;
}

/* "OT+3" is the column OT, three rows after the last that the first input reads. */
static const char *const *step_names(MemoryPool *pool, const Network *network,
                                     const PortDecoding *entry, size_t size)
{
    const PortDecoding *input = decoding_find(network->decoding, &network->objective.ports[0]);
    const WindowSpec *window = &entry->options.window;
    size_t steps = window_steps(window), width = size / steps;
    if (!input || size % steps)
        return NULL;
    const char *const *columns = column_names(entry, width);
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

OutputMeaning meaning_of_output(MemoryPool *pool, const Network *network, size_t output)
{
    const Model *model = &network->model;
    const Objective *objective = &network->objective;
    const Port *port = &objective->ports[model->input_count + output];
    Shape shape = model->outputs[output]->shape;
    OutputMeaning meaning = {
        .classes = classes_of_output(pool, model, objective, network->decoding, output),
        .has_labels = port->kind == PORT_BINARY && shape.rank == 1 && shape_size(shape) > 1,
        .label_logits = objective->scores[output].form == FORM_LOGITS,
        .separator = " ",
    };
    const PortDecoding *entry = decoding_find(network->decoding, port);
    if (!entry)
        return meaning;
    if (meaning.classes.count) {
        const char *const *names = column_names(entry, 1);
        meaning.target = names ? names[0] : NULL;
    } else if (entry->options.separator && entry->classes.count == shape_size(shape)) {
        meaning.names = entry->classes.names;
        meaning.goes_by_names = true;
        meaning.separator = entry->options.separator;
    } else if (entry->options.window.length) {
        if (port->kind == PORT_VALUES || port->kind == PORT_BINARY)
            meaning.names = step_names(pool, network, entry, shape_size(shape));
        meaning.goes_by_names = meaning.names != NULL;
    } else {
        meaning.names = column_names(entry, shape_size(shape));
        meaning.goes_by_names = meaning.names && entry->options.standardize;
    }
    return meaning;
}

static bool same_names(const char *const *first, const char *const *second, size_t count)
{
    if (!first || !second)
        return first == second;
    for (size_t i = 0; i < count; i++)
        if (!text_equal(first[i], second[i]))
            return false;
    return true;
}

static bool output_agrees(MemoryPool *pool, const Network *first, const Network *second,
                          size_t output)
{
    Shape shape = first->model.outputs[output]->shape;
    if (!shape_equal(shape, second->model.outputs[output]->shape))
        return false;
    OutputMeaning a = meaning_of_output(pool, first, output);
    OutputMeaning b = meaning_of_output(pool, second, output);
    return a.classes.count == b.classes.count && a.classes.from_logits == b.classes.from_logits &&
           same_names(a.classes.names, b.classes.names, a.classes.count) &&
           same_names(a.names, b.names, shape_size(shape));
}

bool meanings_agree(const Network *first, const Network *second)
{
    MemoryPool pool = {0};
    bool agree = first->model.output_count == second->model.output_count;
    for (size_t i = 0; agree && i < first->model.output_count; i++)
        agree = output_agrees(&pool, first, second, i);
    pool_free(&pool);
    return agree;
}
