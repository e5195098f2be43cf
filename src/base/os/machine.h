/* What this process may use of the machine, and its clocks. */
#pragma once

#include <stddef.h>

#include "base/text/text.h"

/* The CPUs in the affinity mask, or the control group's CPU quota rounded up if that is less. */
size_t machine_cpus(void);

/* What is left for a process to take. A page counts only once it is touched: see base/budget.h. */
typedef struct MemoryLimits {
    size_t memory;        /* of the machine, and of every control group above the process */
    size_t address_space; /* under ulimit -v and -d; SIZE_MAX if there is no such limit */
    size_t ranks;         /* `memory` is the share of one of so many */
} MemoryLimits;

/* Those of this process by itself, now. */
MemoryLimits machine_memory_limits(void);

/* The lesser of the two: the largest block that could be allocated now. */
size_t machine_memory(void);

/* The memory that this process holds now. */
size_t machine_resident_bytes(void);

/* The control groups alone: their CPUs, and the bytes that they have left; infinite if there is no
 * limit. `root` is the folder that holds proc and sys: "" for this machine. */
double machine_cpu_quota(const char *root);
double machine_memory_quota(const char *root);

/* The size of one core's L2 cache; 0 if the system does not say. */
size_t machine_cache_bytes(void);

ShortText machine_cpu_name(void);

/* Seconds since some fixed moment, for durations. */
double clock_seconds(void);

/* Seconds since 1970. */
double clock_wall(void);
