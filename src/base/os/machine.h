/* What this process may use of the machine, and its clocks. */
#pragma once

#include <stddef.h>

#include "base/text/text.h"

/* The CPUs in the affinity mask, or the control group's CPU quota rounded up if that is less. */
size_t machine_cpus(void);

/* Bytes that could be allocated now: the least of free memory, the control group's limit and the
 * address-space limit. */
size_t machine_memory(void);

/* The control groups' limits alone, in CPUs and in bytes; infinite if there is none. `root` is the
 * folder that holds proc and sys: "" for this machine. */
double machine_cpu_quota(const char *root);
double machine_memory_quota(const char *root);

/* The size of one core's L2 cache; 0 if the system does not say. */
size_t machine_cache_bytes(void);

ShortText machine_cpu_name(void);

/* Seconds since some fixed moment, for durations. */
double clock_seconds(void);

/* Seconds since 1970. */
double clock_wall(void);
