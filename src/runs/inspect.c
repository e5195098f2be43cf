#include "runs/inspect.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/text/unicode.h"
#include "runs/lock.h"

enum { MAX_RECORD_BYTES = 16 << 20, MAX_NAME_BYTES = 100 };

static const char *const status_names[] = {
    [RUN_RUNNING] = "running",   [RUN_FINISHED] = "finished", [RUN_INTERRUPTED] = "interrupted",
    [RUN_DIVERGED] = "diverged", [RUN_FAILED] = "failed",
};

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

ShortText run_this_host(void)
{
    struct utsname system;
    return short_printf("%s", uname(&system) == 0 ? system.nodename : "");
}

char *run_folder_label(MemoryPool *pool, const char *name)
{
    char *safe = unicode_make_valid(pool, name);
    safe[unicode_cut_bytes(safe, MAX_NAME_BYTES)] = '\0';
    for (char *c = safe; *c; c++)
        if (unicode_is_ascii(c, 1) && !isalnum((unsigned char)*c) && !strchr("-_.", *c))
            *c = '_';
    return safe;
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

bool run_is_folds(const char *path)
{
    return run_has_record(path) && holds(path, RUN_FOLDS);
}

ShortText run_fold_name(size_t fold)
{
    return short_printf("fold-%zu", fold);
}

bool run_refuse_folds(const char *folds_dir, const char *what, Error *error)
{
    return fail(error, STATUS_USAGE,
                "%s: is a cross-validation, with a model for each fold, and %s takes only one; "
                "name a fold's run, such as %s/%s",
                folds_dir, what, folds_dir, run_fold_name(0).text);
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

static bool parse_record(MemoryPool *pool, const json_t *record, const char *file, RunInfo *info,
                         Error *error)
{
    if (!text_equal(json_text_at(record, "generator", ""), "cnet"))
        return fail(error, STATUS_DATA, "%s: was not written by cnet", file);
    info->format_version = (long)json_integer_value(json_object_get(record, "format_version"));
    info->name = pool_text(pool, json_text_at(record, "name", ""));
    info->host = pool_text(pool, json_text_at(record, "host", ""));
    info->started = pool_text(pool, json_text_at(record, "started", ""));
    info->status = status_named(json_text_at(record, "status", ""));
    if (info->format_version <= 0)
        return fail(error, STATUS_DATA, "%s: is damaged: it has no format_version", file);
    return true;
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
    if (!file_read_own(pool, file, MAX_RECORD_BYTES, STATUS_DATA, &info->record, error))
        return false;
    json_error_t problem;
    json_t *record = json_loadb(info->record.data, info->record.size, 0, &problem);
    if (!record)
        return fail(error, STATUS_DATA, "%s:%d: is damaged: %s", file, problem.line, problem.text);
    bool ok = parse_record(pool, record, file, info, error);
    json_decref(record);
    return ok;
}

static bool inspect_any_format(MemoryPool *pool, const char *path, RunInfo *info, Error *error)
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
    if (info->format_version <= RUN_FORMAT_VERSION)
        return true;
    return fail(error, STATUS_DATA,
                "%s: has format version %ld, but this cnet knows only up to %d; use a newer cnet",
                info->path, info->format_version, RUN_FORMAT_VERSION);
}

bool run_inspect(MemoryPool *pool, const char *path, RunInfo *info, Error *error)
{
    return inspect_any_format(pool, path, info, error) && check_format(info, error);
}

static int newest_first(const void *first, const void *second)
{
    const RunInfo *a = first, *b = second;
    int order = strcmp(b->started, a->started);
    return order ? order : strverscmp(b->path, a->path);
}

/* A run's directory begins with its time, as in 20261225-051435. */
enum { DATE_DIGITS = 8, TIME_DIGITS = 6, STAMP_LENGTH = DATE_DIGITS + 1 + TIME_DIGITS };

static bool is_named_like_a_run(const char *name)
{
    const char *digits = "0123456789";
    return strspn(name, digits) == DATE_DIGITS && name[DATE_DIGITS] == '-' &&
           strspn(name + DATE_DIGITS + 1, digits) == TIME_DIGITS;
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
        if (inspect_any_format(pool, path, &info, &ignored))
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
    if (found && strncmp(leaf, path_name(found->path), STAMP_LENGTH) < 0)
        return false;
    return !name || strstr(leaf + STAMP_LENGTH, run_folder_label(pool, name));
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
        if (!may_supersede(pool, list.damaged[i], found, name))
            continue;
        if (!inspect_any_format(pool, list.damaged[i], info, error)) {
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
