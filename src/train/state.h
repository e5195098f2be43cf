/* All that training knows besides the weights and slots. With those it makes a resume exact. */
#pragma once

#include "runs/history_file.h"
#include "train/callbacks/callback.h"

/* The steps since a folder of events last got the share of them that were clipped. */
typedef struct ClipCount {
    size_t steps, clipped;
} ClipCount;

typedef struct TrainState {
    size_t epoch;             /* how many are complete */
    size_t position;          /* samples seen of the epoch under way */
    size_t iteration;         /* steps in all */
    float rate;               /* of the next step, unless it follows a schedule */
    bool stopped;             /* by a callback */
    double seconds;           /* spent on the epoch under way */
    Tally tally;              /* of the epoch under way */
    CallbackState *callbacks; /* one for each callback in effect */
    size_t callback_count;
    ClipCount *clips; /* one for the epochs, and then one a collection */
    size_t clip_count;
    History history;
    float **snapshot; /* by Weight.index: the weights to end with; null if there are none yet */
    size_t snapshot_epoch; /* that they are of, from 1 */
} TrainState;

/* The state before the first step. All but its history lives in the network's pool. */
void state_start(TrainState *state, Network *network, const Component *optimizer,
                 size_t callback_count, size_t collection_count);
void state_free(TrainState *state);

/* The epoch whose weights the run ends with, from 1; 0 if none is complete. */
static inline size_t state_kept_epoch(const TrainState *state)
{
    return state->snapshot_epoch ? state->snapshot_epoch : state->history.epochs;
}

/* The values that a weight would end with now: the snapshot's, or its average, or its own. */
static inline const float *state_final_values(const TrainState *state, const Weight *weight)
{
    if (state->snapshot)
        return state->snapshot[weight->index];
    return weight->slots[AVERAGE_SLOT] ? weight->slots[AVERAGE_SLOT] : weight->data;
}

/* Counts the epoch under way as complete. */
void state_next_epoch(TrainState *state);

/* Copies the weights, which are those of `epoch`, to the snapshot. */
bool state_take_snapshot(TrainState *state, size_t epoch, Network *network, Error *error);

/* All but the snapshot. Given `saved`, the history is left to that file. */
json_t *state_to_json(const TrainState *state, const HistoryFile *saved);

/* Needs a started state. `source` is the checkpoint, beside which the history's file is. */
bool state_from_json(TrainState *state, const json_t *json, const char *source, Error *error);

/* Fills an empty history with that of a stored state, wherever state_to_json has left it. */
bool state_read_history(History *history, const json_t *json, const char *source, Error *error);
