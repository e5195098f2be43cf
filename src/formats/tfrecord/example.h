/* tf.train.Example, the message that a TFRecord usually holds: a map from names to features. */
#pragma once

#include "formats/bytes.h"
#include "formats/element.h"

typedef struct Example__Features TfExample;

typedef enum TfFeatureKind {
    TF_FEATURE_ABSENT,
    TF_FEATURE_NUMBERS, /* floats or integers */
    TF_FEATURE_STRING,  /* exactly one string of bytes */
    TF_FEATURE_OTHER,
} TfFeatureKind;

/* It points into its example. */
typedef struct TfFeature {
    TfFeatureKind kind;
    Bytes bytes;
    Element element; /* of numbers; otherwise of size 0 */
} TfFeature;

/* The example is in `pool`. Null on failure, which is STATUS_DATA and does not say where. */
const TfExample *tf_example_parse(MemoryPool *pool, Bytes message, Error *error);

size_t tf_example_count(const TfExample *example);
const char *tf_example_key(const TfExample *example, size_t index);

TfFeature tf_example_get(const TfExample *example, const char *key);
