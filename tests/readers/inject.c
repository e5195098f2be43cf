/* A library to preload, which makes one call of the C library fail as it does on a full machine.
 *
 *   INJECT=memory  counts allocations and new threads
 *   INJECT=disk    counts whatever makes, writes, syncs, closes or renames a file that is written
 *   INJECT_AT=N    call N fails, counting from 1; with INJECT_AT=N+, so do all after it
 *
 * Without INJECT_AT nothing fails, and each call is listed on stderr: "call N from ADDRESS".
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef enum Kind { NOTHING, MEMORY, DISK } Kind;

static Kind counted;
static long chosen;
static bool lasting;
static atomic_long calls;

__attribute__((constructor)) static void start(void)
{
    const char *kind = getenv("INJECT"), *at = getenv("INJECT_AT");
    chosen = at ? strtol(at, NULL, 10) : 0;
    lasting = at && strchr(at, '+');
    if (kind)
        counted = strcmp(kind, "disk") == 0 ? DISK : MEMORY;
}

static bool is_chosen(Kind kind, const void *caller)
{
    if (kind != counted)
        return false;
    long call = atomic_fetch_add(&calls, 1) + 1;
    if (!chosen) {
        char line[64];
        int length = snprintf(line, sizeof line, "call %ld from %p\n", call, caller);
        syscall(SYS_write, STDERR_FILENO, line, length);
        return false;
    }
    if (call < chosen || (call > chosen && !lasting))
        return false;
    errno = kind == DISK ? ENOSPC : ENOMEM;
    return true;
}

#define fails(kind) is_chosen(kind, __builtin_return_address(0))

/* Not a pipe or a terminal, and not open only for reading. */
static bool is_output_file(int descriptor)
{
    struct stat info;
    return counted == DISK && fstat(descriptor, &info) == 0 && S_ISREG(info.st_mode) &&
           (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY;
}

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

/* The headers name their parameters with words that are reserved. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

void *malloc(size_t size)
{
    return fails(MEMORY) ? NULL : NEXT(malloc)(size);
}

void *calloc(size_t count, size_t size)
{
    return fails(MEMORY) ? NULL : NEXT(calloc)(count, size);
}

void *realloc(void *memory, size_t size)
{
    return fails(MEMORY) ? NULL : NEXT(realloc)(memory, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return fails(MEMORY) ? NULL : NEXT(aligned_alloc)(alignment, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    return fails(MEMORY) ? ENOMEM : NEXT(posix_memalign)(memory, alignment, size);
}

void *mmap(void *place, size_t size, int rights, int flags, int descriptor, off_t offset)
{
    return fails(MEMORY) ? MAP_FAILED : NEXT(mmap)(place, size, rights, flags, descriptor, offset);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*work)(void *),
                   void *argument)
{
    return fails(MEMORY) ? EAGAIN : NEXT(pthread_create)(thread, attributes, work, argument);
}

static int open_in(int folder, const char *path, int flags, va_list more)
{
    mode_t mode = flags & O_CREAT ? va_arg(more, mode_t) : 0;
    return flags & O_CREAT && fails(DISK) ? -1 : NEXT(openat)(folder, path, flags, mode);
}

int open(const char *path, int flags, ...)
{
    va_list more;
    va_start(more, flags);
    int descriptor = open_in(AT_FDCWD, path, flags, more);
    va_end(more);
    return descriptor;
}

int openat(int folder, const char *path, int flags, ...)
{
    va_list more;
    va_start(more, flags);
    int descriptor = open_in(folder, path, flags, more);
    va_end(more);
    return descriptor;
}

int mkdir(const char *path, mode_t mode)
{
    return access(path, F_OK) != 0 && fails(DISK) ? -1 : NEXT(mkdir)(path, mode);
}

/* A failure leaves half of the bytes in the file, as on a disk that fills up. */
ssize_t write(int descriptor, const void *bytes, size_t size)
{
    if (!is_output_file(descriptor) || !fails(DISK))
        return NEXT(write)(descriptor, bytes, size);
    NEXT(write)(descriptor, bytes, size / 2);
    errno = ENOSPC;
    return -1;
}

/* No test here cuts the power, so none need wait for the disk. */
int fsync(int descriptor)
{
    (void)descriptor;
    return fails(DISK) ? -1 : 0;
}

int close(int descriptor)
{
    bool written = is_output_file(descriptor);
    int result = NEXT(close)(descriptor);
    return written && fails(DISK) ? -1 : result;
}

int rename(const char *from, const char *to)
{
    return fails(DISK) ? -1 : NEXT(rename)(from, to);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
