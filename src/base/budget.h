/* The memory of one run, or of one use of a trained model: what it may take, and what it will hold
 * at its peak.
 *
 * The machine cannot say whether the next block fits, because it counts a page only once that is
 * touched. So a budget asks it once, at the start, and from then on keeps its own account, in which
 * everything is entered before it is allocated. It is a plain value that a Network owns: nothing
 * here belongs to the process. */
#pragma once

#include "base/memory.h"
#include "base/os/machine.h"

typedef enum MemoryUse {
    MEMORY_WEIGHTS,
    MEMORY_OPTIMIZER,
    MEMORY_WORKING, /* the arenas of all programs */
    MEMORY_DATA,    /* decoded samples */
    MEMORY_TABLES,  /* what else is known of each sample: its name, its class, its turn */
    MEMORY_STREAM,  /* the queue and the shuffle buffer */
    MEMORY_TRUNK,
    MEMORY_CHECKPOINTS,
    MEMORY_BEST_WEIGHTS,
    MEMORY_LOGS,
    MEMORY_PREDICTIONS,
    MEMORY_PROCESS,
    MEMORY_USE_COUNT,
} MemoryUse;

typedef struct MemoryUseInfo {
    const char *key;  /* in JSON */
    const char *what; /* "the optimizer" */
    const char *fix;  /* how to need less of it; may be null */
} MemoryUseInfo;

const MemoryUseInfo *memory_use_info(MemoryUse use);

/* Zero is one that has not been opened. */
typedef struct MemoryBudget {
    MemoryLimits limits;
    size_t resident; /* what the process held when those were measured */
    size_t workers;  /* forked processes that each hold all of this, but share the data */
    size_t unfilled; /* mapped besides, and never touched: it takes only address space */
    size_t bytes[MEMORY_USE_COUNT];
} MemoryBudget;

/* For so many processes, of so many threads each. */
MemoryBudget budget_open(MemoryLimits limits, size_t workers, size_t threads);

/* One that refuses nothing, for a process that is not cnet's to account for. */
MemoryBudget budget_unlimited(void);

void budget_add(MemoryBudget *budget, MemoryUse use, size_t bytes);

/* For things of one use that never exist together: only the largest counts. */
void budget_raise(MemoryBudget *budget, MemoryUse use, size_t bytes);

/* The peak of one process. */
size_t budget_total(const MemoryBudget *budget);

/* How much could be added for a `use` that only saves time. It leaves a margin. */
size_t budget_spare(const MemoryBudget *budget, MemoryUse use);

/* Fails with STATUS_RESOURCE, the largest uses and their fixes, unless all that is entered fits. */
bool budget_check(const MemoryBudget *budget, Error *error);
