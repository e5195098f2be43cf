/* Below the log directory every step is relative to an open directory, so a link
 * that appears meanwhile leads nowhere either. */
#include "runs/clean.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/inputs.h"
#include "base/text/unicode.h"
#include "runs/inspect.h"
#include "runs/lock.h"

enum {
    OPEN_FOLDER = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
    RMDIR_RETRIES = 100,
};

static const char is_live[] = "still running";

static bool cannot_remove(const char *path, Error *error)
{
    return fail(error, STATUS_RESOURCE, "%s: cannot remove: %s", path, strerror(errno));
}

static bool remove_entry(int parent, const char *name, const char *path, dev_t device,
                         Error *error);

/* Removes what is in the folder, but for a run's own two files if `is_run`. */
static bool remove_content(int parent, const char *name, const char *path, dev_t device,
                           bool is_run, Error *error)
{
    int descriptor = openat(parent, name, OPEN_FOLDER);
    DIR *folder = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!folder) {
        (void)cannot_remove(path, error);
        if (descriptor >= 0)
            close(descriptor);
        return false;
    }
    MemoryPool pool = {0};
    bool ok = true;
    for (const struct dirent *entry = readdir(folder); ok && entry; entry = readdir(folder)) {
        const char *child = entry->d_name;
        bool stays = text_equal(child, ".") || text_equal(child, "..") ||
                     (is_run && (text_equal(child, RUN_RECORD) || text_equal(child, RUN_LOCK)));
        if (!stays)
            ok = remove_entry(descriptor, child, path_join(&pool, path, child), device, error);
    }
    pool_free(&pool);
    closedir(folder);
    return ok;
}

static bool remove_entry(int parent, const char *name, const char *path, dev_t device, Error *error)
{
    struct stat kind;
    if (fstatat(parent, name, &kind, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT || cannot_remove(path, error);
    bool is_folder = S_ISDIR(kind.st_mode);
    if (is_folder && kind.st_dev != device)
        return fail(error, STATUS_RESOURCE, "%s: cannot remove: a file system is mounted here",
                    path);
    if (is_folder && !remove_content(parent, name, path, device, false, error))
        return false;
    if (unlinkat(parent, name, is_folder ? AT_REMOVEDIR : 0) != 0)
        return cannot_remove(path, error);
    return true;
}

/* Whether the open folder is still the run that was listed: another cleaner may have removed it,
 * and a new run may have taken its name. */
static bool is_unchanged(MemoryPool *pool, const RunInfo *run, const struct stat *opened)
{
    RunInfo now;
    Error ignored;
    if (!run_inspect(pool, run->path, &now, &ignored) || !text_equal(now.started, run->started))
        return false;
    struct stat named;
    return lstat(run->path, &named) == 0 && named.st_ino == opened->st_ino;
}

typedef enum Removal {
    REMOVAL_DONE,
    REMOVAL_LIVE, /* a process has locked the run since it was listed */
    REMOVAL_GONE, /* another cleaner has removed it */
    REMOVAL_FAILED,
} Removal;

static Removal removal_failed(const char *path, Error *error)
{
    if (errno == ENOENT)
        return REMOVAL_GONE;
    (void)cannot_remove(path, error);
    return REMOVAL_FAILED;
}

/* The record goes last, so that a removal that is cut short can be repeated. */
static Removal empty_run(MemoryPool *pool, const RunInfo *run, int folder, Error *error)
{
    struct stat opened;
    if (fstat(folder, &opened) != 0)
        return removal_failed(run->path, error);
    /* Before locking too, or this could take the lock of a run that is just starting. */
    if (!is_unchanged(pool, run, &opened))
        return REMOVAL_GONE;
    int lock = run_lock_take(folder, RUN_LOCK);
    if (lock < 0)
        return lock == RUN_LOCK_BUSY ? REMOVAL_LIVE : removal_failed(run->path, error);
    Removal removal = REMOVAL_DONE;
    if (!is_unchanged(pool, run, &opened))
        removal = REMOVAL_GONE;
    else if (!remove_content(folder, ".", run->path, opened.st_dev, true, error))
        removal = REMOVAL_FAILED;
    else if (unlinkat(folder, RUN_RECORD, 0) != 0)
        removal = removal_failed(run->path, error);
    close(lock);
    return removal;
}

static Removal remove_run(MemoryPool *pool, const RunInfo *run, Error *error)
{
    int folder = open(run->path, OPEN_FOLDER);
    if (folder < 0)
        return removal_failed(run->path, error);
    Removal removal = empty_run(pool, run, folder, error);
    /* Each cleaner that comes too late makes the lock file anew. */
    for (int tries = RMDIR_RETRIES; removal == REMOVAL_DONE; tries--) {
        unlinkat(folder, RUN_LOCK, 0);
        if (rmdir(run->path) == 0)
            break;
        if (errno != ENOTEMPTY || !tries)
            removal = removal_failed(run->path, error);
    }
    close(folder);
    return removal;
}

/* Locks need not cross hosts, so a run that another host has not marked as ended may be live. */
static bool may_run_elsewhere(const RunInfo *run)
{
    return run->killed && *run->host && !text_equal(run->host, run_this_host().text);
}

static bool is_live_sweep(MemoryPool *pool, const char *path)
{
    RunInfo sweep;
    Error ignored;
    if (!run_is_sweep(path) && !run_is_folds(path))
        return false;
    if (run_lock_is_held(path_join(pool, path, RUN_LOCK), false))
        return true;
    return run_inspect(pool, path, &sweep, &ignored) && may_run_elsewhere(&sweep);
}

static const char *reason_to_spare(MemoryPool *pool, const CleanRequest *request,
                                   const RunInfo *run, size_t age)
{
    if (run->status == RUN_RUNNING)
        return is_live;
    if (may_run_elsewhere(run))
        return pool_printf(pool, "may be running on %s", run_folder_label(pool, run->host));
    if (is_live_sweep(pool, request->log_dir))
        return run_is_folds(request->log_dir) ? "its cross-validation is still running"
                                              : "its sweep is still running";
    if (age < request->keep)
        return request->keep == 1 ? "the newest"
                                  : pool_printf(pool, "among the newest %zu", request->keep);
    if (run->format_version > RUN_FORMAT_VERSION)
        return pool_printf(pool, "format version %ld needs a newer cnet", run->format_version);
    if (inputs_are_within(run->path))
        return "this command reads from it";
    return NULL;
}

bool run_clean(MemoryPool *pool, CleanRequest request, CleanResult *result, Error *error)
{
    *result = (CleanResult){0};
    RunList list;
    if (!run_list(pool, request.log_dir, &list, error))
        return false;
    for (size_t i = 0; i < list.count; i++) {
        const RunInfo *run = &list.runs[i];
        const char *spared = reason_to_spare(pool, &request, run, i);
        if (!spared && !request.dry_run) {
            Removal removal = remove_run(pool, run, error);
            if (removal == REMOVAL_FAILED)
                return false;
            if (removal == REMOVAL_GONE)
                continue;
            if (removal == REMOVAL_LIVE)
                spared = is_live;
        }
        POOL_PUSH(pool, result->runs, result->count,
                  (CleanedRun){.path = run->path, .spared = spared});
    }
    return true;
}

void run_clean_describe(const CleanResult *result, bool dry_run, Text *text)
{
    for (size_t i = 0; i < result->count; i++) {
        const CleanedRun *run = &result->runs[i];
        if (run->spared)
            text_add(text, dry_run ? "would keep " : "kept ");
        else
            text_add(text, dry_run ? "would remove " : "removed ");
        unicode_add_visible(text, run->path);
        if (run->spared)
            text_printf(text, " (%s)", run->spared);
        text_add(text, "\n");
    }
}

void run_clean_to_json(const CleanResult *result, bool dry_run, json_t *object)
{
    json_t *removed = json_array(), *kept = json_array();
    for (size_t i = 0; i < result->count; i++)
        json_array_append_new(result->runs[i].spared ? kept : removed,
                              json_text(result->runs[i].path));
    json_object_set_new(object, "dry_run", json_boolean(dry_run));
    json_object_set_new(object, "removed", removed);
    json_object_set_new(object, "kept", kept);
}
