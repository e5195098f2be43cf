/* What the linker's --wrap puts between cnet and the machine (see build.mk).
 *
 * Every path that an input names goes through path_join or path_absolute before it is used. Here
 * they give only relative paths that never go up, and a target's folder holds no links. */
#include "fuzz.h"

char *real_join(MemoryPool *pool, const char *folder, const char *path) __asm__("__real_path_join");
char *confined_join(MemoryPool *pool, const char *folder,
                    const char *path) __asm__("__wrap_path_join");
char *confined_absolute(MemoryPool *pool, const char *path) __asm__("__wrap_path_absolute");
size_t confined_memory(void) __asm__("__wrap_machine_memory");

static char *confine(char *path)
{
    if (*path == '/')
        *path = '_';
    for (char *up = strstr(path, ".."); up; up = strstr(up, ".."))
        *up = '_';
    return path;
}

char *confined_join(MemoryPool *pool, const char *folder, const char *path)
{
    return confine(pool_text(pool, real_join(pool, folder, path)));
}

char *confined_absolute(MemoryPool *pool, const char *path)
{
    return confine(pool_text(pool, path));
}

/* A small machine: what cnet checks before allocating is refused, and what it does not check runs
 * into libFuzzer's limit. */
size_t confined_memory(void)
{
    return 32 << 20;
}
