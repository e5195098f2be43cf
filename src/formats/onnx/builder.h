/* Builds an ONNX model (operator set 17), a node at a time. The pool owns everything.
 *
 * Keras keeps channels last, and ONNX's convolutions want them first. A value remembers which it
 * is, and is transposed only when a node asks for the other order, so a chain of convolutions,
 * activations and pools is transposed once at each end.
 */
#pragma once

#include "base/os/file.h"
#include "base/shape.h"

typedef struct Onnx Onnx;
typedef struct OnnxValue OnnxValue;

enum { ONNX_FLOAT = 1, ONNX_INT64 = 7 }; /* the format's element types */

struct OnnxValue {
    const char *name;
    size_t rank;         /* of one sample */
    bool channels_first; /* the sample's last axis has been moved to its front */
    OnnxValue *twin;     /* the same in the other order, once that has been asked for */
    OnnxValue *mask;     /* of a layer's output, or null: see layers/onnx.h */
};

typedef struct OnnxValues {
    OnnxValue *const *items;
    size_t count;
} OnnxValues;

typedef struct OnnxIntegers {
    const int64_t *items;
    size_t count;
} OnnxIntegers;

#define INTEGERS(...) \
    ((OnnxIntegers){(int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__}))})

/* No name that the builder makes up is one of `reserved`, which must outlive it. */
Onnx *onnx_new(MemoryPool *pool, const char *name, const char *const *reserved,
               size_t reserved_count);

/* What the made-up names begin with from here on. It must be set before any node is added. */
void onnx_set_scope(Onnx *onnx, const char *scope);

/* Drops each constant of this scope that an earlier scope has too, and has its nodes read that one.
 * No later node may read this scope's constants. */
void onnx_reuse_constants(Onnx *onnx);

/* Each has a free batch axis before `shape`. */
OnnxValue *onnx_add_input(Onnx *onnx, const char *name, Shape shape);
void onnx_add_output(Onnx *onnx, const char *name, Shape shape, OnnxValue *result);

/* Adds a node with one output, in the order of its first input. A later one may be null. */
OnnxValue *onnx_node(Onnx *onnx, const char *op_type, OnnxValues inputs);
#define ONNX_OP(onnx, op_type, ...) \
    onnx_node(                      \
        onnx, op_type,              \
        (OnnxValues){(OnnxValue *[]){__VA_ARGS__}, COUNT_OF(((OnnxValue *[]){__VA_ARGS__}))})

/* Each gives the latest node an attribute. */
void onnx_set_float(Onnx *onnx, const char *name, double number);
void onnx_set_int(Onnx *onnx, const char *name, int64_t integer);
void onnx_set_ints(Onnx *onnx, const char *name, OnnxIntegers integers);
void onnx_set_text(Onnx *onnx, const char *name, const char *text);
void onnx_set_floats(Onnx *onnx, const char *name, const float *numbers, size_t count);
void onnx_set_texts(Onnx *onnx, const char *name, const char *const *texts, size_t count);

/* Constants, which are copied. */
OnnxValue *onnx_scalar(Onnx *onnx, double number);
OnnxValue *onnx_integers(Onnx *onnx, OnnxIntegers integers);

/* A constant whose `numbers` the caller then fills, in row-major order. `what` goes in its name. */
OnnxValue *onnx_tensor(Onnx *onnx, const char *what, Shape shape, float **numbers);

OnnxValue *onnx_channels_first(Onnx *onnx, OnnxValue *x);
OnnxValue *onnx_channels_last(Onnx *onnx, OnnxValue *x);

/* `x` in the order that `other` has. */
OnnxValue *onnx_like(Onnx *onnx, OnnxValue *x, const OnnxValue *other);

/* ONNX's number, in x's present order, for axis `axis` of a sample as Keras has it. */
int64_t onnx_axis(const OnnxValue *x, size_t axis);

/* Each sample's elements, in Keras's order, in another shape. */
OnnxValue *onnx_reshape(Onnx *onnx, OnnxValue *x, Shape shape);

typedef struct OnnxProperty {
    const char *key, *value;
} OnnxProperty;

/* What a file says of itself, in UTF-8: its doc_string and its metadata_props. */
typedef struct OnnxMetadata {
    const char *description;
    const OnnxProperty *properties;
    size_t property_count;
} OnnxMetadata;

/* The content of the file. Fails past the format's limit of 2 GB. */
bool onnx_finish(Onnx *onnx, OnnxMetadata metadata, Bytes *file, Error *error);
