#include "predict/contract.h"

#include "features/columns.h"
#include "features/units.h"
#include "runtime/meaning.h"
#include "spec/tree_json.h"

static void put_count(json_t *object, const char *key, size_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

static json_t *list_of_texts(const char *const *texts, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_text(texts[i]));
    return list;
}

static json_t *list_of_counts(const size_t *counts, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer((json_int_t)counts[i]));
    return list;
}

static json_t *new_port(Shape shape)
{
    return json_pack("{s:o}", "shape", list_of_counts(shape.dims, shape.rank));
}

static void put_units(json_t *port, Units units)
{
    if (units.scale == 1 && units.offset == 0)
        return;
    json_object_set_new(port, "scale", json_real(units.scale));
    json_object_set_new(port, "offset", json_real(units.offset));
}

/* Their names, or else their indices; null if the input did not come from columns. */
static json_t *list_columns(MemoryPool *pool, const PortDecoding *entry)
{
    const List *columns = &entry->options.columns;
    if (!columns->count || entry->traits.images)
        return NULL;
    if (entry->options.header && !columns_are_positions(columns))
        return list_of_texts(columns->items, columns->count);
    ColumnList chosen;
    Error ignored; /* an old record lacks the width, and its ranges are then given as they are */
    if (!columns_choose(pool, columns, NULL, entry->traits.width, &chosen, &ignored))
        return list_of_texts(columns->items, columns->count);
    return list_of_counts(chosen.indices, chosen.count);
}

/* Its place in the input, its options, and over those what was fitted. */
static json_t *describe_feature(const PortDecoding *entry, size_t index, json_t *column)
{
    const Feature *feature = &entry->features->items[index];
    json_t *json =
        json_pack("{s:o, s:s}", "column", column ? json_incref(column) : json_text(feature->name),
                  "type", feature->type->component.name);
    put_count(json, "first", feature->first);
    put_count(json, "width", feature->width);
    if (feature->index_count)
        put_count(json, "first_index", feature->first_index);
    /* A resolved tree may leave out the defaults. */
    for (const Field *field = feature->type->component.options.fields; field->name; field++)
        if (field->kind == FIELD_CHOICE)
            json_object_set_new(json, field->name, json_text(field->fallback));
    json_object_update_new(
        json, tree_to_json(LIST_AT(entry->options.features, Component, index).resolved));
    json_object_update_new(json, tree_to_json(entry->features->states->entries[index].value));
    if (feature->text) {
        const Tokenizer *tokenizer = &feature->text->options->tokenizer;
        json_object_set_new(json, "ngrams",
                            list_of_counts(tokenizer->widths, tokenizer->width_count));
    }
    return json;
}

static json_t *list_gaps(MemoryPool *pool, const SourceSpec *options)
{
    json_t *gaps = json_pack("[s]", "");
    for (size_t i = 0; i < options->missing.count; i++)
        json_array_append_new(gaps, json_text(feature_gap_mark(pool, options, i)));
    for (size_t i = 0; !options->lists_missing && cell_missing_marks[i]; i++)
        if (*cell_missing_marks[i])
            json_array_append_new(gaps, json_string(cell_missing_marks[i]));
    return gaps;
}

static void put_features(MemoryPool *pool, json_t *input, const PortDecoding *entry)
{
    const json_t *columns = json_object_get(input, "columns");
    json_t *features = json_array();
    for (size_t i = 0; i < entry->features->count; i++)
        json_array_append_new(features, describe_feature(entry, i, json_array_get(columns, i)));
    json_object_set_new(input, "features", features);
    json_object_set_new(input, "missing", list_gaps(pool, &entry->options));
}

static json_t *describe_image(const SourceSpec *options)
{
    bool is_deep = source_spec_dtype(options).size > 1;
    return json_pack("{s:o, s:i, s:b}", "resize",
                     options->resize[0] ? list_of_counts(options->resize, 2) : json_null(), "bits",
                     is_deep ? 16 : 8, "apply_exif_orientation",
                     options->exif_orientation == EXIF_ORIENTATION_APPLY);
}

static json_t *describe_window(const WindowSpec *window)
{
    return json_pack("{s:I, s:I, s:I}", "length", (json_int_t)window->length, "sampling_rate",
                     (json_int_t)window->sampling_rate, "offset", (json_int_t)window->offset);
}

static json_t *describe_input(MemoryPool *pool, const Network *network, const Port *port)
{
    json_t *input = new_port(port->shape);
    if (port->kind == PORT_INDICES)
        put_count(input, "indices", port->classes);
    const PortDecoding *entry = decoding_find(network->decoding, port);
    if (!entry)
        return input;
    const SourceSpec *options = &entry->options;
    json_t *columns = list_columns(pool, entry);
    if (columns)
        json_object_set_new(input, "columns", columns);
    if (entry->features)
        put_features(pool, input, entry);
    if (entry->traits.images)
        json_object_set_new(input, "image", describe_image(options));
    if (options->window.length)
        json_object_set_new(input, "window", describe_window(&options->window));
    if (options->transpose)
        json_object_set_new(input, "transpose", json_true());
    if (decoding_vocabulary(network->decoding, entry))
        json_object_set_new(input, "long_text", json_true());
    Units units = units_of_port(network->decoding, port);
    units.offset -= (double)options->label_offset * units.scale;
    put_units(input, units);
    return input;
}

/* Unlike classes_of_output, also for a class at each pixel or each step. */
static json_t *list_classes(const Decoding *decoding, const Port *port, size_t count)
{
    const PortDecoding *entry = decoding_find(decoding, port);
    long long first = entry ? entry->options.label_offset : 0;
    json_t *names = json_array();
    for (size_t i = 0; i < count; i++) {
        const char *name = classes_name(decoding, port->name, i);
        json_array_append_new(
            names, json_text(name ? name : short_printf("%lld", first + (long long)i).text));
    }
    return names;
}

static const char *kind_of_output(const Port *port, const OutputMeaning *meaning)
{
    if (port->kind == PORT_VALUES)
        return "values";
    if (port->kind != PORT_BINARY)
        return "classes";
    return meaning->classes.binary ? "binary" : "labels";
}

static json_t *describe_output(MemoryPool *pool, const Network *network, size_t index)
{
    const Port *port = &network->objective.ports[network->model.input_count + index];
    Shape shape = network->model.outputs[index]->shape;
    OutputMeaning meaning = meaning_of_output(pool, network, index);
    json_t *output = new_port(shape);
    json_object_set_new(output, "kind", json_string(kind_of_output(port, &meaning)));
    if (meaning.classes.binary)
        json_object_set_new(output, "classes", list_classes(network->decoding, port, 2));
    else if (port->kind == PORT_INDICES || port->kind == PORT_ONE_HOT)
        json_object_set_new(output, "classes",
                            list_classes(network->decoding, port, shape_last(shape)));
    else if (meaning.names)
        json_object_set_new(output, "names", list_of_texts(meaning.names, shape_size(shape)));
    if (meaning.target)
        json_object_set_new(output, "column", json_text(meaning.target));
    if (port->kind == PORT_VALUES)
        put_units(output, units_of_port(network->decoding, port));
    else
        json_object_set_new(output, "from_logits", json_boolean(meaning.label_logits));
    return output;
}

json_t *contract_of_network(const Network *network)
{
    const Model *model = &network->model;
    MemoryPool pool = {0};
    json_t *inputs = json_object(), *outputs = json_object();
    for (size_t i = 0; i < model->input_count; i++)
        if (model->layers[i]->used)
            json_object_set_new(inputs, model->layers[i]->name,
                                describe_input(&pool, network, &network->objective.ports[i]));
    for (size_t i = 0; i < model->output_count; i++)
        json_object_set_new(outputs, model->outputs[i]->name, describe_output(&pool, network, i));
    pool_free(&pool);
    return json_pack("{s:o, s:o}", "inputs", inputs, "outputs", outputs);
}
