/* What this process may use of the machine, and its clocks. */
#pragma once

#include <stddef.h>

#include "base/text/text.h"

/* The CPUs in the affinity mask, or the control group's CPU quota rounded up if that is less. */
size_t machine_cpus(void);

/* The bytes that the machine, and every control group above this process, has left. All their
 * processes share these, and a page counts only once it is touched: see base/budget.h. */
size_t machine_free_memory(void);

/* The bytes that this process may still map under ulimit -v and -d; SIZE_MAX without a limit. */
size_t machine_address_space(void);

/* The lesser of those two: the largest block that could be allocated now. */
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
