#include "base/os/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/inputs.h"
#include "base/text/text.h"

char *path_join(MemoryPool *pool, const char *folder, const char *path)
{
    if (path[0] == '/' || !folder[0] || text_equal(folder, "."))
        return pool_text(pool, path);
    if (text_equal(path, "."))
        return pool_text(pool, folder);
    return pool_printf(pool, "%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", path);
}

char *path_folder(MemoryPool *pool, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return pool_text(pool, ".");
    return pool_printf(pool, "%.*s", slash == path ? 1 : (int)(slash - path), path);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_absolute(MemoryPool *pool, const char *path)
{
    char resolved[PATH_MAX];
    if (realpath(path, resolved))
        return pool_text(pool, resolved);
    return path_join(pool, getcwd(resolved, sizeof resolved) ? resolved : ".", path);
}

char *path_link_target(MemoryPool *pool, const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof target - 1);
    if (length < 0)
        return NULL;
    target[length] = '\0';
    return path_join(pool, path_folder(pool, path), target);
}

bool path_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool path_is_folder(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool path_is_regular(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

bool path_is_link(const char *path)
{
    struct stat info;
    return lstat(path, &info) == 0 && S_ISLNK(info.st_mode);
}

bool folder_make(const char *path, Error *error)
{
    MemoryPool pool = {0};
    const char *parent = path_folder(&pool, path);
    bool has_parent = path_exists(parent) || text_equal(parent, path);
    if (!has_parent)
        has_parent = folder_make(parent, error);
    pool_free(&pool);
    if (!has_parent)
        return false;
    if (mkdir(path, 0777) == 0)
        return true;
    int cause = errno;
    if (path_is_folder(path))
        return true;
    return fail(error, STATUS_RESOURCE, "%s: cannot make this directory: %s", path,
                strerror(cause));
}

bool folder_list(MemoryPool *pool, const char *path, Status status, char ***names, size_t *count,
                 Error *error)
{
    *names = NULL;
    *count = 0;
    DIR *folder = opendir(path);
    if (!folder)
        return fail(error, errno == ENOMEM ? STATUS_RESOURCE : status,
                    "%s: cannot list this directory: %s", path, strerror(errno));
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            POOL_PUSH(pool, *names, *count, pool_text(pool, entry->d_name));
    closedir(folder);
    text_sort((const char **)*names, *count);
    return true;
}

ssize_t file_get(int descriptor, void *bytes, size_t capacity)
{
    size_t size = 0;
    while (size < capacity) {
        ssize_t got = read(descriptor, (char *)bytes + size, capacity - size);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        size += got > 0 ? (size_t)got : 0;
    }
    return (ssize_t)size;
}

/* A pipe has no size and a file may grow, so this reads on until a buffer is left with room. */
static bool read_to_end(MemoryPool *pool, int descriptor, const char *path, size_t limit,
                        Status status, Bytes *content, Error *error)
{
    struct stat info;
    bool sized = fstat(descriptor, &info) == 0 && S_ISREG(info.st_mode);
    size_t expected = sized ? (size_t)info.st_size : 0;
    *content = (Bytes){"", 0};
    while (expected <= limit) {
        size_t capacity = size_max(expected + 1, 2 * content->size + 64);
        char *bytes = pool_alloc_large(pool, capacity, path, error);
        if (!bytes)
            return false;
        memcpy(bytes, content->data, content->size);
        ssize_t got = file_get(descriptor, bytes + content->size, capacity - content->size);
        if (got < 0)
            return fail(error, status, "%s: cannot read: %s", path, strerror(errno));
        *content = (Bytes){bytes, content->size + (size_t)got};
        expected = content->size;
        if (content->size < capacity && content->size <= limit)
            return true;
    }
    return fail(error, status, "%s: is larger than the limit of %s bytes", path,
                format_count(limit).text);
}

static bool open_and_read(MemoryPool *pool, const char *path, int flags, size_t limit,
                          Status status, Bytes *content, Error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | flags);
    if (descriptor < 0 && errno == ELOOP && flags & O_NOFOLLOW)
        return fail(error, status,
                    "%s: is a link, and none inside a run is followed; put the file itself there",
                    path);
    if (descriptor < 0)
        return fail(error, status, "%s: cannot open: %s", path, strerror(errno));
    bool ok = read_to_end(pool, descriptor, path, limit, status, content, error);
    close(descriptor);
    return ok;
}

bool file_read(MemoryPool *pool, const char *path, size_t limit, Status status, Bytes *content,
               Error *error)
{
    inputs_add(path);
    return open_and_read(pool, path, 0, limit, status, content, error);
}

bool file_read_own(MemoryPool *pool, const char *path, size_t limit, Status status, Bytes *content,
                   Error *error)
{
    return open_and_read(pool, path, O_NOFOLLOW | O_NONBLOCK, limit, status, content, error);
}

bool file_put(int descriptor, const char *path, Bytes content, Error *error)
{
    for (size_t done = 0; done < content.size;) {
        ssize_t put = write(descriptor, (const char *)content.data + done, content.size - done);
        if (put < 0 && errno != EINTR)
            return fail(error, STATUS_RESOURCE, "%s: cannot write: %s", path, strerror(errno));
        done += put > 0 ? (size_t)put : 0;
    }
    return true;
}
