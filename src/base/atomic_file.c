#include "base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool cannot_write(const Draft *draft, Error *error)
{
    return fail(error, STATUS_RESOURCE, "%s: cannot write: %s", draft->path, strerror(errno));
}

static int create_partial(Draft *draft, MemoryPool *pool)
{
    /* A link keeps pointing at the file that it named. */
    draft->target = path_exists(draft->path) ? path_absolute(pool, draft->path) : draft->path;
    for (long number = getpid();; number++) {
        const char *partial = pool_printf(pool, "%s.%ld" DRAFT_SUFFIX, draft->target, number);
        int descriptor = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0)
            draft->partial = partial;
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

bool draft_open(Draft *draft, MemoryPool *pool, const char *path, Error *error)
{
    *draft = (Draft){.path = path ? path : "standard output"};
    if (!path)
        draft->descriptor = dup(STDOUT_FILENO);
    else if (path_exists(path) && !path_is_regular(path))
        draft->descriptor = open(path, O_WRONLY | O_CLOEXEC);
    else
        draft->descriptor = create_partial(draft, pool);
    draft->open = draft->descriptor >= 0;
    return draft->open || cannot_write(draft, error);
}

bool draft_write(Draft *draft, Bytes content, Error *error)
{
    return file_put(draft->descriptor, draft->path, content, error);
}

bool draft_commit(Draft *draft, Error *error)
{
    draft->open = false;
    if (close(draft->descriptor) != 0 ||
        (draft->partial && rename(draft->partial, draft->target) != 0))
        return cannot_write(draft, error);
    draft->partial = NULL;
    return true;
}

void draft_close(Draft *draft)
{
    if (draft->open)
        close(draft->descriptor);
    if (draft->partial)
        unlink(draft->partial);
    *draft = (Draft){0};
}
