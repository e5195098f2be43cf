/* Looking at run directories without holding them. Each is directly in a log directory.
 *
 * run.json marks a directory as ours, and a lock on its .lock file marks it as live. The lock is
 * taken before run.json first appears, and the kernel drops it however the process ends. */
#pragma once

#include "base/os/file.h"
#include "base/text/json.h"

#define RUN_DEFAULT_LOG_DIR "logs/fit"
#define RUN_RECORD "run.json"
#define RUN_SPEC "spec.yaml"
#define RUN_HISTORY "history.csv"
#define RUN_SWEEP "sweep.json"
#define RUN_FOLDS "folds.json"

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

/* The name that a run records as its host. */
ShortText run_this_host(void);

/* A run as seen from outside. All of it belongs to a pool. */
typedef struct RunInfo {
    const char *path, *name;
    const char *host;    /* that last held it; empty if its record does not say */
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

/* Whether it is a cross-validation: a run that holds the runs of its folds. */
bool run_is_folds(const char *path);

/* That of a fold's directory within it. Folds count from 0, as data.fold.index does. */
ShortText run_fold_name(size_t fold);

/* Fails with STATUS_USAGE: `what` ("--fetch") cannot be had of folds together, but of one's run. */
bool run_refuse_folds(const char *folds_dir, const char *what, Error *error);

/* STATUS_DATA if `path` is no run, or has a newer format. */
bool run_inspect(MemoryPool *pool, const char *path, RunInfo *info, Error *error);

/* A new reference to its parsed run.json. */
json_t *run_info_record(const RunInfo *info);

/* What follows the time in the name of a run's directory: `name`, cut to length and with nothing in
 * it that a path or a shell would read as more than a letter. */
char *run_folder_label(MemoryPool *pool, const char *name);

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
