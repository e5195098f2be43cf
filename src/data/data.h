/* From a spec's `data` section to batches that fit a model. */
#pragma once

#include "base/batch.h"
#include "base/json.h"
#include "spec/field.h"

/* One split's `x` and `y`: each a source, or a map from input or output name to a source. */
typedef struct SplitSpec {
    List x, y; /* a split that is absent has no x */
} SplitSpec;

typedef struct DataSpec {
    const char *dir; /* the caller makes it absolute before opening anything */
    SplitSpec train, validation, test;
    double validation_split;
} DataSpec;

extern const Record data_record;

typedef enum SplitName { SPLIT_TRAIN, SPLIT_VALIDATION, SPLIT_TEST } SplitName;

/* Whether the spec provides a split, be it through validation_split. */
bool data_has(const DataSpec *spec, SplitName split);

typedef enum PortKind {
    PORT_VALUES,  /* any finite numbers of the port's shape */
    PORT_INDICES, /* whole numbers in [0, classes): sparse labels, or an Embedding's input */
    PORT_ONE_HOT, /* the last axis is a distribution over `classes` */
    PORT_BINARY,  /* numbers in [0, 1], or one of two class names */
} PortKind;

/* One input or target of the model: what a source must deliver. */
typedef struct Port {
    const char *name;
    bool is_target;
    Shape shape; /* of one sample; rank 0 for a single label */
    PortKind kind;
    size_t classes;
} Port;

typedef struct DataRequest {
    const Port *ports; /* inputs, then targets, in the order of a batch's columns */
    size_t port_count;
    uint64_t seed;
    size_t threads;
    /* What training learnt about decoding (class names, chosen columns, ...), which a checkpoint
     * keeps. An object, filled by opening the training split if it is empty, and obeyed if not. */
    json_t *decoding;
    Notices *notices;
} DataRequest;

typedef struct Dataset Dataset;

/* Opens the training split and the validation split, or sets *validation to null. */
bool data_open_training(const DataSpec *spec, const DataRequest *request, Dataset **train,
                        Dataset **validation, Error *error);

/* Opens one split. Null on failure. */
Dataset *data_open(const DataSpec *spec, SplitName split, const DataRequest *request, Error *error);

/* Opens the values of --x and --y: each PATH, or NAME=PATH if the model has several inputs or
 * outputs. With no `y`, targets come from `x` if it carries them and the request has any. */
Dataset *data_open_files(const char *const *x, size_t x_count, const char *const *y, size_t y_count,
                         const DataRequest *request, Error *error);

/* Accepts null. */
void dataset_close(Dataset *dataset);

size_t dataset_count(const Dataset *dataset);

/* Changes whenever the samples or their order do. */
uint64_t dataset_hash(Dataset *dataset);

/* One pass over every sample. */
typedef struct Pass {
    size_t batch_size;
    bool shuffle; /* in an order that depends only on the seed and `epoch` */
    size_t epoch;
    size_t skip; /* samples of this pass that were already seen, on resume */
} Pass;

/* Abandons any pass under way. */
bool dataset_begin(Dataset *dataset, Pass pass, Error *error);

/* The batch is valid until the next call, and has no rows at the end of the pass. */
bool dataset_next(Dataset *dataset, Batch *batch, Error *error);

/* The name of class `index` of output `port`, or null if the labels were numbers. */
const char *data_class_name(const json_t *decoding, const char *port, size_t index);
