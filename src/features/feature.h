/* A feature says what one column of a table means. It takes a cell to the model in two steps:
 *
 *     cell --read--> one number, its value --encode--> some elements of an input
 *
 * Reading needs only the feature's options, so a table is held as one value a cell, however it is
 * later split. Encoding needs the feature's state, which is fitted on the training rows.
 *
 * A new type is a file in this folder, like number.c, and a line in feature.c's list.
 */
#pragma once

#include "features/tally.h"
#include "features/text/vocabulary.h"
#include "formats/text/cell.h"
#include "spec/field.h"

typedef struct Feature Feature;

/* A cell that is no gap. */
typedef struct FeatureCell {
    const char *text; /* valid UTF-8 */
    DecimalMark decimal;
} FeatureCell;

typedef struct FeatureType {
    ComponentType component;
    Record state;         /* reads what its FeatureFitter returns */
    bool counts_tokens;   /* fitting needs the cells' texts, and not their values */
    bool is_text;         /* its options are TextOptions, and its cells are taken as written */
    const char *spelling; /* the options that only say how cells are written; may be null */

    /* Optional: looks at the column's cells in turn for how they are written. Once it knows, it
     * returns true, and may have changed `*resolved`, the feature's options. */
    bool (*sniff)(MemoryPool *pool, const void *options, FeatureCell cell, const Tree **resolved);

    /* The value is finite. A failure says what the cell is, as in "is not a number". */
    bool (*read)(const void *options, FeatureCell cell, double *value, Error *error);

    /* Sets `width`, `index_count` and `vocabulary`, and may derive members of the state. */
    void (*prepare)(MemoryPool *pool, Feature *feature);

    /* `out` has `width` zeros. The value of a gap is NaN. Null for a text, whose cell
     * goes to vocabulary_encode instead. */
    void (*encode)(const Feature *feature, double value, float *out);

    /* Whether training gave no reason to expect the value. */
    bool (*is_unexpected)(const Feature *feature, double value);
} FeatureType;

/* A fitted feature. */
struct Feature {
    const char *name; /* of its column, as the spec has it */
    const FeatureType *type;
    const void *options;
    void *state;
    List vocabulary;        /* of text, if it has one */
    const Vocabulary *text; /* null unless its type is_text */
    size_t first, width;    /* its elements of the input */
    /* If it gives an index: its rows of an Embedding, which the features of an input share. */
    size_t first_index, index_count;
};

extern const Family feature_family;

/* Returns a state, or null on failure. Each type has one of these, named after it with `_fit`. It
 * is no member of the type, so that the library links without it, and so without Jansson. */
typedef json_t *FeatureFitter(const void *options, const ColumnTally *tally, Error *error);
FeatureFitter feature_number_fit, feature_category_fit, feature_date_fit, feature_text_fit;

/* Calls the fitter of the feature's type. */
json_t *feature_fit_state(const Component *feature, const ColumnTally *tally, Error *error);

static inline const FeatureType *feature_type_of(const Component *feature)
{
    return (const FeatureType *)feature->type;
}

/* Of a feature that is no text. */
static inline void feature_put_value(const Feature *feature, double value, EncodedSample *sample)
{
    feature->type->encode(feature, value, sample->values + feature->first);
    encoded_sample_list(sample, feature->first, feature->width);
}

/* A column that never varied in training has taught the model nothing, so it stays at zero. */
static inline float feature_standardize(double value, double mean, double deviation)
{
    return deviation > 0 ? (float)((value - mean) / deviation) : 0;
}
