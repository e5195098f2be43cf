#include "base/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/os/machine.h"
#include "base/text/format.h"

enum { HUGE_PAGE = 2 << 20 };

/* Every allocation is the C library's or the kernel's own, so the sanitizers see each one. */
typedef struct PoolBlock {
    struct PoolBlock *next;
    void *separate; /* a large allocation, which lies elsewhere */
    size_t mapped;  /* its length if it came from mmap */
    max_align_t payload[];
} PoolBlock;

static void (*on_exhaustion)(void);

void memory_on_exhaustion(void (*handler)(void))
{
    on_exhaustion = handler;
}

void memory_exhausted(void)
{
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

void pool_free(MemoryPool *pool)
{
    PoolBlock *block = pool->blocks;
    pool->blocks = NULL;
    while (block) {
        PoolBlock *next = block->next;
        if (block->mapped)
            munmap(block->separate, block->mapped);
        else
            free(block->separate);
        free(block);
        block = next;
    }
}

size_t pool_bytes(const MemoryPool *pool)
{
    size_t bytes = 0;
    for (PoolBlock *block = pool->blocks; block; block = block->next) {
        bytes += sizeof(size_t) + malloc_usable_size(block);
        bytes += block->mapped ? block->mapped - HUGE_PAGE : malloc_usable_size(block->separate);
    }
    return bytes;
}

void *pool_alloc(MemoryPool *pool, size_t count, size_t size)
{
    PoolBlock *block = memory_new(1, size_add(sizeof *block, size_mul(count, size)));
    block->next = pool->blocks;
    pool->blocks = block;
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
static void *map_huge(PoolBlock *block, size_t bytes)
{
    size_t length = bytes + HUGE_PAGE;
    char *start = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    block->separate = start;
    block->mapped = length;
    start += -(uintptr_t)start % HUGE_PAGE;
    madvise(start, bytes - bytes % HUGE_PAGE, MADV_HUGEPAGE);
    return start;
}

void *pool_alloc_large(MemoryPool *pool, size_t bytes, const char *what, Error *error)
{
    if (!memory_check(bytes, what, error))
        return NULL;
    pool_alloc(pool, 0, 0); /* an empty block, to own the memory */
    PoolBlock *block = pool->blocks;
    void *memory = NULL;
    if (bytes >= HUGE_PAGE)
        memory = map_huge(block, bytes);
    else if (posix_memalign(&block->separate, CACHE_LINE, size_max(bytes, 1)) == 0)
        memory = memset(block->separate, 0, bytes);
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
