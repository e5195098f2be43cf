#include "base/memory.h"

#include <malloc.h>
#include <setjmp.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/os/machine.h"
#include "base/text/format.h"

enum { HUGE_PAGE = 2 << 20 };

/* Small allocations are cut from a shared block, since malloc and free would be a third of
 * the work of loading a model. Sanitizers must see where each ends, so they share nothing. */
enum { SHARED_BLOCK_BYTES = 4000, SMALL_BYTES = 512 };

#ifdef CNET_SANITIZED
#define SHARES_BLOCKS false
#else
#define SHARES_BLOCKS true
#endif

typedef struct PoolBlock {
    struct PoolBlock *next;
    struct PoolBlock *older, **link; /* its place in an Attempt; `link` is null if it is in none */
    void (*release)(void *payload);  /* may be null */
    max_align_t payload[];
} PoolBlock;

/* The payload of a block that owns a large allocation. */
typedef struct LargeMemory {
    void *start;
    size_t mapped; /* its length if it came from mmap */
} LargeMemory;

/* A call of memory_try. */
typedef struct Attempt {
    jmp_buf escape;
    PoolBlock *newest; /* of the blocks that it has made and not freed, in whatever pool */
} Attempt;

/* With any other model, a thread's first use of a library from dlopen allocates, or aborts. */
static _Thread_local Attempt *attempt __attribute__((tls_model("initial-exec")));

static void (*on_exhaustion)(void);

void memory_on_exhaustion(void (*handler)(void))
{
    on_exhaustion = handler;
}

void memory_exhausted(void)
{
    if (attempt)
        longjmp(attempt->escape, 1);
    if (on_exhaustion)
        on_exhaustion();
    abort();
}

void *memory_new(size_t count, size_t size)
{
    void *memory = calloc(size_max(count, 1), size_max(size, 1));
    if (!memory)
        memory_exhausted();
    return memory;
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    size_t bytes = size_max(size_mul(count, size), 1);
    memory = bytes <= PTRDIFF_MAX ? realloc(memory, bytes) : NULL;
    if (!memory)
        memory_exhausted();
    return memory;
}

bool memory_check(size_t bytes, const char *what, Error *error)
{
    if (bytes < HUGE_PAGE)
        return true;
    size_t available = machine_memory();
    if (bytes <= available)
        return true;
    return fail(error, STATUS_RESOURCE, "%s would take %s%s of memory, but only %s is available",
                what, bytes == SIZE_MAX ? "over " : "", format_bytes(bytes).text,
                format_bytes(available).text);
}

static void join_attempt(PoolBlock *block)
{
    if (!attempt)
        return;
    block->older = attempt->newest;
    if (block->older)
        block->older->link = &block->older;
    block->link = &attempt->newest;
    attempt->newest = block;
}

static void leave_attempt(PoolBlock *block)
{
    if (!block->link)
        return;
    *block->link = block->older;
    if (block->older)
        block->older->link = block->link;
    block->link = NULL;
}

static void free_block(PoolBlock *block)
{
    leave_attempt(block);
    if (block->release)
        block->release(block->payload);
    free(block);
}

/* Apart from memory_try, because longjmp may undo changes to the variables of setjmp's caller. */
static bool work_or_escape(MemoryWork *work, void *context, Error *error)
{
    if (setjmp(attempt->escape))
        return fail(error, STATUS_RESOURCE, "out of memory");
    return work(context, error);
}

bool memory_try(MemoryWork *work, void *context, Error *error)
{
    Attempt own;
    own.newest = NULL;
    attempt = &own;
    bool ok = work_or_escape(work, context, error);
    attempt = NULL;
    for (PoolBlock *block = own.newest, *older; block; block = older) {
        older = block->older;
        if (ok)
            leave_attempt(block);
        else
            free_block(block);
    }
    return ok;
}

void pool_free(MemoryPool *pool)
{
    PoolBlock *block = pool->blocks;
    *pool = (MemoryPool){0};
    while (block) {
        PoolBlock *next = block->next;
        free_block(block);
        block = next;
    }
}

static void release_large(void *payload)
{
    const LargeMemory *large = payload;
    if (large->mapped)
        munmap(large->start, large->mapped);
    else
        free(large->start);
}

size_t pool_bytes(const MemoryPool *pool)
{
    size_t bytes = 0;
    for (PoolBlock *block = pool->blocks; block; block = block->next) {
        bytes += sizeof(size_t) + malloc_usable_size(block);
        const LargeMemory *large = (const void *)block->payload;
        if (block->release == release_large)
            bytes += large->mapped ? large->mapped - HUGE_PAGE : malloc_usable_size(large->start);
    }
    return bytes;
}

void *pool_own(MemoryPool *pool, size_t bytes, void (*release)(void *owned))
{
    PoolBlock *block = memory_new(1, size_add(sizeof *block, bytes));
    block->release = release;
    block->next = pool->blocks;
    pool->blocks = block;
    join_attempt(block);
    return block->payload;
}

void *pool_alloc(MemoryPool *pool, size_t count, size_t size)
{
    size_t bytes = size_mul(count, size);
    size_t taken = round_up(size_max(bytes, 1), alignof(max_align_t));
    if (taken >= pool->room_bytes) {
        if (taken > SMALL_BYTES || !SHARES_BLOCKS)
            return pool_own(pool, bytes, NULL);
        pool->room = pool_own(pool, SHARED_BLOCK_BYTES, NULL);
        pool->room_bytes = SHARED_BLOCK_BYTES;
    }
    void *memory = memset(pool->room, 0, bytes);
    pool->room += taken;
    pool->room_bytes -= taken;
    return memory;
}

void *pool_resize(MemoryPool *pool, size_t bytes)
{
    if (!pool->blocks)
        return pool_own(pool, bytes, NULL);
    PoolBlock *block = memory_resize(pool->blocks, size_add(sizeof *block, bytes), 1);
    pool->blocks = block;
    if (block->link) { /* its neighbours in the attempt point at where it was */
        *block->link = block;
        if (block->older)
            block->older->link = &block->older;
    }
    return block->payload;
}

void *pool_copy(MemoryPool *pool, const void *memory, size_t bytes)
{
    void *copy = pool_alloc(pool, bytes, 1);
    return bytes ? memcpy(copy, memory, bytes) : copy;
}

char *pool_text(MemoryPool *pool, const char *text)
{
    return pool_copy(pool, text, strlen(text) + 1);
}

char *pool_printf(MemoryPool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    size_t size = length > 0 ? (size_t)length + 1 : 1;
    char *text = pool_alloc(pool, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

/* Huge pages spare the TLB, which weights streamed once a step would otherwise overrun. */
static void *map_huge(LargeMemory *large, size_t bytes)
{
    size_t length = bytes + HUGE_PAGE;
    char *start = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    *large = (LargeMemory){.start = start, .mapped = length};
    start += -(uintptr_t)start % HUGE_PAGE;
    madvise(start, bytes - bytes % HUGE_PAGE, MADV_HUGEPAGE);
    return start;
}

void *pool_alloc_large(MemoryPool *pool, size_t bytes, const char *what, Error *error)
{
    if (!memory_check(bytes, what, error))
        return NULL;
    LargeMemory *large = pool_own(pool, sizeof *large, release_large);
    void *memory = NULL;
    if (bytes >= HUGE_PAGE)
        memory = map_huge(large, bytes);
    else if (posix_memalign(&large->start, CACHE_LINE, size_max(bytes, 1)) == 0)
        memory = memset(large->start, 0, bytes);
    if (!memory)
        error_set(error, STATUS_RESOURCE, "out of memory: cannot allocate %s for %s",
                  format_bytes(bytes).text, what);
    return memory;
}

void *pool_grow(MemoryPool *pool, void *array, size_t count, size_t size)
{
    bool full = (count & (count - 1)) == 0; /* capacities are powers of two */
    if (!full)
        return array;
    void *larger = pool_alloc(pool, size_max(2 * count, 1), size);
    return count ? memcpy(larger, array, count * size) : larger;
}
