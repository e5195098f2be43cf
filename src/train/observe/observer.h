/* Logs a run's collections when they are due. It reads the trainer and changes nothing there but
 * the state's counts of clipped steps. */
#pragma once

#include "graph/task.h"

typedef struct Trainer Trainer;
typedef struct Observer Observer;

/* Given the trainer's request and program. It lives in the network's pool; null on failure. */
Observer *observer_new(Trainer *trainer, Error *error);

/* After run_writer_begin, and so only on rank 0. The calls below are for every rank. */
bool observer_begin(Observer *observer, Error *error);

/* Around each step: before the plan runs, and once the state counts it. */
void observer_before_step(Observer *observer, const Step *step, float rate);
bool observer_after_step(Observer *observer, Error *error);

/* Before run_writer_epoch, which flushes what this adds. */
bool observer_after_epoch(Observer *observer, Error *error);

/* Once the epoch's callbacks have run, and it is known whether it was the last. */
bool observer_after_callbacks(const Observer *observer, Error *error);
