/* Fetching memory into L2 while a product runs. Asked for all at once, the lines would hold the
 * buffers that the product's own loads need, so it takes a few at a time off a list. */
#pragma once

#include "kernels/simd/vector.h"

enum { PREFETCH_BURST = 4 }; /* lines */

/* Fetches the next burst. The list must not be empty. */
SPECIALIZED void prefetch_next(Prefetch *prefetch)
{
    enum { FOR_READING = 0, MODERATE_LOCALITY = 2 };
    const LineRun *run = prefetch->runs;
    const float *line = address_past(run->first, prefetch->lines_done * run->stride);
    UNROLL
    for (size_t i = 0; i < PREFETCH_BURST; i++)
        __builtin_prefetch(address_past(line, i * run->stride), FOR_READING, MODERATE_LOCALITY);
    prefetch->lines_done += PREFETCH_BURST;
    if (prefetch->lines_done >= run->count)
        *prefetch = (Prefetch){.runs = run + 1, .count = prefetch->count - 1};
}

static void prefetch_some(Prefetch *prefetch, size_t bursts)
{
    for (; bursts && prefetch->count; bursts--)
        prefetch_next(prefetch);
}

static size_t prefetch_bursts(Prefetch prefetch)
{
    size_t bursts = 0;
    for (size_t i = 0; i < prefetch.count; i++)
        bursts += divide_up(prefetch.runs[i].count, PREFETCH_BURST);
    return bursts;
}
