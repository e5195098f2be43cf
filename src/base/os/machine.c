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

#include "base/memory.h"

enum { KIB = 1024 };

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

/* The number after `key` at the start of a line, or `fallback`. */
static double read_field(const char *folder, const char *name, const char *key, double fallback)
{
    char path[2 * PATH_MAX], line[256];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return fallback;
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, key, strlen(key)) == 0;
    fclose(file);
    return found ? strtod(line + strlen(key), NULL) : fallback;
}

/* One of this process's sizes, in bytes. */
static double own_bytes(const char *root, const char *key)
{
    return KIB * read_field(root, "proc/self/status", key, 0);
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

static double cpu_quota(const char *root, const char *folder)
{
    (void)root;
    double unified = read_limit(folder, "cpu.max", 0) / read_limit(folder, "cpu.max", 1);
    double legacy =
        read_limit(folder, "cpu.cfs_quota_us", 0) / read_limit(folder, "cpu.cfs_period_us", 0);
    /* A missing pair of files is NaN, which fmin passes over. */
    return fmin(INFINITY, fmin(unified, legacy));
}

/* What each version of control groups calls the same things. */
typedef struct MemoryFiles {
    const char *limit, *usage;
    const char *reclaimable[3]; /* keys of memory.stat */
} MemoryFiles;

static const MemoryFiles memory_files[] = {
    {.limit = "memory.max",
     .usage = "memory.current",
     .reclaimable = {"inactive_file ", "active_file ", "slab_reclaimable "}},
    {.limit = "memory.limit_in_bytes",
     .usage = "memory.usage_in_bytes",
     .reclaimable = {"total_inactive_file ", "total_active_file "}},
};

/* A group's usage includes its cache of files, which the kernel gives up before it kills anything.
 * Its counts lag, but it holds at least what this process does. */
static double memory_left(const char *root, const char *folder)
{
    for (size_t v = 0; v < COUNT_OF(memory_files); v++) {
        const MemoryFiles *files = &memory_files[v];
        double limit = read_limit(folder, files->limit, 0);
        if (limit >= (double)PTRDIFF_MAX / 2) /* version 1 spells "none" as a huge number */
            continue;
        double used = read_field(folder, files->usage, "", 0);
        for (size_t i = 0; i < COUNT_OF(files->reclaimable) && files->reclaimable[i]; i++)
            used -= read_field(folder, "memory.stat", files->reclaimable[i], 0);
        return fmax(limit - fmax(used, own_bytes(root, "RssAnon:")), 0);
    }
    return INFINITY;
}

/* A line of /proc/self/cgroup is ID:CONTROLLERS:GROUP. Version 1 lists its controllers in any
 * order, between commas, and version 2 lists none. */
static void find_group(const char *root, const char *controller, char *group, size_t size)
{
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    if (!file)
        return;
    while (fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        while (rest && controllers)
            if (strcmp(strsep(&controllers, ","), controller) == 0)
                snprintf(group, size, "%.*s", (int)strcspn(rest, "\n"), rest);
    }
    fclose(file);
}

typedef double GroupQuota(const char *root, const char *folder);

/* The tightest quota on the way from this process's group up to the top of a controller's
 * hierarchy; "" is that of version 2. A container may see only the top. */
static double tightest(const char *root, const char *controller, GroupQuota *quota)
{
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/sys/fs/cgroup%s%s", root, *controller ? "/" : "",
             controller);
    size_t top = strlen(folder);
    find_group(root, controller, folder + top, sizeof folder - top);
    double least = quota(root, folder);
    for (char *slash; (slash = strrchr(folder + top, '/'));) {
        *slash = '\0';
        least = fmin(least, quota(root, folder));
    }
    return least;
}

double machine_cpu_quota(const char *root)
{
    return fmin(tightest(root, "", cpu_quota), tightest(root, "cpu", cpu_quota));
}

double machine_memory_quota(const char *root)
{
    return fmin(tightest(root, "", memory_left), tightest(root, "memory", memory_left));
}

size_t machine_cpus(void)
{
    cpu_set_t mask;
    double cpus = sched_getaffinity(0, sizeof mask, &mask) == 0
                      ? CPU_COUNT(&mask)
                      : (double)sysconf(_SC_NPROCESSORS_ONLN);
    return (size_t)fmax(ceil(fmin(cpus, machine_cpu_quota(""))), 1);
}

static size_t free_memory(void)
{
    double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double available = KIB * read_field("/proc", "meminfo", "MemAvailable:", installed / KIB);
    return (size_t)fmin(available, machine_memory_quota(""));
}

static size_t left_under(int resource, const char *usage)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return SIZE_MAX;
    return limit.rlim_cur - size_min((size_t)own_bytes("", usage), limit.rlim_cur);
}

MemoryLimits machine_memory_limits(void)
{
    return (MemoryLimits){
        .memory = free_memory(),
        .address_space =
            size_min(left_under(RLIMIT_AS, "VmSize:"), left_under(RLIMIT_DATA, "VmData:")),
        .ranks = 1,
    };
}

size_t machine_memory(void)
{
    MemoryLimits limits = machine_memory_limits();
    return size_min(limits.memory, limits.address_space);
}

size_t machine_resident_bytes(void)
{
    return (size_t)own_bytes("", "VmRSS:");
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
