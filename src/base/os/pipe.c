#include "base/os/pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/machine.h"

enum { PIECE_BYTES = 64 << 10 };

typedef struct PipeCopy {
    dev_t device;
    ino_t inode;
    int descriptor;
    ShortText path; /* of the descriptor */
    size_t size, limit;
    bool is_whole;
    Error failure; /* what was read is gone, so a failure is final */
    struct PipeCopy *next;
} PipeCopy;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static PipeCopy *copies;

static bool is_standard_input(const char *path)
{
    return text_equal(path, PATH_STANDARD_INPUT);
}

static bool identify(const char *path, struct stat *info)
{
    return (is_standard_input(path) ? fstat(STDIN_FILENO, info) : stat(path, info)) == 0;
}

bool path_is_pipe(const char *path)
{
    struct stat info;
    if (!identify(path, &info))
        return false;
    if (!is_standard_input(path))
        return S_ISFIFO(info.st_mode);
    return !S_ISREG(info.st_mode) || lseek(STDIN_FILENO, 0, SEEK_CUR) != 0;
}

/* The mutex is held from here on. */
static PipeCopy *find_copy(const struct stat *info)
{
    PipeCopy *copy = copies;
    while (copy && !(copy->device == info->st_dev && copy->inode == info->st_ino))
        copy = copy->next;
    return copy;
}

/* It may take half the memory, which leaves as much for the samples and the model. */
static PipeCopy *copy_of(const char *path)
{
    struct stat info = {0};
    identify(path, &info);
    PipeCopy *copy = find_copy(&info);
    if (copy)
        return copy;
    copy = memory_new(1, sizeof *copy);
    *copy = (PipeCopy){
        .device = info.st_dev, .inode = info.st_ino, .limit = machine_memory() / 2, .next = copies};
    copies = copy;
    copy->descriptor = memfd_create("pipe", MFD_CLOEXEC);
    if (copy->descriptor < 0)
        error_set(&copy->failure, STATUS_RESOURCE, "%s: cannot hold what comes through it: %s",
                  path, strerror(errno));
    copy->path = short_printf("/proc/self/fd/%d", copy->descriptor);
    return copy;
}

static bool append(PipeCopy *copy, const char *path, Bytes bytes)
{
    if (bytes.size > copy->limit - copy->size)
        return fail(&copy->failure, STATUS_RESOURCE,
                    "%s: a pipe is held in memory, and this one has more than the %s that there is "
                    "room for; save the data to a file, which can be of any size",
                    path, format_bytes(copy->limit).text);
    copy->size += bytes.size;
    return file_put(copy->descriptor, path, bytes, &copy->failure);
}

static bool append_rest(PipeCopy *copy, const char *path, int descriptor)
{
    char piece[PIECE_BYTES];
    ssize_t got;
    while ((got = file_get_some(descriptor, piece, sizeof piece)) > 0)
        if (!append(copy, path, (Bytes){piece, (size_t)got}))
            return false;
    if (got < 0)
        return fail(&copy->failure, STATUS_DATA, "%s: cannot read: %s", path, strerror(errno));
    if (!copy->size)
        return fail(&copy->failure, STATUS_DATA,
                    "%s is empty; pipe the data into this command, or name a file", path);
    return true;
}

static void complete(PipeCopy *copy, const char *path)
{
    int descriptor = file_open_to_read(path, 0);
    if (descriptor < 0) {
        error_set(&copy->failure, STATUS_DATA, "%s: cannot read: %s", path, strerror(errno));
        return;
    }
    if (isatty(descriptor))
        error_set(&copy->failure, STATUS_DATA,
                  "%s is a terminal; pipe the data into this command, or name a file", path);
    else
        copy->is_whole = append_rest(copy, path, descriptor);
    close(descriptor);
}

const char *pipe_as_file(const char *path, Error *error)
{
    if (!path_is_pipe(path))
        return path;
    pthread_mutex_lock(&mutex);
    PipeCopy *copy = copy_of(path);
    if (!copy->is_whole && !copy->failure.status)
        complete(copy, path);
    pthread_mutex_unlock(&mutex);
    if (copy->is_whole)
        return copy->path.text;
    *error = copy->failure;
    return NULL;
}

bool pipe_give_back(const char *path, Bytes bytes, Error *error)
{
    pthread_mutex_lock(&mutex);
    PipeCopy *copy = copy_of(path);
    bool ok = !copy->failure.status && append(copy, path, bytes);
    if (!ok)
        *error = copy->failure;
    pthread_mutex_unlock(&mutex);
    return ok;
}

size_t pipe_bytes(const char *path)
{
    struct stat info;
    if (!identify(path, &info))
        return 0;
    pthread_mutex_lock(&mutex);
    const PipeCopy *copy = find_copy(&info);
    size_t size = copy ? copy->size : 0;
    pthread_mutex_unlock(&mutex);
    return size;
}
