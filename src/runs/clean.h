/* Removing old runs from a log directory. */
#pragma once

#include "base/text/json.h"

typedef struct CleanRequest {
    const char *log_dir;
    size_t keep; /* spares the newest so many */
    bool dry_run;
} CleanRequest;

typedef struct CleanedRun {
    const char *path;
    const char *spared; /* why it stays ("still running"); null if it goes */
} CleanedRun;

typedef struct CleanResult {
    CleanedRun *runs; /* newest first; after a failure, those that came before it */
    size_t count;
} CleanResult;

/* Removes the runs that are not live and hold none of the command's inputs. It follows no link and
 * enters no other file system. */
bool run_clean(MemoryPool *pool, CleanRequest request, CleanResult *result, Error *error);

/* Adds a line for each run that went or would go, and for each that stays. */
void run_clean_describe(const CleanResult *result, bool dry_run, Text *text);

/* Sets `dry_run`, and the paths under `removed` and `kept`, in a JSON object. */
void run_clean_to_json(const CleanResult *result, bool dry_run, json_t *object);
