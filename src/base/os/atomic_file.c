#include "base/os/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/inputs.h"
#include "base/text/text.h"
#include "base/text/unicode.h"

enum {
    MAX_LINKS = 40,                 /* as many as Linux follows */
    MAX_STEM_BYTES = NAME_MAX - 32, /* leaves room for the process ID and the suffix */
};

static bool cannot_write(const char *path, Error *error)
{
    return fail(error, STATUS_RESOURCE, "%s: cannot write: %s", path, strerror(errno));
}

/* The name at the end of a chain of links. Unlike for realpath, it need not exist. */
static const char *follow_links(MemoryPool *pool, const char *path)
{
    for (int i = 0; i < MAX_LINKS; i++) {
        const char *target = path_link_target(pool, path);
        if (!target)
            break;
        path = target;
    }
    return path;
}

/* These two return a descriptor, or -1 with errno set. */
static int open_temporary(AtomicFile *file, const char *target)
{
    const char *name = path_name(target);
    int stem = (int)((size_t)(name - target) + unicode_cut_bytes(name, MAX_STEM_BYTES));
    int mode = file->flags & ATOMIC_READ_BACK ? O_RDWR : O_WRONLY;
    for (long number = getpid();; number++) {
        const char *temporary =
            pool_printf(&file->pool, "%.*s.%ld" ATOMIC_FILE_SUFFIX, stem, target, number);
        int descriptor = open(temporary, mode | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0) {
            /* For those who cannot see this process ID, in another container or on another host. */
            fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK});
            file->target = target;
            file->temporary = temporary;
            return descriptor;
        }
        if (errno != EEXIST)
            return -1;
    }
}

static int open_user_path(AtomicFile *file)
{
    /* stat goes first, so that the kernel refuses a loop or a link that it protects us from. */
    struct stat info;
    bool exists = stat(file->path, &info) == 0;
    if (!exists && errno != ENOENT)
        return -1;
    const char *target = follow_links(&file->pool, file->path);
    /* Besides a device or a pipe, this may be an open file that has no name, seen in /dev/fd. */
    if (exists && !path_is_regular(target))
        return open(file->path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    return open_temporary(file, target);
}

static bool check_not_input(const char *path, AtomicFlags flags, Error *error)
{
    if (flags & ATOMIC_USER_PATH)
        return inputs_check_output(path, error);
    return inputs_check_name(path, error);
}

bool atomic_file_open(AtomicFile *file, const char *path, AtomicFlags flags, Error *error)
{
    *file = (AtomicFile){.flags = flags};
    if (path && !check_not_input(path, flags, error))
        return false;
    file->path = pool_text(&file->pool, path ? path : "standard output");
    if (!path)
        file->descriptor = dup(STDOUT_FILENO);
    else if (flags & ATOMIC_USER_PATH)
        file->descriptor = open_user_path(file);
    else
        file->descriptor = open_temporary(file, file->path);
    if (file->descriptor < 0) {
        cannot_write(file->path, error);
        atomic_file_close(file);
        return false;
    }
    file->open = true;
    return true;
}

bool atomic_file_write(AtomicFile *file, Bytes content, Error *error)
{
    return file_put(file->descriptor, file->path, content, error);
}

/* Some file systems cannot sync, and say so with EINVAL. */
static bool sync_descriptor(int descriptor)
{
    return fsync(descriptor) == 0 || errno == EINVAL;
}

static bool sync_folder(AtomicFile *file, Error *error)
{
    int folder = open(path_folder(&file->pool, file->target), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return true; /* one may be allowed to write in a folder but not to read it */
    bool ok = sync_descriptor(folder) || cannot_write(file->path, error);
    close(folder);
    return ok;
}

bool atomic_file_commit(AtomicFile *file, Error *error)
{
    bool syncs = file->temporary && !(file->flags & ATOMIC_NO_SYNC);
    if (syncs && !sync_descriptor(file->descriptor))
        return cannot_write(file->path, error);
    if (!(file->flags & ATOMIC_READ_BACK)) {
        file->open = false;
        if (close(file->descriptor) != 0)
            return cannot_write(file->path, error);
    }
    if (file->temporary && rename(file->temporary, file->target) != 0)
        return cannot_write(file->path, error);
    file->temporary = NULL;
    if (syncs && !(file->flags & ATOMIC_NO_FOLDER_SYNC))
        return sync_folder(file, error);
    return true;
}

void atomic_file_close(AtomicFile *file)
{
    if (file->open)
        close(file->descriptor);
    if (file->temporary)
        unlink(file->temporary);
    pool_free(&file->pool);
    *file = (AtomicFile){0};
}

bool file_replace(const char *path, Bytes content, AtomicFlags flags, Error *error)
{
    AtomicFile file;
    if (!atomic_file_open(&file, path, flags, error))
        return false;
    bool ok = atomic_file_write(&file, content, error) && atomic_file_commit(&file, error);
    atomic_file_close(&file);
    return ok;
}

static bool append_and_sync(int descriptor, const char *path, Bytes content, Error *error)
{
    off_t end = lseek(descriptor, 0, SEEK_END);
    if (!file_put(descriptor, path, content, error)) {
        (void)!ftruncate(descriptor, end);
        return false;
    }
    return sync_descriptor(descriptor) || cannot_write(path, error);
}

bool file_append(const char *path, Bytes content, Error *error)
{
    int descriptor = open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return cannot_write(path, error);
    bool ok = append_and_sync(descriptor, path, content, error);
    if (close(descriptor) != 0 && ok)
        return cannot_write(path, error);
    return ok;
}

bool file_remove(const char *path, Error *error)
{
    if (!inputs_check_name(path, error))
        return false;
    if (unlink(path) != 0 && errno != ENOENT)
        return fail(error, STATUS_RESOURCE, "%s: cannot remove: %s", path, strerror(errno));
    return true;
}

static bool is_locked(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    struct flock lock = {.l_type = F_WRLCK};
    bool locked = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(descriptor);
    return locked;
}

void atomic_file_remove_leftovers(const char *path)
{
    MemoryPool pool = {0};
    const char *target = follow_links(&pool, path);
    const char *folder = path_folder(&pool, target), *name = path_name(target);
    const char *stem =
        pool_printf(&pool, "%.*s.", (int)unicode_cut_bytes(name, MAX_STEM_BYTES), name);
    char **names;
    size_t count;
    Error ignored; /* a leftover only takes up room */
    folder_list(&pool, folder, STATUS_RESOURCE, &names, &count, &ignored);
    for (size_t i = 0; i < count; i++) {
        if (!text_starts_with(names[i], stem) || !atomic_file_is_abandoned(names[i]))
            continue;
        const char *leftover = path_join(&pool, folder, names[i]);
        if (!is_locked(leftover))
            file_remove(leftover, &ignored);
    }
    pool_free(&pool);
}

bool atomic_file_is_abandoned(const char *name)
{
    if (!text_ends_with(name, ATOMIC_FILE_SUFFIX))
        return false;
    const char *suffix = name + strlen(name) - strlen(ATOMIC_FILE_SUFFIX);
    const char *dot = memrchr(name, '.', (size_t)(suffix - name));
    if (!dot)
        return false;
    char *end;
    long writer = strtol(dot + 1, &end, 10);
    if (end != suffix || writer <= 0 || writer > INT_MAX)
        return false;
    return writer == getpid() || (kill((pid_t)writer, 0) != 0 && errno == ESRCH);
}
