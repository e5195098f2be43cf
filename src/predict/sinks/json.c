/* `predictions`, `classes` and `class_names`, each a map from a layer to a list with an item a
 * sample; and `files`. */
#include "predict/sinks/sink.h"

enum { BYTES_A_NUMBER = 96 }; /* as a node and as text */

/* The member `key` of `object`, which `make` supplies if it is missing. */
static json_t *member(json_t *object, const char *key, json_t *(*make)(void))
{
    if (!json_object_get(object, key))
        json_object_set_new_nocheck(object, key, make());
    return json_object_get(object, key);
}

static void append(const Sink *sink, const char *key, const Layer *layer, json_t *item)
{
    json_array_append_new(member(member(sink->json, key, json_object), layer->name, json_array),
                          item);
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

static void append_class(const Sink *sink, const Layer *layer, const Classes *classes,
                         const float *values)
{
    size_t likeliest = classes_decide(classes, values, sink->probabilities);
    bool known = likeliest != CLASS_NONE;
    append(sink, "classes", layer, known ? json_integer((json_int_t)likeliest) : json_null());
    append(sink, "class_names", layer, known ? json_text(classes->names[likeliest]) : json_null());
}

static bool put(Sink *sink, const SinkChunk *chunk, Error *error)
{
    (void)error;
    for (size_t row = 0; row < chunk->rows; row++) {
        if (chunk->files)
            json_array_append_new(member(sink->json, "files", json_array),
                                  json_text(chunk->files[row]));
        for (size_t i = 0; i < sink->layers.count; i++) {
            const Layer *layer = sink->layers.items[i];
            const Classes *classes = &sink->classes[i];
            const float *values = matrix_row(chunk->values[i], row);
            if (classes->count)
                append_class(sink, layer, classes, values);
            append(sink, "predictions", layer, nest(&values, layer->shape, 0));
        }
    }
    return true;
}

const SinkFormat sink_json = {.put = put, .bytes_a_number = BYTES_A_NUMBER};
