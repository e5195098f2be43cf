#include "features/decoding.h"

#include <assert.h>

#include "spec/tree_json.h"

static const char *side_name(bool is_target)
{
    return is_target ? "targets" : "inputs";
}

Decoding *decoding_new(MemoryPool *pool)
{
    Decoding *decoding = POOL_NEW(pool, Decoding);
    decoding->pool = pool;
    return decoding;
}

const PortDecoding *decoding_find(const Decoding *decoding, const Port *port)
{
    for (size_t i = 0; decoding && i < decoding->count; i++) {
        const PortDecoding *entry = &decoding->ports[i];
        if (entry->is_target == port->is_target && text_equal(entry->port, port->name))
            return entry;
    }
    return NULL;
}

static void put_flag(json_t *json, const char *key, bool value)
{
    if (value)
        json_object_set_new(json, key, json_true());
}

static void put_classes(json_t *json, const ClassSet *classes)
{
    json_t *names = json_array(), *spellings = json_object();
    for (size_t i = 0; i < classes->count; i++)
        json_array_append_new(names, json_text(classes->names[i]));
    for (size_t i = 0; i < classes->spelling_count; i++) {
        const ClassSpelling *spelling = &classes->spellings[i];
        if (!json_object_get(spellings, spelling->text))
            json_object_set_new(spellings, spelling->text, json_text(spelling->name));
    }
    if (classes->count)
        json_object_set(json, "classes", names);
    if (classes->spelling_count)
        json_object_set(json, "spellings", spellings);
    put_flag(json, "classes_by_value", classes->by_value);
    json_decref(names);
    json_decref(spellings);
}

static void put_floats(json_t *json, const char *key, const float *values, size_t count)
{
    if (!count)
        return;
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_real(values[i]));
    json_object_set_new(json, key, array);
}

static json_t *entry_to_json(const PortDecoding *entry)
{
    MemoryPool scratch = {0};
    json_t *json = json_object();
    json_object_set_new(json, "format", json_text(entry->format));
    json_object_update_new(json, tree_to_json(source_spec_portable(&scratch, &entry->options)));
    if (entry->traits.width)
        json_object_set_new(json, "width", json_integer((json_int_t)entry->traits.width));
    put_flag(json, "images", entry->traits.images);
    put_flag(json, "header_stated", entry->traits.header_stated);
    put_flag(json, "grouped", entry->traits.grouped);
    put_flag(json, "copies_input", entry->traits.copies_input);
    pixel_traits_put(json, &entry->pixels);
    put_classes(json, &entry->classes);
    const Standardization *standardization = &entry->standardization;
    put_floats(json, "mean", standardization->mean, standardization->units);
    put_floats(json, "deviation", standardization->deviation, standardization->units);
    if (entry->features)
        json_object_set_new(json, "fitted", tree_to_json(entry->features->states));
    pool_free(&scratch);
    return json;
}

/* Each take_ function removes its keys, so that what is left are the source's options. */
static bool take_flag(json_t *json, const char *key)
{
    bool value = json_is_true(json_object_get(json, key));
    json_object_del(json, key);
    return value;
}

static SourceTraits take_traits(json_t *json)
{
    SourceTraits traits = {.width = (size_t)json_integer_value(json_object_get(json, "width"))};
    json_object_del(json, "width");
    traits.images = take_flag(json, "images");
    traits.header_stated = take_flag(json, "header_stated");
    traits.grouped = take_flag(json, "grouped");
    traits.copies_input = take_flag(json, "copies_input");
    return traits;
}

static const char *copy_string(MemoryPool *pool, const json_t *string)
{
    return pool_text(pool, json_is_string(string) ? json_string_value(string) : "");
}

static ClassSet take_classes(MemoryPool *pool, json_t *json)
{
    ClassSet classes = {.by_value = take_flag(json, "classes_by_value")};
    const json_t *names = json_object_get(json, "classes");
    for (size_t i = 0; i < json_array_size(names); i++)
        POOL_PUSH(pool, classes.names, classes.count, copy_string(pool, json_array_get(names, i)));
    const char *text;
    json_t *name;
    json_object_foreach (json_object_get(json, "spellings"), text, name) {
        ClassSpelling spelling = {.text = pool_text(pool, text), .name = copy_string(pool, name)};
        POOL_PUSH(pool, classes.spellings, classes.spelling_count, spelling);
    }
    json_object_del(json, "classes");
    json_object_del(json, "spellings");
    class_set_index(pool, &classes);
    return classes;
}

static bool set_fitted(MemoryPool *pool, PortDecoding *entry, const Tree *states, Error *error)
{
    entry->features = feature_set_new(pool, &entry->options.features, states, error);
    return entry->features != NULL;
}

/* What is missing or no number is NaN. */
static const float *take_floats(MemoryPool *pool, json_t *json, const char *key, size_t count)
{
    float *values = pool_alloc(pool, count, sizeof *values);
    for (size_t i = 0; i < count; i++) {
        const json_t *number = json_array_get(json_object_get(json, key), i);
        values[i] = json_is_number(number) ? (float)json_number_value(number) : NAN;
    }
    json_object_del(json, key);
    return values;
}

static bool take_standardization(MemoryPool *pool, json_t *json, Standardization *taken)
{
    taken->units = json_array_size(json_object_get(json, "mean"));
    taken->mean = take_floats(pool, json, "mean", taken->units);
    taken->deviation = take_floats(pool, json, "deviation", taken->units);
    for (size_t i = 0; i < taken->units; i++)
        if (!isfinite(taken->mean[i]) || !isfinite(taken->deviation[i]) || taken->deviation[i] <= 0)
            return false;
    return true;
}

/* Uses up `json`. */
static bool add_from_json(Decoding *decoding, const char *port, bool is_target, json_t *json,
                          const char *origin, Error *error)
{
    MemoryPool *pool = decoding->pool;
    Place place = {.file = pool_text(pool, origin)};
    if (!json_is_object(json))
        return fail_at(error, place, "'%s' is not an object", port);
    PortDecoding entry = {.port = pool_text(pool, port), .is_target = is_target};
    entry.format = copy_string(pool, json_object_get(json, "format"));
    json_object_del(json, "format");
    entry.traits = take_traits(json);
    entry.traits.images |= text_equal(entry.format, "images"); /* older records lack the trait */
    entry.pixels = pixel_traits_take(pool, json);
    entry.classes = take_classes(pool, json);
    const Tree *states = tree_from_json(pool, json_object_get(json, "fitted"), place);
    json_object_del(json, "fitted");
    if (!take_standardization(pool, json, &entry.standardization))
        return fail_at(error, place, "'%s' has a mean or a deviation that cannot be", port);
    json_object_set_new(json, "path", json_string("the training data"));
    if (!source_spec_read(pool, port, tree_from_json(pool, json, place), &entry.options, error))
        return false;
    if (states->kind != TREE_NULL && !set_fitted(pool, &entry, states, error))
        return false;
    POOL_PUSH(pool, decoding->ports, decoding->count, entry);
    return true;
}

/* By way of JSON, so that a run reads its other splits exactly as its checkpoint will. */
const PortDecoding *decoding_add(Decoding *decoding, const PortDecoding *entry)
{
    json_t *json = entry_to_json(entry);
    Error error;
    bool added = add_from_json(decoding, entry->port, entry->is_target, json, "training", &error);
    assert(added);
    (void)added;
    json_decref(json);
    return &decoding->ports[decoding->count - 1];
}

bool decoding_set_fitted(Decoding *decoding, const Port *port, const json_t *states, Error *error)
{
    PortDecoding *entry = &decoding->ports[decoding_find(decoding, port) - decoding->ports];
    const Tree *tree = tree_from_json(decoding->pool, states, (Place){.file = "training"});
    return set_fitted(decoding->pool, entry, tree, error);
}

bool decoding_has_features(const Decoding *decoding)
{
    for (size_t i = 0; decoding && i < decoding->count; i++)
        if (decoding->ports[i].features)
            return true;
    return false;
}

/* Targets share that of the first input. */
const Vocabulary *decoding_vocabulary(const Decoding *decoding, const PortDecoding *entry)
{
    if (!entry || !text_equal(entry->format, FORMAT_LONG_TEXT))
        return NULL;
    const FeatureSet *features = decoding->ports[0].features;
    return features && features->count ? features->items[0].text : NULL;
}

const ColumnSpan *decoding_column_spans(MemoryPool *pool, const Decoding *decoding,
                                        const Port *port, size_t *count)
{
    const PortDecoding *entry = decoding_find(decoding, port);
    ColumnSpan *spans = NULL;
    *count = 0;
    if (!entry || entry->options.window.length)
        return NULL;
    const List *columns = &entry->options.columns;
    const FeatureSet *features = entry->features;
    if (features) {
        bool has_names = entry->options.header && columns->count == features->count;
        for (size_t i = 0; i < features->count; i++) {
            const Feature *feature = &features->items[i];
            const char *column = has_names ? LIST_AT(*columns, char *, i) : feature->name;
            POOL_PUSH(pool, spans, *count,
                      (ColumnSpan){.name = strstr(column, "..") ? feature->name : column,
                                   .first = feature->first,
                                   .count = feature->width});
        }
    } else if (entry->options.header && columns->count == shape_size(port->shape)) {
        for (size_t i = 0; i < columns->count; i++)
            POOL_PUSH(pool, spans, *count,
                      (ColumnSpan){.name = LIST_AT(*columns, char *, i), .first = i, .count = 1});
    }
    return spans;
}

void decoding_set_standardization(Decoding *decoding, const Port *port,
                                  Standardization standardization)
{
    const PortDecoding *entry = decoding_find(decoding, port);
    decoding->ports[entry - decoding->ports].standardization = standardization;
}

void decoding_set_pixels(Decoding *decoding, const Port *port, PixelTraits pixels)
{
    const PortDecoding *entry = decoding_find(decoding, port);
    decoding->ports[entry - decoding->ports].pixels = pixels;
}

char *decoding_to_text(MemoryPool *pool, const Decoding *decoding)
{
    json_t *json = json_object();
    for (size_t i = 0; decoding && i < decoding->count; i++) {
        const PortDecoding *entry = &decoding->ports[i];
        const char *side = side_name(entry->is_target);
        if (!json_object_get(json, side))
            json_object_set_new(json, side, json_object());
        json_object_set_new(json_object_get(json, side), entry->port, entry_to_json(entry));
    }
    Text text = {0};
    json_write(&text, json, 0);
    json_decref(json);
    return text_finish(&text, pool);
}

char *decoding_to_unfitted_text(MemoryPool *pool, const Decoding *decoding)
{
    Decoding unfitted = {0};
    for (size_t i = 0; decoding && i < decoding->count; i++) {
        POOL_PUSH(pool, unfitted.ports, unfitted.count, decoding->ports[i]);
        unfitted.ports[i].features = NULL;
        unfitted.ports[i].standardization = (Standardization){0};
    }
    return decoding_to_text(pool, &unfitted);
}

static bool add_side(Decoding *decoding, const json_t *json, bool is_target, const char *origin,
                     Error *error)
{
    const char *port;
    json_t *entry;
    json_object_foreach (json_object_get(json, side_name(is_target)), port, entry)
        if (!add_from_json(decoding, port, is_target, entry, origin, error))
            return false;
    return true;
}

bool decoding_parse(Decoding *decoding, const char *text, const char *origin, Error *error)
{
    json_t *json = json_loads(text, 0, NULL);
    bool ok = json_is_object(json);
    if (!ok)
        error_set(error, STATUS_DATA, "%s: it is not a JSON object", origin);
    if (ok)
        ok = add_side(decoding, json, false, origin, error);
    if (ok)
        ok = add_side(decoding, json, true, origin, error);
    json_decref(json);
    if (!ok)
        error->status = STATUS_DATA;
    return ok;
}
