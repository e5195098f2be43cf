#include "base/os/home.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Of the user who runs cnet if `user` is empty. Null if there is none. */
static const char *home_of(const char *user)
{
    const char *variable = getenv("HOME");
    if (!*user && variable && *variable)
        return variable;
    const struct passwd *entry = *user ? getpwnam(user) : getpwuid(getuid());
    return entry ? entry->pw_dir : NULL;
}

const char *path_expand_home(MemoryPool *pool, const char *path)
{
    if (*path != '~')
        return path;
    int length = (int)strcspn(path + 1, "/");
    const char *home = home_of(pool_printf(pool, "%.*s", length, path + 1));
    return home ? pool_printf(pool, "%s%s", home, path + 1 + length) : path;
}
