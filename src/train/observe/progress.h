/* Training's progress on stderr: a bar on a terminal, and everywhere one line an epoch. On a
 * terminal, both leave out their least important parts until they fit. */
#pragma once

#include "train/state.h"

typedef struct Progress {
    bool silent, has_bar;
    size_t epochs, samples; /* in all; in an epoch */
    size_t seen;            /* samples since `started` */
    double started, drawn;
    size_t left_out; /* parts of the epoch's line; it never falls, so that the lines stay alike */
} Progress;

Progress progress_start(size_t epochs, size_t samples, bool quiet);

/* After each step of `rows` samples. Cheap: the bar is drawn ten times a second at most. */
void progress_step(Progress *progress, const TrainState *state, size_t rows);

/* Takes the bar down. */
void progress_clear(const Progress *progress);

void progress_epoch(Progress *progress, const History *history);
