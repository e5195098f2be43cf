/* Allocation.
 *
 * Memory whose size the user's input decides (data, weights, arenas) is checked against what the
 * machine has and fails with an Error that says what it was for. Everything else is small, and
 * never returns null. If even that runs out, memory_try fails, or outside one the handler that main
 * installed ends the process.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define NEVER_NULL __attribute__((returns_nonnull))

enum { CACHE_LINE = 64 };

/* Both saturate at SIZE_MAX, which no allocation and no limit accepts. */
static inline size_t size_mul(size_t a, size_t b)
{
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

static inline size_t size_add(size_t a, size_t b)
{
    return a > SIZE_MAX - b ? SIZE_MAX : a + b;
}

/* Stops at zero. */
static inline size_t size_sub(size_t a, size_t b)
{
    return a > b ? a - b : 0;
}

static inline size_t size_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t divide_up(size_t a, size_t b)
{
    return a / b + (a % b != 0);
}

static inline size_t round_up(size_t a, size_t multiple)
{
    return size_mul(divide_up(a, multiple), multiple);
}

/* `handler` must not return. Without one, exhaustion aborts. */
void memory_on_exhaustion(void (*handler)(void));
_Noreturn void memory_exhausted(void);

typedef bool MemoryWork(void *context, Error *error);

/* Does `work`, and abandons it with STATUS_RESOURCE if a small allocation fails. If it fails in any
 * way, all that this thread added to any pool meanwhile is freed. So `work` must keep whatever it
 * holds in pools (see pool_own), add to none that is older, and allocate under no lock. These calls
 * do not nest. */
bool memory_try(MemoryWork *work, void *context, Error *error);

/* Small allocations, released with free() and never by memory_try. memory_new zeroes. */
void *memory_new(size_t count, size_t size) NEVER_NULL;
void *memory_resize(void *memory, size_t count, size_t size) NEVER_NULL;

/* Fails with STATUS_RESOURCE if `bytes` for `what` ("the model's weights") cannot fit. */
bool memory_check(size_t bytes, const char *what, Error *error);

/* A pool owns many allocations and frees them together. Zero is an empty pool. One thread at a
 * time may use it. */
typedef struct MemoryPool {
    struct PoolBlock *blocks;
    char *room; /* what is left of a shared block, or of the buffer of pool_within */
    size_t room_bytes;
} MemoryPool;

/* A pool that uses up `buffer` before it allocates. Free it like any other. */
static inline MemoryPool pool_within(max_align_t *buffer, size_t bytes)
{
    return (MemoryPool){.room = (char *)buffer, .room_bytes = bytes};
}

void pool_free(MemoryPool *pool);

/* All that a pool has allocated, with what that costs to keep track of. */
size_t pool_bytes(const MemoryPool *pool);

/* Zeroed. */
void *pool_alloc(MemoryPool *pool, size_t count, size_t size) NEVER_NULL;
void *pool_copy(MemoryPool *pool, const void *memory, size_t bytes) NEVER_NULL;
char *pool_text(MemoryPool *pool, const char *text) NEVER_NULL;
char *pool_printf(MemoryPool *pool, const char *format, ...) PRINTF_LIKE(2) NEVER_NULL;

/* Zeroed memory for something that holds more than memory, such as an open file. When the pool is
 * freed, `release` is called on it, before anything older is freed. */
void *pool_own(MemoryPool *pool, size_t bytes, void (*release)(void *owned)) NEVER_NULL;

/* Like realloc, for a pool that holds nothing but what this function returned last. */
void *pool_resize(MemoryPool *pool, size_t bytes) NEVER_NULL;

/* Zeroed and aligned to a cache line; null after a failed memory_check or allocation. */
void *pool_alloc_large(MemoryPool *pool, size_t bytes, const char *what, Error *error);

/* Returns `array`, or a copy of it, with room for element `count`. Only for arrays that began as
 * null and grew through this function. */
void *pool_grow(MemoryPool *pool, void *array, size_t count, size_t size) NEVER_NULL;

#define POOL_NEW(pool, Type) ((Type *)pool_alloc(pool, 1, sizeof(Type)))

/* Appends to a growing array: POOL_PUSH(pool, list->items, list->count, item). */
#define POOL_PUSH(pool, array, count, ...)                        \
    do {                                                          \
        (array) = pool_grow(pool, array, count, sizeof *(array)); \
        (array)[count] = (__VA_ARGS__);                           \
        (count)++;                                                \
    } while (0)
