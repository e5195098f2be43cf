#include "runtime/meaning.h"

#include "runtime/target_names.h"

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
        const char *const *names = target_column_names(entry, 1);
        meaning.target = names ? names[0] : NULL;
    } else if (entry->options.separator && entry->classes.count == shape_size(shape)) {
        meaning.names = entry->classes.names;
        meaning.goes_by_names = true;
        meaning.separator = entry->options.separator;
    } else if (entry->options.window.length) {
        if (port->kind == PORT_VALUES || port->kind == PORT_BINARY)
            meaning.names = target_step_names(pool, network, port, shape_size(shape));
        meaning.goes_by_names = meaning.names != NULL;
    } else {
        meaning.names = target_column_names(entry, shape_size(shape));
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
