/* The parts of a spec that define a network. The rest, such as the data and the optimizer, is for
 * training alone: see train/spec.h. */
#pragma once

#include "layers/registry.h"
#include "model/objective.h"

typedef struct NetworkSpec {
    const char *name;
    ModelSpec model;
    ObjectiveSpec objective;
    long batch_size; /* fit.batch_size, on which a summed loss depends */
} NetworkSpec;

/* Reads those parts of a whole spec into `pool`, and does not look at the others. The name is null
 * if the spec has none. */
bool network_spec_read(MemoryPool *pool, const Tree *tree, NetworkSpec *spec, Error *error);

/* data.train.x, which tells the inputs that were read from one file; null if the spec has none. */
const Tree *network_spec_sources(const Tree *tree);

/* A whole spec, cut down to what those two functions read. */
const Tree *network_spec_excerpt(MemoryPool *pool, const Tree *tree);

/* What a network is called if its spec, in the file at `path`, has no name: that file's stem. */
const char *network_default_name(MemoryPool *pool, const char *path);

/* Rows of field tables, which NetworkSpec's shares with the whole spec's. `Struct` has members of
 * the same names as NetworkSpec's. */
/* clang-format off */
#define NETWORK_NAME_FIELD(Struct)                                                            \
    {FIELD(Struct, name, TEXT), .fallback = "null",                                           \
     .help = "what runs are called; by default, the file's name"}

#define NETWORK_MODEL_FIELD(Struct)                                                           \
    {FIELD(Struct, model, RECORD), .record = &model_record,                                   \
     .help = "the input's shape and the layers"}

#define NETWORK_OBJECTIVE_FIELDS(Struct)                                                      \
    {.name = "loss", .offset = offsetof(Struct, objective.loss), .kind = FIELD_EACH,          \
     .item = &(const Field){.kind = FIELD_COMPONENT, .family = &loss_family},                 \
     .help = "what training minimizes, such as sparse_categorical_crossentropy"},             \
    {.name = "loss_weights", .offset = offsetof(Struct, objective.loss_weights),              \
     .kind = FIELD_EACH, .fallback = "null",                                                  \
     .item = &(const Field){.kind = FIELD_NUMBER, .range = AT_LEAST(0)},                      \
     .help = "a factor on each output's loss"},                                               \
    {.name = "metrics", .offset = offsetof(Struct, objective.metrics), .kind = FIELD_EACH,    \
     .fallback = "null",                                                                      \
     .item = &(const Field){                                                                  \
         .kind = FIELD_LIST, .fallback = "null",                                              \
         .item = &(const Field){.kind = FIELD_COMPONENT, .family = &metric_family}},          \
     .help = "what else to measure"}

#define NETWORK_BATCH_SIZE_FIELD(Struct)                                                      \
    {FIELD(Struct, batch_size, INT), .fallback = "32", .null_is_default = true,               \
     .range = BETWEEN(1, INT32_MAX), .help = "the samples of one step"}
/* clang-format on */
