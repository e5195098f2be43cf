/* A whole spec, typed: the network of runtime/network_spec.h, and how to train it. */
#pragma once

#include "data/data.h"
#include "runtime/network.h"
#include "train/observe/logs_spec.h"

typedef struct FitSpec {
    long epochs, batch_size;
    bool shuffle;
    const Tree *class_weight; /* see setup/class_weights.h */
} FitSpec;

/* Where the weights start: from their initializers, and then from this file if there is one. */
typedef struct InitialWeights {
    const char *path;
    bool only_matching;
} InitialWeights;

typedef struct Spec {
    const char *name;
    long seed;
    DataSpec data;
    ModelSpec model;
    InitialWeights init_weights;
    ObjectiveSpec objective;
    Component optimizer;
    FitSpec fit;
    List callbacks; /* of Component */
    LogsSpec logs;
    const Tree *sweep; /* for `cnet sweep` to read, or null; not part of `resolved` */

    bool is_stored;       /* see spec_mark_stored */
    const Tree *written;  /* with the overrides and the imported blocks */
    const Tree *expanded; /* the same with plain layers in place of blocks */
    const Tree *resolved; /* defaults filled in and data.dir absolute: it replays the run */
} Spec;

extern const Record spec_record;

/* What the command line changes, in this order. */
typedef struct Overrides {
    const char *const *assignments; /* of --set */
    size_t assignment_count;
    long epochs, seed;    /* negative if not given */
    const char *data_dir; /* if null: CNET_DATA_DIR, unless data.dir was assigned */
    const char *log_dir;
} Overrides;

#define NO_OVERRIDES ((Overrides){.epochs = -1, .seed = -1})

/* The path that a spec counts as having. One from a pipe is as if in the working directory. */
const char *spec_home(const char *path);

/* All three fill `spec` with memory from `pool`. `path` is the file that the spec came from: it
 * gives the default name, and data.dir's base. */
bool spec_read(MemoryPool *pool, const Tree *tree, const char *path, Overrides overrides,
               Spec *spec, Error *error);
bool spec_load(MemoryPool *pool, const char *path, Overrides overrides, Spec *spec, Error *error);
bool spec_from_checkpoint(MemoryPool *pool, const Checkpoint *checkpoint, Overrides overrides,
                          Spec *spec, Error *error);

/* For a spec that was found in a checkpoint, a run or a sweep. Anyone may have made that, so
 * nothing is written to the paths in it. spec_from_checkpoint calls this itself. */
void spec_mark_stored(Spec *spec);

/* Fails if the resolved spec is too large to be read again. */
bool spec_check_storable(const Spec *spec, Error *error);

/* Makes the TensorBoard callback's log_dir the spec's logs.dir, unless the command line gave one.
 * The resolved spec then has the same directory in both places. */
bool spec_settle_log_dir(MemoryPool *pool, Spec *spec, Error *error);

/* Notes in the resolved spec a choice that was made for it. */
void spec_record_choice(MemoryPool *pool, Spec *spec, const char *path, const char *value);
void spec_record_count(MemoryPool *pool, Spec *spec, const char *path, size_t count);

void spec_record_initial_weights(MemoryPool *pool, Spec *spec, InitialWeights initial);

/* The resolved spec as YAML. */
char *spec_text(MemoryPool *pool, const Spec *spec);

/* The parts that network_build takes. */
NetworkSpec spec_network(const Spec *spec);

/* A request for the inputs of the spec's network, and for its targets too if `labelled`. */
DataRequest spec_data_request(const Spec *spec, Network *network, bool labelled, Notices *notices);
