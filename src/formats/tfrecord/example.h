/* tf.train.Example, the message that a TFRecord usually holds: a map from names to features. Each
 * list of a SequenceExample counts as one feature. */
#pragma once

#include "base/shape.h"
#include "formats/bytes.h"
#include "formats/element.h"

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

typedef struct TfEntry {
    const char *key;
    TfFeature feature;
} TfEntry;

typedef struct TfExample {
    TfEntry *entries;
    size_t count;
} TfExample;

/* The example is in `pool`. Null on failure, which is STATUS_DATA and does not say where. */
const TfExample *tf_example_parse(MemoryPool *pool, Bytes message, Error *error);

TfFeature tf_example_get(const TfExample *example, const char *key);

typedef struct TfTensor {
    Bytes bytes;
    Element element;
    Shape shape;
} TfTensor;

/* Whether a string is numbers from tf.io.serialize_tensor. If so, *tensor has them, in `pool`. */
bool tf_tensor_parse(MemoryPool *pool, Bytes string, TfTensor *tensor);
