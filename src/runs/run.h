/* A run directory that this process holds: making it or reopening it, and saving its record. */
#pragma once

#include "runs/inspect.h"
#include "runs/writer.h"

/* Zero is a closed one. */
typedef struct Run {
    const char *path;
    /* run.json, for the caller to add to. This module sets generator, format_version, name,
     * started, host and status; `cnet runs` also shows epochs, seconds and scores. */
    json_t *record;
    int lock;
    const char
        *borrowed_lock; /* a lock file that was not there, and goes unless the run is taken over */
} Run;

/* Makes `log_dir` if need be, and in it a new, locked, running run. */
bool run_create(MemoryPool *pool, const char *log_dir, const char *name, Run *run, Error *error);

/* Locks an existing run and reads its record. It leaves the run as it was. STATUS_DATA if it is
 * live, is no run, or has a newer format. */
bool run_reopen(MemoryPool *pool, const char *path, Run *run, Error *error);

/* Once nothing can refuse a resume any more: removes the temporary files that a kill left. */
void run_take_over(Run *run);

/* Makes the folder `name`, which is a path without "..", in the run. A link on the way gives place
 * to a folder, with a warning, so what is written there stays in the run. */
bool run_make_folder(const Run *run, const char *name, Notices *notices, Error *error);

/* Only reads it, for a process that trains along with the one that holds it. */
bool run_read(MemoryPool *pool, const char *path, Run *run, Error *error);

/* Replaces run.json with the record and `status`: through `writer`, or at once if that is null
 * (in which case no writer may still have an earlier save to do). */
bool run_save(Run *run, RunStatus status, Writer *writer, Error *error);

/* Releases the lock and the record. It saves nothing. */
void run_close(Run *run);
