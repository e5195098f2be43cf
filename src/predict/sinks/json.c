/* `predictions`, `classes`, `class_names` and `labels`, each a map from a layer to a list with an
 * item a sample; `kept`, the same by column; and the lists `files`, `folds` and `losses`. */
#include "base/text/distinct.h"
#include "base/text/unicode.h"
#include "predict/sinks/sink.h"

enum { BYTES_A_NUMBER = 96 }; /* as a node and as text */

/* The member `key` of `object`, which `make` supplies if it is missing. */
static json_t *member(json_t *object, const char *key, json_t *(*make)(void))
{
    if (!json_object_get(object, key))
        json_object_set_new_nocheck(object, key, make());
    return json_object_get(object, key);
}

static void append(json_t *object, const char *key, json_t *item)
{
    json_array_append_new(member(object, key, json_array), item);
}

static void append_to_map(const Sink *sink, const char *key, const char *name, json_t *item)
{
    append(member(sink->json, key, json_object), name, item);
}

/* Nested lists for the axes from `axis` on. Moves *values past what it used. */
static json_t *nest(const float **values, Shape shape, size_t axis)
{
    if (axis == shape.rank)
        return json_float(*(*values)++);
    json_t *list = json_array();
    for (size_t i = 0; i < shape.dims[axis]; i++)
        json_array_append_new(list, nest(values, shape, axis + 1));
    return list;
}

static void append_class(const Sink *sink, size_t layer, const float *values)
{
    const char *name = sink->layers.items[layer]->name;
    const char *const *class_names = sink->outputs[layer].classes.names;
    size_t class = sink_decide(sink, layer, values);
    bool known = class != CLASS_NONE;
    append_to_map(sink, "classes", name, known ? json_integer((json_int_t) class) : json_null());
    append_to_map(sink, "class_names", name, known ? json_text(class_names[class]) : json_null());
}

static void append_labels(const Sink *sink, size_t layer, const float *values)
{
    const char *const *names = sink->outputs[layer].names;
    json_t *labels = json_array();
    for (size_t i = 0; i < shape_size(sink->layers.items[layer]->shape); i++)
        if (sink_label_is_on(sink, layer, values[i]))
            json_array_append_new(labels,
                                  json_text(names ? names[i] : short_printf("%zu", i).text));
    append_to_map(sink, "labels", sink->layers.items[layer]->name, labels);
}

static void append_kept(const Sink *sink, const SinkSample *sample)
{
    MemoryPool pool = {0};
    for (size_t i = 0; i < sink->kept_count; i++) {
        Bytes cell = sample->kept[i];
        const char *text = pool_printf(&pool, "%.*s", (int)cell.size, (const char *)cell.data);
        append_to_map(sink, "kept", sink->kept[i], json_text(text));
    }
    pool_free(&pool);
}

static bool begin(Sink *sink, Error *error)
{
    (void)error;
    const char **keys = pool_alloc(sink->pool, sink->kept_count, sizeof *keys);
    for (size_t i = 0; i < sink->kept_count; i++)
        keys[i] = unicode_make_valid(sink->pool, sink->kept[i]);
    distinct_names(sink->pool, keys, sink->kept_count, NULL);
    sink->kept = keys;
    return true;
}

static bool put(Sink *sink, const SinkSample *sample, Error *error)
{
    (void)error;
    append_kept(sink, sample);
    if (sink->with_files)
        append(sink->json, "files", json_text(sample->file));
    if (sink->with_folds)
        append(sink->json, "folds", json_integer((json_int_t)sample->fold));
    for (size_t i = 0; i < sink->layers.count; i++) {
        const Layer *layer = sink->layers.items[i];
        const float *values = sample->values[i];
        if (sink->outputs[i].classes.count)
            append_class(sink, i, values);
        if (sink->outputs[i].has_labels && !isnan(sink->threshold))
            append_labels(sink, i, values);
        append_to_map(sink, "predictions", layer->name, nest(&values, layer->shape, 0));
    }
    if (sink->with_loss)
        append(sink->json, "losses", json_float(sample->loss));
    return true;
}

const SinkFormat sink_json = {.begin = begin, .put = put, .bytes_a_number = BYTES_A_NUMBER};
