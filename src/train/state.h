/* All that training knows besides the weights and slots. With those it makes a resume exact. */
#pragma once

#include "train/callbacks/callback.h"

/* The steps since a folder of events last got the share of them that were clipped. */
typedef struct Window {
    size_t steps, clipped;
} Window;

typedef struct TrainState {
    size_t epoch;     /* how many are complete */
    size_t position;  /* samples seen of the epoch under way */
    size_t iteration; /* steps in all */
    float rate;       /* of the next step, unless it follows a schedule */
    bool stopped;     /* by a callback */
    double seconds;   /* spent on the epoch under way */
    Tally tally;      /* of the epoch under way */
    Watch *watches;   /* one for each callback in effect */
    size_t watch_count;
    Window *windows; /* one for the epochs, and then one a collection */
    size_t window_count;
    History history;
    float **snapshot; /* by Weight.index: the weights to end with; null if there are none yet */
} TrainState;

/* The state before the first step. */
void state_start(TrainState *state, Network *network, size_t callbacks);
void state_free(TrainState *state);

/* Copies the weights to the snapshot. */
bool state_take_snapshot(TrainState *state, Network *network, Error *error);

/* All but the snapshot. Reading needs a started state, and blames `source`. */
json_t *state_to_json(const TrainState *state);
bool state_from_json(TrainState *state, const json_t *json, const char *source, Error *error);
