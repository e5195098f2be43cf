/* A spec's `logs` section. */
#pragma once

#include "spec/field.h"

/* One group of summaries, as written. */
typedef struct CollectionSpec {
    const char *every;
    List log, layers; /* of names; of patterns */

    /* It is due at the multiples of `period`, and if `last` is set only from `first` to that. */
    bool in_batches;
    size_t period, first, last;
} CollectionSpec;

typedef struct LogsSpec {
    const char *dir;
    long save_every;
    List collections; /* of CollectionSpec, by name */
} LogsSpec;

extern const Record logs_record;

/* Where the TensorBoard callback's update_freq logs to. */
#define LOGS_BATCH_FOLDER "train_batches"

/* Whether every run keeps something of its own under this name, and whether that is a folder of
 * events. */
bool logs_name_is_taken(const char *name);
bool logs_name_is_folder(const char *name);
