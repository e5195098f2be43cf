/* What a MODEL operand means: a checkpoint, a run directory, a log directory (its newest run) or a
 * spec (the newest run of its name). Left out, it is the default log directory. */
#pragma once

#include "cli/command.h"
#include "train/spec.h"

#define MODEL_HELP                                                                              \
    "MODEL is a checkpoint, a run directory, a log directory (its newest run) or a spec (the\n" \
    "newest run of that name). By default it is logs/fit."

/* Loads the trained model into a zeroed network, and sets `checkpoint` in the result. `spec` gets
 * all that it was trained with, in the network's pool. A newest run that did not finish is refused,
 * so that no gate passes on an older one. */
bool locate_trained(Invocation *call, Overrides overrides, Spec *spec, Network *network,
                    Error *error);

/* The checkpoints that a MODEL stands for. */
typedef struct ModelFiles {
    Texts checkpoints;
    const char *folds_dir; /* null unless they are those of a cross-validation's folds */
} ModelFiles;

/* The two halves of locate_trained, for a command that can average folds. */
bool locate_files_of_model(Invocation *call, ModelFiles *files, Error *error);
bool locate_load(const Invocation *call, const char *path, Overrides overrides, Spec *spec,
                 Network *network, Error *error);

/* The split that --split names. */
bool locate_split(const char *name, SplitName *split, Error *error);

/* Reads only the spec, into `pool`. Here a spec means itself, and a run need not have finished. */
bool locate_spec(Invocation *call, Overrides overrides, MemoryPool *pool, Spec *spec, Error *error);

/* The file that --init-weights means: a run stands for its last checkpoint. Null for null. */
const char *locate_weights(MemoryPool *pool, const char *path);

/* A spec or a checkpoint cannot be had again, and is easily named as the output by a slip. Refuses
 * such a `path`, which `option` gave, and shows the `command` with `example` in its place. */
bool locate_check_output(const char *command, const char *option, const char *path,
                         const char *example, Error *error);
