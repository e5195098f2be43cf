#include "runs/run.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/unicode.h"
#include "runs/lock.h"

enum { MAX_RECORD_BYTES = 16 << 20, MAX_NAME_BYTES = 100 };

static const char *const status_names[] = {"running", "finished", "interrupted", "diverged",
                                           "failed"};

const char *run_status_name(RunStatus status)
{
    return status_names[status];
}

RunStatus run_status_for(Status cause)
{
    if (status_is_signal(cause))
        return RUN_INTERRUPTED;
    return cause == STATUS_DIVERGED ? RUN_DIVERGED : RUN_FAILED;
}

/* `name` with nothing in it that a path or a shell would read as more than a letter. */
static char *safe_name(MemoryPool *pool, const char *name)
{
    char *safe = unicode_make_valid(pool, name);
    safe[unicode_cut_bytes(safe, MAX_NAME_BYTES)] = '\0';
    for (char *c = safe; *c; c++)
        if (unicode_is_ascii(c, 1) && !isalnum((unsigned char)*c) && !strchr("-_.", *c))
            *c = '_';
    return safe;
}

static ShortText format_utc(struct timespec moment)
{
    struct tm parts;
    ShortText seconds;
    strftime(seconds.text, sizeof seconds.text, "%Y-%m-%dT%H:%M:%S",
             gmtime_r(&moment.tv_sec, &parts));
    return short_printf("%s.%06ldZ", seconds.text, moment.tv_nsec / 1000);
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
    return *lock >= 0 ||
           fail(error, STATUS_RESOURCE, "%s: cannot write: %s", file, strerror(errno));
}

static bool save_record(Run *run, RunStatus status, Writer *writer, AtomicFlags flags, Error *error)
{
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
    run->path = make_folder(pool, log_dir, safe_name(pool, name), now.tv_sec, error);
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
            unlink(path);
    }
    pool_free(&pool);
}

bool run_reopen(MemoryPool *pool, const char *path, Run *run, Error *error)
{
    *run = (Run){0};
    RunInfo info;
    int lock;
    if (!run_inspect(pool, path, &info, error) || !take_lock(pool, path, &lock, error))
        return false;
    /* Whoever held the lock may have changed or removed the run since. */
    if (!run_inspect(pool, path, &info, error)) {
        close(lock);
        return false;
    }
    remove_abandoned_files(path);
    *run = (Run){info.path, run_info_record(&info), lock};
    return true;
}

bool run_read(MemoryPool *pool, const char *path, Run *run, Error *error)
{
    *run = (Run){0};
    RunInfo info;
    if (!run_inspect(pool, path, &info, error))
        return false;
    *run = (Run){info.path, run_info_record(&info), .lock = -1};
    return true;
}

bool run_save(Run *run, RunStatus status, Writer *writer, Error *error)
{
    return save_record(run, status, writer, ATOMIC_DEFAULT, error);
}

void run_close(Run *run)
{
    if (run->record && run->lock >= 0)
        close(run->lock);
    json_decref(run->record);
    *run = (Run){0};
}

static bool holds(const char *path, const char *name)
{
    MemoryPool pool = {0};
    bool found = path_exists(path_join(&pool, path, name));
    pool_free(&pool);
    return found;
}

bool run_has_record(const char *path)
{
    return holds(path, RUN_RECORD);
}

bool run_is_sweep(const char *path)
{
    return run_has_record(path) && holds(path, RUN_SWEEP);
}

json_t *run_info_record(const RunInfo *info)
{
    return json_loadb(info->record.data, info->record.size, 0, NULL);
}

static RunStatus status_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(status_names); i++)
        if (text_equal(name, status_names[i]))
            return (RunStatus)i;
    return RUN_FAILED;
}

static bool interpret(MemoryPool *pool, const json_t *record, const char *file, RunInfo *info,
                      Error *error)
{
    if (!text_equal(json_text_at(record, "generator", ""), "cnet"))
        return fail(error, STATUS_DATA, "%s: was not written by cnet", file);
    info->format_version = (long)json_integer_value(json_object_get(record, "format_version"));
    info->name = pool_text(pool, json_text_at(record, "name", ""));
    info->started = pool_text(pool, json_text_at(record, "started", ""));
    info->status = status_named(json_text_at(record, "status", ""));
    return info->format_version > 0 ||
           fail(error, STATUS_DATA, "%s: is damaged: it has no format_version", file);
}

static bool read_record(MemoryPool *pool, const char *path, RunInfo *info, Error *error)
{
    *info = (RunInfo){.path = pool_text(pool, path)};
    const char *file = path_join(pool, path, RUN_RECORD);
    struct stat kind;
    if (!path_is_folder(path))
        return fail(error, STATUS_DATA, "%s: there is no such run directory", path);
    if (lstat(file, &kind) != 0 || !S_ISREG(kind.st_mode))
        return fail(
            error, STATUS_DATA,
            "%s: is not a run: it has no file %s; name one of the runs that cnet runs lists", path,
            RUN_RECORD);
    if (!file_read(pool, file, MAX_RECORD_BYTES, STATUS_DATA, &info->record, error))
        return false;
    json_error_t problem;
    json_t *record = json_loadb(info->record.data, info->record.size, 0, &problem);
    if (!record)
        return fail(error, STATUS_DATA, "%s:%d: is damaged: %s", file, problem.line, problem.text);
    bool ok = interpret(pool, record, file, info, error);
    json_decref(record);
    return ok;
}

/* As run_inspect, but for any format. */
static bool observe(MemoryPool *pool, const char *path, RunInfo *info, Error *error)
{
    if (!read_record(pool, path, info, error))
        return false;
    if (run_lock_is_held(path_join(pool, path, RUN_LOCK), info->status == RUN_RUNNING)) {
        info->status = RUN_RUNNING;
        return true;
    }
    /* It may have ended well between the reading and the look at its lock. */
    if (info->status == RUN_RUNNING && !read_record(pool, path, info, error))
        return false;
    info->killed = info->status == RUN_RUNNING;
    if (info->killed)
        info->status = RUN_FAILED;
    return true;
}

static bool check_format(const RunInfo *info, Error *error)
{
    return info->format_version <= RUN_FORMAT_VERSION ||
           fail(error, STATUS_DATA,
                "%s: has format version %ld, but this cnet knows only up to %d; use a newer cnet",
                info->path, info->format_version, RUN_FORMAT_VERSION);
}

bool run_inspect(MemoryPool *pool, const char *path, RunInfo *info, Error *error)
{
    return observe(pool, path, info, error) && check_format(info, error);
}

static int newest_first(const void *first, const void *second)
{
    const RunInfo *a = first, *b = second;
    int order = strcmp(b->started, a->started);
    return order ? order : strverscmp(b->path, a->path);
}

enum { STAMP_LENGTH = sizeof "20261225-051435" - 1 };

static bool is_named_like_a_run(const char *name)
{
    const char *digits = "0123456789";
    return strspn(name, digits) == 8 && name[8] == '-' && strspn(name + 9, digits) == 6;
}

bool run_list(MemoryPool *pool, const char *log_dir, RunList *list, Error *error)
{
    *list = (RunList){0};
    char **names;
    size_t count;
    if (!path_exists(log_dir) && errno == ENOENT)
        return true;
    if (!folder_list(pool, log_dir, STATUS_DATA, &names, &count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        const char *path = path_join(pool, log_dir, names[i]);
        struct stat kind;
        if (lstat(path, &kind) != 0 || !S_ISDIR(kind.st_mode) || !run_has_record(path))
            continue;
        RunInfo info;
        Error ignored;
        if (observe(pool, path, &info, &ignored))
            POOL_PUSH(pool, list->runs, list->count, info);
        else if (is_named_like_a_run(names[i]) && run_has_record(path))
            POOL_PUSH(pool, list->damaged, list->damaged_count, path);
    }
    if (list->count)
        qsort(list->runs, list->count, sizeof *list->runs, newest_first);
    return true;
}

/* A damaged run says nothing of itself, so its directory's name has to do. */
static bool may_supersede(MemoryPool *pool, const char *damaged, const RunInfo *found,
                          const char *name)
{
    const char *leaf = path_name(damaged);
    return (!found || strncmp(leaf, path_name(found->path), STAMP_LENGTH) >= 0) &&
           (!name || strstr(leaf + STAMP_LENGTH, safe_name(pool, name)));
}

bool run_newest(MemoryPool *pool, const char *log_dir, const char *name, RunInfo *info,
                Error *error)
{
    RunList list;
    if (!run_list(pool, log_dir, &list, error))
        return false;
    const RunInfo *found = NULL;
    for (size_t i = 0; !found && i < list.count; i++)
        if (!name || text_equal(list.runs[i].name, name))
            found = &list.runs[i];
    for (size_t i = list.damaged_count; i-- > 0;) {
        if (may_supersede(pool, list.damaged[i], found, name) &&
            !observe(pool, list.damaged[i], info, error)) {
            error_append(error, "; this may be the newest run, so remove it or name another");
            return false;
        }
    }
    if (!found && name)
        return fail(error, STATUS_DATA, "%s: holds no run named '%s'; train one first", log_dir,
                    name);
    if (!found)
        return fail(error, STATUS_DATA, "%s: holds no runs; train one first", log_dir);
    *info = *found;
    return check_format(info, error);
}
