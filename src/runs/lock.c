#include "runs/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OPEN_FLAGS = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC };

int run_lock_take(int folder, const char *path)
{
    int descriptor = openat(folder, path, O_RDWR | O_CREAT | OPEN_FLAGS, 0666);
    if (descriptor < 0)
        return RUN_LOCK_FAILED;
    struct flock lock = {.l_type = F_WRLCK};
    /* A file system without locks must not stop training; there, a run counts as live
     * while its record says so. */
    bool taken = fcntl(descriptor, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
    /* Its last holder may have removed the file meanwhile, and then the lock keeps nobody out. */
    struct stat file;
    if (taken && fstat(descriptor, &file) == 0 && file.st_nlink > 0)
        return descriptor;
    close(descriptor);
    return RUN_LOCK_BUSY;
}

bool run_lock_is_held(const char *path, bool unknown)
{
    int descriptor = open(path, O_RDONLY | OPEN_FLAGS);
    if (descriptor < 0)
        return errno != ENOENT && unknown;
    struct flock lock = {.l_type = F_WRLCK};
    bool held = fcntl(descriptor, F_OFD_GETLK, &lock) == 0 ? lock.l_type != F_UNLCK : unknown;
    close(descriptor);
    return held;
}
