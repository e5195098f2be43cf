/* Jobs on this machine, each in a forked process: it inherits the data that is already loaded,
 * its crash is only its own, and it cannot outlive its parent. No thread of cnet's may be running.
 * MPI's own may, as the child never calls it. */
#pragma once

#include "sweep/trial.h"

typedef struct Workers Workers;

/* At most `count` at a time. `search` must outlive them. */
Workers *workers_new(MemoryPool *pool, const Search *search, size_t count);

size_t workers_busy(const Workers *workers);
bool workers_have_room(const Workers *workers);

bool workers_start(Workers *workers, TrialJob job, Error *error);

/* Whether one of the busy ones ended, before so much time had passed or a signal came. */
bool workers_wait(Workers *workers, int milliseconds, TrialResult *result);

/* Asks each busy one to save its run and end. */
void workers_interrupt(Workers *workers);
