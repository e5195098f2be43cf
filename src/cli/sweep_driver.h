/* The steps that `cnet sweep` and `cnet train --folds` share. */
#pragma once

#include "cli/command.h"
#include "sweep/sweep.h"

/* Rank 0's part of a command. */
typedef bool SweepLeader(Invocation *call, const void *arguments, const SweepRequest *request,
                         Sweep *sweep, Error *error);

/* Calls `lead` on rank 0, while the other ranks train what it gives them. */
bool drive_sweep(Invocation *call, const SweepRequest *request, SweepLeader *lead,
                 const void *arguments, Error *error);

/* Readies all ranks. `path` is a spec, or the sweep's directory if the request resumes. */
bool open_sweep(Sweep *sweep, const char *path, const SweepRequest *request, Error *error);

/* What a command adds once the trials have run, and what it prints in the end. */
typedef struct SweepEnding {
    bool (*finish)(const Invocation *call, Sweep *sweep, Error *error); /* may be null */
    void (*report)(Invocation *call, const Sweep *sweep);
} SweepEnding;

/* Trains what is left to train. It reports also after a failure, unless nothing began. */
bool complete_sweep(Invocation *call, Sweep *sweep, SweepEnding ending, Error *error);
