#include "base/os/machine.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

/* Copies what follows `key` on the first line of `path` that contains it. */
static bool find_line(const char *path, const char *key, char *rest, size_t size)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[PATH_MAX];
    const char *found = NULL;
    while (!found && fgets(line, sizeof line, file))
        found = strstr(line, key);
    fclose(file);
    if (found) {
        found += strlen(key);
        snprintf(rest, size, "%.*s", (int)strcspn(found, "\n"), found);
    }
    return found;
}

/* Word `index` of a one-line file as a limit: infinite if it is missing, "max" or negative. */
static double read_limit(const char *folder, const char *name, int index)
{
    char path[2 * PATH_MAX], line[128];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    if (!find_line(path, "", line, sizeof line))
        return INFINITY;
    const char *word = index ? strchr(line, ' ') : line;
    double limit = word ? strtod(word, NULL) : 0;
    return limit > 0 ? limit : INFINITY;
}

static double cpu_quota(const char *folder)
{
    double unified = read_limit(folder, "cpu.max", 0) / read_limit(folder, "cpu.max", 1);
    double legacy =
        read_limit(folder, "cpu.cfs_quota_us", 0) / read_limit(folder, "cpu.cfs_period_us", 0);
    /* A missing pair of files is NaN, which fmin passes over. */
    return fmin(INFINITY, fmin(unified, legacy));
}

static double memory_quota(const char *folder)
{
    return fmin(read_limit(folder, "memory.max", 0),
                read_limit(folder, "memory.limit_in_bytes", 0));
}

/* The tightest quota on the way from this process's group, which follows `key` in
 * /proc/self/cgroup, up to the top of its hierarchy. A container may see only the top. */
static double tightest(const char *root, const char *hierarchy, const char *key,
                       double (*quota)(const char *folder))
{
    char groups[PATH_MAX], folder[PATH_MAX];
    snprintf(groups, sizeof groups, "%s/proc/self/cgroup", root);
    snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s", root, hierarchy);
    size_t top = strlen(folder);
    find_line(groups, key, folder + top, sizeof folder - top);
    double least = quota(folder);
    for (char *slash; (slash = strrchr(folder + top, '/'));) {
        *slash = '\0';
        least = fmin(least, quota(folder));
    }
    return least;
}

double machine_cpu_quota(const char *root)
{
    return fmin(tightest(root, "", "0::", cpu_quota),
                fmin(tightest(root, "/cpu", ":cpu,cpuacct:", cpu_quota),
                     tightest(root, "/cpu", ":cpu:", cpu_quota)));
}

double machine_memory_quota(const char *root)
{
    return fmin(tightest(root, "", "0::", memory_quota),
                tightest(root, "/memory", ":memory:", memory_quota));
}

size_t machine_cpus(void)
{
    cpu_set_t mask;
    double cpus = sched_getaffinity(0, sizeof mask, &mask) == 0
                      ? CPU_COUNT(&mask)
                      : (double)sysconf(_SC_NPROCESSORS_ONLN);
    return (size_t)fmax(ceil(fmin(cpus, machine_cpu_quota(""))), 1);
}

size_t machine_memory(void)
{
    char line[64];
    double bytes = find_line("/proc/meminfo", "MemAvailable:", line, sizeof line)
                       ? strtod(line, NULL) * 1024
                       : (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    bytes = fmin(bytes, machine_memory_quota(""));
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        bytes = fmin(bytes, (double)limit.rlim_cur);
    return (size_t)bytes;
}

size_t machine_cache_bytes(void)
{
    long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
    return bytes > 0 ? (size_t)bytes : 0;
}

ShortText machine_cpu_name(void)
{
    ShortText name = {"unknown"};
    find_line("/proc/cpuinfo", "model name\t: ", name.text, sizeof name.text);
    return name;
}

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double clock_seconds(void)
{
    return seconds_on(CLOCK_MONOTONIC);
}

double clock_wall(void)
{
    return seconds_on(CLOCK_REALTIME);
}
