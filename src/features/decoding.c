#include "features/decoding.h"

#include <assert.h>

#include "spec/json_parse.h"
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

/* Each take function removes its keys from the map, so that what is left are the source's options.
 * This one returns the value, or null. */
static const Tree *take(Tree *map, const char *key)
{
    for (TreeEntry *entry = map->entries; entry < map->entries + map->count; entry++) {
        if (!text_equal(entry->key, key))
            continue;
        const Tree *value = entry->value;
        map->count--;
        memmove(entry, entry + 1, (size_t)(map->entries + map->count - entry) * sizeof *entry);
        return value;
    }
    return NULL;
}

static bool take_flag(Tree *map, const char *key)
{
    bool value = tree_flag(map, key);
    take(map, key);
    return value;
}

static SourceTraits take_traits(Tree *map)
{
    SourceTraits traits = {0};
    tree_json_count(take(map, "width"), &traits.width);
    traits.images = take_flag(map, "images");
    traits.header_stated = take_flag(map, "header_stated");
    traits.grouped = take_flag(map, "grouped");
    traits.copies_input = take_flag(map, "copies_input");
    return traits;
}

static ClassSet take_classes(MemoryPool *pool, Tree *map)
{
    ClassSet classes = {.by_value = take_flag(map, "classes_by_value")};
    const Tree *names = take(map, "classes"), *spellings = take(map, "spellings");
    for (size_t i = 0; names && i < names->count; i++)
        POOL_PUSH(pool, classes.names, classes.count,
                  tree_json_string(names->entries[i].value, ""));
    for (size_t i = 0; spellings && spellings->kind == TREE_MAP && i < spellings->count; i++) {
        ClassSpelling spelling = {.text = spellings->entries[i].key,
                                  .name = tree_json_string(spellings->entries[i].value, "")};
        POOL_PUSH(pool, classes.spellings, classes.spelling_count, spelling);
    }
    class_set_index(pool, &classes);
    return classes;
}

static bool set_fitted(MemoryPool *pool, PortDecoding *entry, const Tree *states, Error *error)
{
    entry->features = feature_set_new(pool, &entry->options.features, states, error);
    return entry->features != NULL;
}

/* What is missing or no number is NaN. */
static const float *read_floats(MemoryPool *pool, const Tree *list, size_t count)
{
    float *values = pool_alloc(pool, count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = list && i < list->count ? (float)tree_json_number(list->entries[i].value) : NAN;
    return values;
}

static bool take_standardization(MemoryPool *pool, Tree *map, Standardization *taken)
{
    const Tree *mean = take(map, "mean");
    taken->units = mean ? mean->count : 0;
    taken->mean = read_floats(pool, mean, taken->units);
    taken->deviation = read_floats(pool, take(map, "deviation"), taken->units);
    for (size_t i = 0; i < taken->units; i++)
        if (!isfinite(taken->mean[i]) || !isfinite(taken->deviation[i]) || taken->deviation[i] <= 0)
            return false;
    return true;
}

/* The entry refers to `json`, which must be in the record's pool. */
static bool add_from_json(Decoding *decoding, const char *port, bool is_target, const Tree *json,
                          Error *error)
{
    MemoryPool *pool = decoding->pool;
    Place place = json->place;
    if (json->kind != TREE_MAP)
        return fail_at(error, place, "'%s' is not an object", port);
    Tree *map = tree_with(pool, json, "path", tree_text(pool, "the training data", place));
    take(map, "folder"); /* no record has one, and reading it would look for a user's home */
    PortDecoding entry = {.port = pool_text(pool, port), .is_target = is_target};
    entry.format = tree_json_string(take(map, "format"), "");
    entry.traits = take_traits(map);
    entry.traits.images |= text_equal(entry.format, "images"); /* older records lack the trait */
    entry.pixels = pixel_traits_read(pool, take(map, "pixels"));
    entry.classes = take_classes(pool, map);
    const Tree *states = take(map, "fitted");
    if (!take_standardization(pool, map, &entry.standardization))
        return fail_at(error, place, "'%s' has a mean or a deviation that cannot be", port);
    if (!source_spec_read(pool, port, map, &entry.options, error))
        return false;
    if (states && states->kind != TREE_NULL && !set_fitted(pool, &entry, states, error))
        return false;
    POOL_PUSH(pool, decoding->ports, decoding->count, entry);
    return true;
}

/* By way of JSON, so that a run reads its other splits exactly as its checkpoint will. */
const PortDecoding *decoding_add(Decoding *decoding, const PortDecoding *entry)
{
    json_t *json = entry_to_json(entry);
    const Tree *tree = tree_from_json(decoding->pool, json, (Place){.file = "training"});
    Error error;
    bool added = add_from_json(decoding, entry->port, entry->is_target, tree, &error);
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

static bool add_side(Decoding *decoding, const Tree *json, bool is_target, Error *error)
{
    const Tree *side = tree_get(json, side_name(is_target));
    for (size_t i = 0; side && side->kind == TREE_MAP && i < side->count; i++)
        if (!add_from_json(decoding, side->entries[i].key, is_target, side->entries[i].value,
                           error))
            return false;
    return true;
}

bool decoding_parse(Decoding *decoding, const char *text, const char *origin, Error *error)
{
    Place place = {.file = pool_text(decoding->pool, origin)};
    const Tree *json = tree_parse_json(decoding->pool, bytes_of_text(text), place, error);
    if (!json || json->kind != TREE_MAP)
        return fail(error, STATUS_DATA, "%s: it is not a JSON object", origin);
    if (add_side(decoding, json, false, error) && add_side(decoding, json, true, error))
        return true;
    error->status = STATUS_DATA;
    return false;
}
