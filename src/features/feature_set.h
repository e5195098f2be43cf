/* The `features` of one input, from the cells of a row to a sample. Training, evaluation and
 * prediction all go this way. Any thread may read and encode. */
#pragma once

#include "features/feature.h"
#include "features/source_spec.h"

/* What it takes to read the cells of one file. */
typedef struct FeatureReader {
    const SourceSpec *source; /* with features */
    DecimalMark decimal;
} FeatureReader;

/* `grouped` is as in SourceTraits. */
FeatureReader feature_reader(const SourceSpec *source, bool grouped);

/* One of the source's `missing`, as cells are spelt before they are compared with it. */
const char *feature_gap_mark(MemoryPool *pool, const SourceSpec *source, size_t index);

/* A cell as the feature at `index` sees it. Its text is null for a gap. */
FeatureCell feature_cell(const FeatureReader *reader, size_t index, Bytes cell,
                         MemoryPool *scratch);

/* Sets the value of one feature, or of each, from its cell. A failure names the column, but not the
 * row. */
bool feature_read(const FeatureReader *reader, size_t index, Bytes cell, MemoryPool *scratch,
                  double *value, Error *error);
bool features_read(const FeatureReader *reader, const Bytes *cells, MemoryPool *scratch,
                   double *values, Error *error);

/* Whether the list has one feature, which is a text. */
bool features_are_one_text(const List *features);

/* Whether two lists of features would make the same of the same data. Their columns may have other
 * names, and spell their values in other ways. */
bool features_are_alike(const List *a, const List *b);

/* `own` as an option, in which each feature that does not say how its cells are spelt has that from
 * its like in `trained`. */
const Tree *features_follow(MemoryPool *pool, const List *own, const List *trained);

/* Fitted features, in the order in which they are joined. */
typedef struct FeatureSet {
    Feature *items;
    size_t count;
    size_t width;       /* of a sample */
    size_t index_count; /* the rows that an Embedding needs for those that give indices */
    bool has_text;
    bool has_bag;       /* a text that gives an element for each token of its vocabulary */
    const Tree *states; /* a list of what each feature's `fit` returned */
} FeatureSet;

/* The set refers to `features` and `states`. Null if the two do not go together. */
const FeatureSet *feature_set_new(MemoryPool *pool, const List *features, const Tree *states,
                                  Error *error);

/* From `count` values to `width` elements. Those of a text stay zero, for vocabulary_encode to
 * fill. Neither allocates. */
void feature_set_encode(const FeatureSet *set, const double *values, float *sample);
