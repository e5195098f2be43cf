/* A whole spec, typed. */
#pragma once

#include "data/data.h"
#include "model/objective.h"
#include "train/observe/logs_spec.h"

typedef struct FitSpec {
    long epochs, batch_size;
    bool shuffle;
    List class_weight; /* also in the Spec's objective */
} FitSpec;

typedef struct Spec {
    const char *name;
    long seed;
    DataSpec data;
    ModelSpec model;
    ObjectiveSpec objective;
    Component optimizer;
    FitSpec fit;
    List callbacks; /* of Component */
    LogsSpec logs;
    const Tree *sweep; /* for `cnet sweep` to read, or null; not part of `resolved` */

    const Tree *written;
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

/* `path` is the file that `tree` came from: it gives the default name, and data.dir's base. */
bool spec_read(MemoryPool *pool, const Tree *tree, const char *path, Overrides overrides,
               Spec *spec, Error *error);
bool spec_load(MemoryPool *pool, const char *path, Overrides overrides, Spec *spec, Error *error);

/* Notes in the resolved spec a choice that was made for it. */
void spec_record_choice(MemoryPool *pool, Spec *spec, const char *path, const char *value);

/* The resolved spec as YAML. */
char *spec_text(MemoryPool *pool, const Spec *spec);
