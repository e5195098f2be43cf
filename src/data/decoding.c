#include "data/decoding.h"

static const char *side_of(const Port *port)
{
    return port->is_target ? "targets" : "inputs";
}

static json_t *texts_to_json(const char *const *texts, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_text(texts[i]));
    return array;
}

static const char **texts_from_json(MemoryPool *pool, const json_t *array, size_t *count)
{
    *count = json_array_size(array);
    const char **texts = *count ? pool_alloc(pool, *count, sizeof *texts) : NULL;
    for (size_t i = 0; i < *count; i++) {
        const char *text = json_string_value(json_array_get(array, i));
        texts[i] = pool_text(pool, text ? text : "");
    }
    return texts;
}

void decoding_save(json_t *decoding, const PortFeed *feed)
{
    const SourceSpec *options = &feed->options;
    json_t *saved = json_pack("{ss}", "format", feed->source->format->name);
    if (options->columns.count)
        json_object_set_new(saved, "columns",
                            texts_to_json(options->columns.items, options->columns.count));
    if (options->key)
        json_object_set_new(saved, "key", json_text(options->key));
    if (options->dtype)
        json_object_set_new(saved, "dtype", json_text(source_dtype_names[options->dtype]));
    if (options->resize[0])
        json_object_set_new(saved, "resize",
                            json_pack("[ii]", (int)options->resize[0], (int)options->resize[1]));
    if (options->transpose)
        json_object_set_new(saved, "transpose", json_true());
    if (options->label_offset)
        json_object_set_new(saved, "label_offset", json_integer(options->label_offset));
    if (!isnan(options->scale))
        json_object_set_new(saved, "scale", json_float(options->scale));
    if (!isnan(options->offset))
        json_object_set_new(saved, "offset", json_float(options->offset));
    if (feed->classes)
        json_object_set_new(saved, "classes", texts_to_json(feed->classes, feed->class_count));
    const char *side = side_of(&feed->port);
    if (!json_object_get(decoding, side))
        json_object_set_new(decoding, side, json_object());
    json_object_set_new(json_object_get(decoding, side), feed->port.name, saved);
}

/* Where in a file the values are: this carries over to files of the same format. */
static void inherit_place(MemoryPool *pool, const json_t *saved, PortFeed *feed)
{
    SourceSpec *options = &feed->options;
    if (!options->columns.count) {
        options->columns.items =
            texts_from_json(pool, json_object_get(saved, "columns"), &options->columns.count);
        feed->inherits_columns = options->columns.count;
    }
    /* x_train must never stand in for x_test. */
    const char *key = json_text_at(saved, "key", NULL);
    feed->inherits_key = !options->key && key && !strcasestr(key, "train");
    if (feed->inherits_key)
        options->key = pool_text(pool, key);
}

/* What is done to the values: a spec says this for each split, but --x and --y need not. */
static void inherit_changes(const json_t *saved, SourceSpec *options)
{
    if (!source_spec_has(options, "transpose"))
        options->transpose = json_is_true(json_object_get(saved, "transpose"));
    if (!source_spec_has(options, "label_offset"))
        options->label_offset = (int)json_integer_value(json_object_get(saved, "label_offset"));
    if (!source_spec_has(options, "scale"))
        options->scale = json_to_float(json_object_get(saved, "scale"));
    if (!source_spec_has(options, "offset"))
        options->offset = json_to_float(json_object_get(saved, "offset"));
}

void decoding_inherit(MemoryPool *pool, const json_t *decoding, bool from_command_line,
                      PortFeed *feed)
{
    const json_t *side = json_object_get(decoding, side_of(&feed->port));
    const json_t *saved = json_object_get(side, feed->port.name);
    if (!saved)
        return;
    SourceSpec *options = &feed->options;
    feed->classes = texts_from_json(pool, json_object_get(saved, "classes"), &feed->class_count);
    if (text_equal(json_text_at(saved, "format", ""), feed->source->format->name))
        inherit_place(pool, saved, feed);
    if (from_command_line)
        inherit_changes(saved, options);
    for (int i = 0; !options->dtype && source_dtype_names[i]; i++)
        if (text_equal(source_dtype_names[i], json_text_at(saved, "dtype", "")))
            options->dtype = i;
    const json_t *resize = json_object_get(saved, "resize");
    for (size_t i = 0; i < COUNT_OF(options->resize) && !source_spec_has(options, "resize"); i++)
        options->resize[i] = (uint16_t)json_integer_value(json_array_get(resize, i));
}
