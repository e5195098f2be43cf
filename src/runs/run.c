#include "runs/run.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/os/atomic_file.h"
#include "runs/lock.h"

static ShortText format_utc(struct timespec when)
{
    struct tm parts;
    ShortText seconds;
    strftime(seconds.text, sizeof seconds.text, "%Y-%m-%dT%H:%M:%S",
             gmtime_r(&when.tv_sec, &parts));
    return short_printf("%s.%06ldZ", seconds.text, when.tv_nsec / 1000);
}

static const char *make_folder(MemoryPool *pool, const char *log_dir, const char *name, time_t now,
                               Error *error)
{
    struct tm parts;
    ShortText stamp;
    strftime(stamp.text, sizeof stamp.text, "%Y%m%d-%H%M%S", localtime_r(&now, &parts));
    const char *leaf = pool_printf(pool, "%s%s%s", stamp.text, *name ? "-" : "", name);
    const char *first = path_join(pool, log_dir, leaf), *path = first;
    for (int attempt = 2; mkdir(path, 0777) != 0; attempt++) {
        if (errno != EEXIST) {
            error_set(error, STATUS_RESOURCE, "%s: cannot make this directory: %s", path,
                      strerror(errno));
            return NULL;
        }
        path = pool_printf(pool, "%s-%d", first, attempt);
    }
    return path;
}

static bool take_lock(MemoryPool *pool, const char *path, int *lock, Error *error)
{
    const char *file = path_join(pool, path, RUN_LOCK);
    *lock = run_lock_take(AT_FDCWD, file);
    if (*lock == RUN_LOCK_BUSY)
        return fail(error, STATUS_DATA, "%s: this run is still running; stop it or wait for it",
                    path);
    if (*lock < 0)
        return fail(error, STATUS_RESOURCE, "%s: cannot write: %s", file, strerror(errno));
    return true;
}

static bool save_record(Run *run, RunStatus status, Writer *writer, AtomicFlags flags, Error *error)
{
    json_object_set_new(run->record, "host", json_text(run_this_host().text));
    json_object_set_new(run->record, "status", json_string(run_status_name(status)));
    MemoryPool pool = {0};
    Text text = {0};
    json_write(&text, run->record, 2);
    text_add(&text, "\n");
    const char *path = path_join(&pool, run->path, RUN_RECORD);
    Bytes content = {text.bytes, text.length};
    bool ok = writer ? writer_submit_copy(writer, path, content, error)
                     : file_replace(path, content, flags, error);
    text_free(&text);
    pool_free(&pool);
    return ok;
}

bool run_create(MemoryPool *pool, const char *log_dir, const char *name, Run *run, Error *error)
{
    *run = (Run){0};
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (!folder_make(log_dir, error))
        return false;
    run->path = make_folder(pool, log_dir, run_folder_label(pool, name), now.tv_sec, error);
    if (!run->path)
        return false;
    if (take_lock(pool, run->path, &run->lock, error)) {
        run->record =
            json_pack("{ss si so ss}", "generator", "cnet", "format_version", RUN_FORMAT_VERSION,
                      "name", json_text(name), "started", format_utc(now).text);
        /* Start-up need not wait for the folder, which the next save syncs. */
        if (save_record(run, RUN_RUNNING, NULL, ATOMIC_NO_FOLDER_SYNC, error))
            return true;
    }
    /* Without a record, nothing would ever clean it. */
    unlink(path_join(pool, run->path, RUN_LOCK));
    rmdir(run->path);
    run_close(run);
    return false;
}

/* Removes the temporary files of killed processes. The runs within a sweep see to their own. */
static void remove_abandoned_files(const char *folder)
{
    MemoryPool pool = {0};
    char **names;
    size_t count;
    Error ignored; /* a folder that cannot be listed has no names */
    folder_list(&pool, folder, STATUS_DATA, &names, &count, &ignored);
    for (size_t i = 0; i < count; i++) {
        const char *path = path_join(&pool, folder, names[i]);
        struct stat kind;
        if (lstat(path, &kind) != 0)
            continue;
        if (S_ISDIR(kind.st_mode) && !run_has_record(path))
            remove_abandoned_files(path);
        else if (S_ISREG(kind.st_mode) && atomic_file_is_abandoned(names[i]))
            file_remove(path, &ignored);
    }
    pool_free(&pool);
}

bool run_reopen(MemoryPool *pool, const char *path, Run *run, Error *error)
{
    *run = (Run){0};
    RunInfo info;
    int lock;
    if (!run_inspect(pool, path, &info, error))
        return false;
    const char *lock_path = path_join(pool, path, RUN_LOCK);
    bool had_lock_file = path_exists(lock_path);
    if (!take_lock(pool, path, &lock, error))
        return false;
    /* Whoever held the lock may have changed or removed the run since. */
    if (!run_inspect(pool, path, &info, error)) {
        close(lock);
        return false;
    }
    *run = (Run){
        .path = info.path,
        .record = run_info_record(&info),
        .lock = lock,
        .borrowed_lock = had_lock_file ? NULL : lock_path,
    };
    return true;
}

void run_take_over(Run *run)
{
    run->borrowed_lock = NULL;
    remove_abandoned_files(run->path);
}

static bool remove_link(const char *path, Notices *notices, Error *error)
{
    if (!file_remove(path, error))
        return false;
    notice_warn(notices,
                "%s was a link, and none inside a run is followed, so it is now a folder; what it "
                "pointed to is untouched",
                path);
    return true;
}

bool run_make_folder(const Run *run, const char *name, Notices *notices, Error *error)
{
    MemoryPool pool = {0};
    const char *path = run->path;
    bool ok = true;
    for (char *rest = pool_text(&pool, name); ok && rest;) {
        const char *part = strsep(&rest, "/");
        if (!*part || text_equal(part, "."))
            continue;
        path = path_join(&pool, path, part);
        if (path_is_link(path))
            ok = remove_link(path, notices, error);
        if (ok)
            ok = folder_make(path, error);
    }
    pool_free(&pool);
    return ok;
}

bool run_read(MemoryPool *pool, const char *path, Run *run, Error *error)
{
    *run = (Run){0};
    RunInfo info;
    if (!run_inspect(pool, path, &info, error))
        return false;
    *run = (Run){.path = info.path, .record = run_info_record(&info), .lock = -1};
    return true;
}

bool run_save(Run *run, RunStatus status, Writer *writer, Error *error)
{
    return save_record(run, status, writer, ATOMIC_DEFAULT, error);
}

void run_close(Run *run)
{
    if (run->borrowed_lock)
        unlink(run->borrowed_lock);
    if (run->record && run->lock >= 0)
        close(run->lock);
    json_decref(run->record);
    *run = (Run){0};
}
