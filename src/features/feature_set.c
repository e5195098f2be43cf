#include "features/feature_set.h"

#include "base/text/unicode.h"
#include "formats/csv/lex.h"
#include "formats/text/encoding.h"

enum { MAX_QUOTED = 80 }; /* bytes of a cell or a name in a message */

/* pandas writes whole numbers as 3.0 once their column has a gap, and that must still be 3. */
static Bytes without_zero_fraction(Bytes cell)
{
    const char *text = cell.data;
    if (cell.size < 3 || memcmp(text + cell.size - 2, ".0", 2) != 0)
        return cell;
    for (size_t i = text[0] == '-'; i < cell.size - 2; i++)
        if (text[i] < '0' || text[i] > '9')
            return cell;
    return (Bytes){text, cell.size - 2};
}

static const char *usual_spelling(MemoryPool *pool, Bytes cell)
{
    char *text = encoding_to_utf8(pool, cell);
    /* Only now is a no-break space in Windows-1252 known for one. */
    Bytes bare = without_zero_fraction(csv_trim(bytes_of_text(text)));
    text += (const char *)bare.data - text;
    text[bare.size] = '\0';
    return unicode_compose(pool, text);
}

const char *feature_gap_mark(MemoryPool *pool, const SourceSpec *source, size_t index)
{
    return usual_spelling(pool, bytes_of_text(LIST_AT(source->missing, char *, index)));
}

static bool is_gap(const SourceSpec *source, const char *text, MemoryPool *scratch)
{
    if (!source->lists_missing)
        return cell_is_missing(bytes_of_text(text));
    for (size_t i = 0; i < source->missing.count; i++)
        if (text_equal(text, feature_gap_mark(scratch, source, i)))
            return true;
    return false;
}

FeatureReader feature_reader(const SourceSpec *source, bool grouped)
{
    const char *decimal = source->decimal ? source->decimal : "."; /* only a table has one */
    return (FeatureReader){.source = source,
                           .decimal = {.symbol = *decimal, .is_certain = grouped}};
}

FeatureCell feature_cell(const FeatureReader *reader, size_t index, Bytes cell, MemoryPool *scratch)
{
    if (feature_type_of(&LIST_AT(reader->source->features, Component, index))->is_text)
        return (FeatureCell){.text = cell.size ? encoding_to_utf8(scratch, cell) : ""};
    if (!cell.size)
        return (FeatureCell){0};
    const char *text = usual_spelling(scratch, cell);
    if (!*text || is_gap(reader->source, text, scratch))
        return (FeatureCell){0};
    return (FeatureCell){.text = text, .decimal = reader->decimal};
}

bool feature_read(const FeatureReader *reader, size_t index, Bytes cell, MemoryPool *scratch,
                  double *value, Error *error)
{
    const List *features = &reader->source->features;
    const Component *feature = &LIST_AT(*features, Component, index);
    FeatureCell seen = feature_cell(reader, index, cell, scratch);
    *value = NAN;
    if (!seen.text || feature_type_of(feature)->read(feature->options, seen, value, error))
        return true;
    error_prepend(error, "column '%.*s': '%.*s' ", MAX_QUOTED, features->keys[index],
                  (int)unicode_cut_bytes(seen.text, MAX_QUOTED), seen.text);
    return false;
}

bool features_read(const FeatureReader *reader, const Bytes *cells, MemoryPool *scratch,
                   double *values, Error *error)
{
    for (size_t i = 0; i < reader->source->features.count; i++)
        if (!feature_read(reader, i, cells[i], scratch, &values[i], error))
            return false;
    return true;
}

bool features_are_one_text(const List *features)
{
    return features->count == 1 && feature_type_of(&LIST_AT(*features, Component, 0))->is_text;
}

/* Its options, less those that say how cells are written. */
static const Tree *meaning_of(MemoryPool *pool, const Component *feature)
{
    const char *spelling = feature_type_of(feature)->spelling;
    const Tree *meaning = feature->resolved;
    for (size_t i = 0; spelling && i < feature->resolved->count; i++) {
        const char *option = feature->resolved->entries[i].key;
        if (strstr(spelling, option))
            meaning = tree_with(pool, meaning, option, NULL);
    }
    return meaning;
}

bool features_are_alike(const List *a, const List *b)
{
    MemoryPool pool = {0};
    bool are_alike = a->count == b->count;
    for (size_t i = 0; are_alike && i < a->count; i++)
        are_alike = text_equal(tree_spell(&pool, meaning_of(&pool, &LIST_AT(*a, Component, i))),
                               tree_spell(&pool, meaning_of(&pool, &LIST_AT(*b, Component, i))));
    pool_free(&pool);
    return are_alike;
}

const Tree *features_follow(MemoryPool *pool, const List *own, const List *trained)
{
    Tree *option = tree_new(pool, TREE_MAP, own->places[0]);
    for (size_t i = 0; i < own->count; i++) {
        const Component *feature = &LIST_AT(*own, Component, i);
        bool says_spelling = meaning_of(pool, feature) != feature->resolved;
        if (!says_spelling)
            feature = &LIST_AT(*trained, Component, i);
        tree_add(pool, option, own->keys[i], feature->resolved);
    }
    return option;
}

const FeatureSet *feature_set_new(MemoryPool *pool, const List *features, const Tree *states,
                                  Error *error)
{
    if (states->kind != TREE_LIST || states->count != features->count) {
        error_set_at(error, states->place, "there must be one fitted state for each feature");
        return NULL;
    }
    FeatureSet *set = POOL_NEW(pool, FeatureSet);
    *set = (FeatureSet){.items = pool_alloc(pool, features->count, sizeof(Feature)),
                        .count = features->count,
                        .states = states};
    for (size_t i = 0; i < set->count; i++) {
        const Component *stated = &LIST_AT(*features, Component, i);
        const FeatureType *type = feature_type_of(stated);
        Feature *feature = &set->items[i];
        *feature = (Feature){.name = features->keys[i],
                             .type = type,
                             .options = stated->options,
                             .state = pool_alloc(pool, 1, type->state.size),
                             .first = set->width,
                             .first_index = set->index_count};
        if (!record_read(pool, &type->state, feature->name, states->entries[i].value,
                         feature->state, error))
            return NULL;
        type->prepare(pool, feature);
        set->has_text |= type->is_text;
        set->has_bag |= type->is_text && !feature->index_count;
        set->width += feature->width;
        set->index_count += feature->index_count;
    }
    return set;
}

void feature_set_encode(const FeatureSet *set, const double *values, float *sample)
{
    memset(sample, 0, set->width * sizeof *sample);
    for (size_t i = 0; i < set->count; i++) {
        const Feature *feature = &set->items[i];
        if (!feature->text)
            feature->type->encode(feature, values[i], sample + feature->first);
    }
}
