/* Training's progress on stderr: a bar on a terminal, and everywhere one line an epoch. */
#pragma once

#include "train/state.h"

typedef struct Progress {
    bool silent, terminal, color;
    size_t epochs, samples; /* in all; in an epoch */
    size_t seen;            /* samples since `started` */
    double started, drawn;
} Progress;

Progress progress_start(size_t epochs, size_t samples, bool quiet);

/* After each step of `rows` samples. Cheap: the bar is drawn ten times a second at most. */
void progress_step(Progress *progress, const TrainState *state, size_t rows);

/* Takes the bar down. So does anything else that is printed to stderr. */
void progress_clear(Progress *progress);

void progress_epoch(Progress *progress, const History *history);
