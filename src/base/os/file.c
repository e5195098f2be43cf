#include "base/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/inputs.h"
#include "base/text/text.h"

int file_open_to_read(const char *path, int flags)
{
    if (text_equal(path, PATH_STANDARD_INPUT) && lseek(STDIN_FILENO, 0, SEEK_CUR) != 0)
        return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    return open(path, O_RDONLY | O_CLOEXEC | flags);
}

ssize_t file_get_some(int descriptor, void *bytes, size_t capacity)
{
    for (;;) {
        ssize_t got = read(descriptor, bytes, capacity);
        if (got >= 0 || (errno != EINTR && errno != EAGAIN))
            return got;
        if (errno == EAGAIN) /* whoever made the pipe may have left it non-blocking */
            poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, -1);
    }
}

void file_close(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

static void release_descriptor(void *descriptor)
{
    file_close(descriptor);
}

int *file_open_in(MemoryPool *pool, const char *path, int flags)
{
    int *descriptor = pool_own(pool, sizeof *descriptor, release_descriptor);
    *descriptor = file_open_to_read(path, flags);
    return descriptor;
}

ssize_t file_get(int descriptor, void *bytes, size_t capacity)
{
    size_t size = 0;
    while (size < capacity) {
        ssize_t got = file_get_some(descriptor, (char *)bytes + size, capacity - size);
        if (got < 0)
            return -1;
        if (got == 0)
            break;
        size += (size_t)got;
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
    int *descriptor = file_open_in(pool, path, flags);
    if (*descriptor < 0 && errno == ELOOP && flags & O_NOFOLLOW)
        return fail(error, status,
                    "%s: is a link, and none inside a run is followed; put the file itself there",
                    path);
    if (*descriptor < 0)
        return fail(error, status, "%s: cannot open: %s", path, strerror(errno));
    bool ok = read_to_end(pool, *descriptor, path, limit, status, content, error);
    file_close(descriptor);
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
        if (put < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (put < 0 && errno != EINTR)
            return fail(error, STATUS_RESOURCE, "%s: cannot write: %s", path, strerror(errno));
        done += put > 0 ? (size_t)put : 0;
    }
    return true;
}
