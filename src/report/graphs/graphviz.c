#include "report/graphs/graphviz.h"

#include <errno.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text/text.h"

/* Its messages go to our stderr. */
static bool run_dot(const char *format, int input, int output, Error *error)
{
    ShortText program = {"dot"}, option = short_printf("-T%s", format);
    posix_spawn_file_actions_t actions;
    pid_t child = 0;
    if (posix_spawn_file_actions_init(&actions) != 0 ||
        posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) != 0 ||
        posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) != 0)
        memory_exhausted();
    int cause = posix_spawnp(&child, program.text, &actions, NULL,
                             (char *[]){program.text, option.text, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (cause)
        return fail(error, STATUS_RESOURCE,
                    "cannot run dot, which draws the %s: %s; install Graphviz (the package "
                    "graphviz), or use --dot",
                    format, strerror(cause));
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status == 0)
        return true;
    if (WIFEXITED(status))
        return fail(error, STATUS_RESOURCE,
                    "Graphviz's dot failed with exit status %d; --dot shows its input",
                    WEXITSTATUS(status));
    return fail(error, STATUS_RESOURCE,
                "Graphviz's dot was ended by signal %d; --dot shows its input", WTERMSIG(status));
}

static bool read_all(MemoryPool *pool, int descriptor, Bytes *content, Error *error)
{
    off_t size = lseek(descriptor, 0, SEEK_END);
    if (size <= 0)
        return fail(error, STATUS_RESOURCE, "Graphviz's dot drew nothing");
    char *data = pool_alloc_large(pool, (size_t)size + 1, "the picture", error);
    if (!data)
        return false;
    if (pread(descriptor, data, (size_t)size, 0) != size)
        return fail(error, STATUS_RESOURCE, "cannot read what Graphviz's dot drew");
    *content = (Bytes){data, (size_t)size};
    return true;
}

static bool write_input(int descriptor, Bytes dot, Error *error)
{
    if (!file_put(descriptor, "the input of dot", dot, error))
        return false;
    lseek(descriptor, 0, SEEK_SET);
    return true;
}

bool graphviz_draw(MemoryPool *pool, Bytes dot, const char *format, Bytes *picture, Error *error)
{
    /* Files in memory, unlike pipes, need nobody to feed and drain them at once. */
    int input = memfd_create("dot", MFD_CLOEXEC), output = memfd_create(format, MFD_CLOEXEC);
    bool ok = false;
    if (input < 0 || output < 0) {
        error_set(error, STATUS_RESOURCE, "cannot make a file for dot: %s", strerror(errno));
        goto done;
    }
    if (!write_input(input, dot, error))
        goto done;
    if (!run_dot(format, input, output, error))
        goto done;
    ok = read_all(pool, output, picture, error);
done:
    if (input >= 0)
        close(input);
    if (output >= 0)
        close(output);
    return ok;
}
