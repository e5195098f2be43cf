/* Run directories: one a training run, directly in a log directory.
 *
 * run.json marks a directory as ours, and a lock on its .lock file marks it as live. The lock is
 * taken before run.json first appears, and the kernel drops it however the process ends. */
#pragma once

#include "base/json.h"
#include "runs/writer.h"

#define RUN_DEFAULT_LOG_DIR "logs/fit"
#define RUN_RECORD "run.json"
#define RUN_SPEC "spec.yaml"
#define RUN_SWEEP "sweep.json"

enum { RUN_FORMAT_VERSION = 1 };

typedef enum RunStatus {
    RUN_RUNNING,
    RUN_FINISHED,
    RUN_INTERRUPTED,
    RUN_DIVERGED,
    RUN_FAILED,
} RunStatus;

const char *run_status_name(RunStatus status);

/* Of a run that an error ended. */
RunStatus run_status_for(Status cause);

/* A run that this process holds. Zero is a closed one. */
typedef struct Run {
    const char *path;
    /* run.json, for the caller to add to. This module sets generator, format_version, name,
     * started and status; `cnet runs` also shows epochs, seconds and scores. */
    json_t *record;
    int lock;
} Run;

/* Makes `log_dir` if need be, and in it a new, locked, running run. */
bool run_create(MemoryPool *pool, const char *log_dir, const char *name, Run *run, Error *error);

/* Locks an existing run and reads its record. It changes nothing, except to remove the temporary
 * files that a kill left. STATUS_DATA if it is live, is no run, or has a newer format. */
bool run_reopen(MemoryPool *pool, const char *path, Run *run, Error *error);

/* Only reads it, for a process that trains along with the one that holds it. */
bool run_read(MemoryPool *pool, const char *path, Run *run, Error *error);

/* Replaces run.json with the record and `status`: through `writer`, or at once if that is null
 * (in which case no writer may still have an earlier save to do). */
bool run_save(Run *run, RunStatus status, Writer *writer, Error *error);

/* Releases the lock and the record. It saves nothing. */
void run_close(Run *run);

/* A run as seen from outside. All of it belongs to a pool. */
typedef struct RunInfo {
    const char *path, *name;
    const char *started; /* UTC, as in 2026-12-25T05:14:35.123456Z */
    RunStatus status;    /* RUN_RUNNING exactly if it is locked */
    bool killed;         /* its record says running, but nothing holds it: RUN_FAILED */
    long format_version;
    Bytes record; /* the text of run.json */
} RunInfo;

/* Whether `path` is a directory with a run.json, whoever wrote that. */
bool run_has_record(const char *path);

/* Whether it is a sweep: a run that holds the runs of its trials. */
bool run_is_sweep(const char *path);

/* STATUS_DATA if `path` is no run, or has a newer format. */
bool run_inspect(MemoryPool *pool, const char *path, RunInfo *info, Error *error);

/* A new reference. */
json_t *run_info_record(const RunInfo *info);

typedef struct RunList {
    RunInfo *runs; /* newest first */
    size_t count;
    const char **damaged; /* directories named like runs whose run.json cannot be read */
    size_t damaged_count;
} RunList;

/* Passes over links and all that is not ours. A log directory that does not exist has no runs. */
bool run_list(MemoryPool *pool, const char *log_dir, RunList *list, Error *error);

/* The newest run, whatever its status, of that `name` unless it is null. STATUS_DATA if there is
 * none, if it has a newer format, or if a damaged run may be newer. */
bool run_newest(MemoryPool *pool, const char *log_dir, const char *name, RunInfo *info,
                Error *error);

typedef struct CleanRequest {
    const char *log_dir;
    size_t keep; /* spares the newest so many */
    bool dry_run;
    const char *const *protect; /* spares a run that is or holds one of these; nulls are skipped */
    size_t protect_count;
} CleanRequest;

typedef struct CleanedRun {
    const char *path;
    const char *spared; /* why it stays ("still running"); null if it goes */
} CleanedRun;

typedef struct CleanResult {
    CleanedRun *runs; /* newest first; after a failure, those dealt with before it */
    size_t count;
} CleanResult;

/* Removes the runs that are not live. It follows no link and enters no other file system. */
bool run_clean(MemoryPool *pool, CleanRequest request, CleanResult *result, Error *error);

/* Adds a line for each run that went or would go, and for each that stays. */
void run_clean_describe(const CleanResult *result, bool dry_run, Text *text);

/* Sets `dry_run`, and the paths under `removed` and `kept`, in a JSON object. */
void run_clean_to_json(const CleanResult *result, bool dry_run, json_t *object);
