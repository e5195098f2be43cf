#include "base/budget.h"

#include "base/text/format.h"

enum {
    /* Code that has yet to be paged in, stacks, and allocations too small to enter one by one. */
    PROCESS_GROWTH = 4 << 20,
    /* Address space that is mostly never touched. */
    THREAD_STACK = 8 << 20,
    ALIGNMENT_SLACK = 24 << 20,

    MARGIN = 16, /* budget_spare leaves one part in so many */
    USES_SHOWN = 3,
};

static const MemoryUseInfo uses[MEMORY_USE_COUNT] = {
    [MEMORY_WEIGHTS] = {.key = "weights", .what = "weights", .fix = "make the layers smaller"},
    [MEMORY_OPTIMIZER] = {.key = "optimizer",
                          .what = "the optimizer",
                          .fix = "use an optimizer that keeps less, such as SGD"},
    [MEMORY_WORKING] = {.key = "working",
                        .what = "activations and gradients",
                        .fix = "lower fit.batch_size"},
    [MEMORY_DATA] = {.key = "data",
                     .what = "data",
                     .fix = "set data.pipeline.stream to true, without a cache in memory"},
    [MEMORY_TABLES] = {.key = "tables", .what = "the samples' names and order"},
    [MEMORY_STREAM] = {.key = "stream",
                       .what = "the queue and the shuffle buffer",
                       .fix = "lower data.pipeline.shuffle_buffer or prefetch"},
    [MEMORY_TRUNK] = {.key = "trunk", .what = "the frozen layers' outputs"},
    [MEMORY_CHECKPOINTS] = {.key = "checkpoints",
                            .what = "writing checkpoints",
                            .fix = "make the layers smaller"},
    [MEMORY_BEST_WEIGHTS] = {.key = "best_weights",
                             .what = "the best weights",
                             .fix = "use best.safetensors in place of restore_best_weights"},
    [MEMORY_LOGS] = {.key = "logs",
                     .what = "logs and the report",
                     .fix = "log less in logs.collections"},
    [MEMORY_PREDICTIONS] = {.key = "predictions",
                            .what = "the predictions",
                            .fix = "write them to a .csv or .npy file with -o"},
    [MEMORY_PROCESS] = {.key = "process", .what = "cnet itself"},
};

const MemoryUseInfo *memory_use_info(MemoryUse use)
{
    return &uses[use];
}

MemoryBudget budget_open(MemoryLimits limits, size_t workers, size_t threads)
{
    size_t resident = machine_resident_bytes();
    return (MemoryBudget){
        .limits = limits,
        .resident = resident,
        .workers = workers,
        .unfilled = threads * THREAD_STACK + ALIGNMENT_SLACK,
        .bytes[MEMORY_PROCESS] = resident + PROCESS_GROWTH,
    };
}

MemoryBudget budget_unlimited(void)
{
    return (MemoryBudget){.limits = {.memory = SIZE_MAX, .address_space = SIZE_MAX, .ranks = 1},
                          .workers = 1};
}

void budget_add(MemoryBudget *budget, MemoryUse use, size_t bytes)
{
    budget->bytes[use] = size_add(budget->bytes[use], bytes);
}

void budget_raise(MemoryBudget *budget, MemoryUse use, size_t bytes)
{
    budget->bytes[use] = size_max(budget->bytes[use], bytes);
}

size_t budget_total(const MemoryBudget *budget)
{
    size_t total = 0;
    for (size_t use = 0; use < MEMORY_USE_COUNT; use++)
        total = size_add(total, budget->bytes[use]);
    return total;
}

/* What a use takes of limits.memory. Workers share the data, and one rank writes for all. */
static size_t cost(const MemoryBudget *budget, MemoryUse use)
{
    size_t bytes = budget->bytes[use];
    if (use == MEMORY_DATA)
        return bytes;
    if (use == MEMORY_PROCESS)
        bytes -= budget->resident;
    if (use == MEMORY_CHECKPOINTS)
        bytes /= budget->limits.ranks;
    return size_mul(bytes, budget->workers);
}

/* What is needed of one limit, and that limit. Neither includes what was resident at the start. */
typedef struct Demand {
    size_t needed, available;
} Demand;

static Demand demand_for_memory(const MemoryBudget *budget)
{
    Demand demand = {.available = budget->limits.memory};
    for (MemoryUse use = 0; use < MEMORY_USE_COUNT; use++)
        demand.needed = size_add(demand.needed, cost(budget, use));
    return demand;
}

static Demand demand_for_address_space(const MemoryBudget *budget)
{
    return (Demand){
        .needed = budget_total(budget) - budget->resident,
        .available = size_sub(budget->limits.address_space, budget->unfilled),
    };
}

static size_t spare_of(Demand demand)
{
    return size_sub(demand.available - demand.available / MARGIN, demand.needed);
}

size_t budget_spare(const MemoryBudget *budget, MemoryUse use)
{
    size_t copies = use == MEMORY_DATA ? 1 : budget->workers;
    return size_min(spare_of(demand_for_memory(budget)) / copies,
                    spare_of(demand_for_address_space(budget)));
}

/* Sets `largest` to those that take the most, in order, and returns how many are worth naming. */
static size_t find_largest(const MemoryBudget *budget, MemoryUse largest[USES_SHOWN])
{
    MemoryBudget rest = *budget;
    size_t count = 0, least = budget_total(budget) / MARGIN;
    for (; count < USES_SHOWN; count++) {
        MemoryUse most = 0;
        for (MemoryUse use = 0; use < MEMORY_USE_COUNT; use++)
            if (rest.bytes[use] > rest.bytes[most])
                most = use;
        if (rest.bytes[most] < least)
            break;
        largest[count] = most;
        rest.bytes[most] = 0;
    }
    return count;
}

static void explain(const MemoryBudget *budget, Text *text)
{
    MemoryUse largest[USES_SHOWN];
    size_t count = find_largest(budget, largest);
    for (size_t i = 0; i < count; i++)
        text_printf(text, "%s%s for %s", i ? ", " : ": ",
                    format_bytes(budget->bytes[largest[i]]).text, uses[largest[i]].what);
    text_add(text, "; ");
    for (size_t i = 0; i < count; i++) {
        const char *fix = uses[largest[i]].fix;
        if (fix && !strstr(text_get(text), fix))
            text_printf(text, "%s, or ", fix);
    }
}

static bool refuse(const MemoryBudget *budget, Demand demand, const char *limit, const char *fix,
                   Error *error)
{
    Text reasons = {0};
    explain(budget, &reasons);
    error_set(error, STATUS_RESOURCE,
              "this would take at least %s of memory, but only %s is available%s%s%s",
              format_bytes(size_add(demand.needed, budget->resident)).text,
              format_bytes(size_add(demand.available, budget->resident)).text, limit,
              text_get(&reasons), fix);
    text_free(&reasons);
    return false;
}

bool budget_check(const MemoryBudget *budget, Error *error)
{
    Demand space = demand_for_address_space(budget), memory = demand_for_memory(budget);
    if (space.needed > space.available && budget->limits.address_space != SIZE_MAX)
        return refuse(budget, space, " under ulimit", "raise the limit", error);
    if (memory.needed <= memory.available)
        return true;
    if (budget->workers > 1)
        return refuse(budget, memory,
                      short_printf(" to %zu trials at a time, each with", budget->workers).text,
                      "ask for fewer --jobs", error);
    if (budget->limits.ranks > 1)
        return refuse(budget, memory, " to each rank", "put fewer ranks on a machine", error);
    return refuse(budget, memory, "", "provide more memory", error);
}
