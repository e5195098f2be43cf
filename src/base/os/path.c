#include "base/os/path.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text/text.h"

const char *path_of_input(const char *path)
{
    return text_equal(path, "-") ? PATH_STANDARD_INPUT : path;
}

bool path_is_descriptor(const char *path)
{
    return text_equal(path, PATH_STANDARD_INPUT) || text_starts_with(path, "/dev/fd/") ||
           text_starts_with(path, "/proc/self/fd/");
}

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
