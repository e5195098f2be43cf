/* The kept epoch is the one whose weights a run ends with: the last, unless EarlyStopping restores
 * its best. It counts from 1. Checkpoints do not name it, since it follows from what they hold. */
#pragma once

#include "runs/history.h"
#include "runs/inspect.h"
#include "spec/tree.h"

/* From a resolved spec, and a checkpoint's training state with its history. 0 if no weights are set
 * aside. */
size_t kept_epoch_find(const Tree *spec, const json_t *state, const History *history);

/* A new reference to the run's parsed run.json. If that has no `kept_epoch`, as in runs of the
 * first release, its `scores` are the last epoch's; both are then put right from the checkpoint.
 * `kept_epoch` stays absent if it cannot be told. */
json_t *kept_epoch_read_record(const RunInfo *run);
