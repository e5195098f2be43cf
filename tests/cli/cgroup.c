/* Preloaded into cnet by memory.bats.
 *
 *   CGROUP_ROOT  a folder whose proc/self/cgroup and sys/fs/cgroup stand for the machine's
 *   PEAK_FILE    gets the process's peak resident size, in KiB
 */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

FILE *mock_fopen(const char *path, const char *mode) __asm__("fopen");

FILE *mock_fopen(const char *path, const char *mode)
{
    FILE *(*real)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
    const char *root = getenv("CGROUP_ROOT");
    if (!root || !(strstr(path, "/proc/self/cgroup") || strstr(path, "/sys/fs/cgroup")))
        return real(path, mode);
    char mocked[PATH_MAX];
    snprintf(mocked, sizeof mocked, "%s%s", root, path);
    return real(mocked, mode);
}

__attribute__((destructor)) static void write_peak(void)
{
    const char *path = getenv("PEAK_FILE");
    if (!path)
        return;
    FILE *status = mock_fopen("/proc/self/status", "r"), *peak = mock_fopen(path, "w");
    if (!status || !peak)
        abort();
    const char key[] = "VmHWM:";
    char line[256];
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            fprintf(peak, "%ld\n", strtol(line + strlen(key), NULL, 10));
    fclose(status);
    fclose(peak);
}
