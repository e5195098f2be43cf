/* usage: starve CHECKPOINT CELL...
 *
 * A host of libcnet that loads the model, starts a session and runs a row, over and over. Each time
 * another allocation fails, alone or with all that follow it. The outcome must be the usual numbers
 * or CNET_ERROR_RESOURCE, with nothing left allocated or open. It prints how many allocations there
 * are, and then how many of them are in runs that succeed.
 */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "library/cnet.h"

enum { MOST_PORTS = 4, MOST_VALUES = 4096 };

typedef struct Outcome {
    CnetStatus status;
    long run_calls;
    float values[MOST_PORTS][MOST_VALUES];
} Outcome;

static struct {
    long calls, live;
    long first_refused, last_refused; /* counted from 1 */
} heap;

static bool is_refused(void)
{
    heap.calls++;
    if (heap.calls < heap.first_refused || heap.calls > heap.last_refused)
        return false;
    errno = ENOMEM;
    return true;
}

/* The C library's own allocator, under its other names. These replace it for every library. */
/* NOLINTBEGIN(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */
void *__libc_realloc(void *memory, size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *memory);

#pragma GCC visibility push(default)

void *realloc(void *memory, size_t size)
{
    if (is_refused())
        return NULL;
    heap.live += !memory;
    return __libc_realloc(memory, size);
}

void *calloc(size_t count, size_t size)
{
    if (is_refused())
        return NULL;
    heap.live++;
    return __libc_calloc(count, size);
}

void *malloc(size_t size)
{
    if (is_refused())
        return NULL;
    heap.live++;
    return __libc_realloc(NULL, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    if (is_refused())
        return ENOMEM;
    heap.live++;
    *memory = __libc_memalign(alignment, size);
    return 0;
}

void free(void *memory)
{
    heap.live -= memory != NULL;
    __libc_free(memory);
}

void *mmap(void *place, size_t size, int rights, int flags, int descriptor, off_t offset)
{
    if (is_refused())
        return MAP_FAILED;
    heap.live++;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (void *)syscall(SYS_mmap, place, size, rights, flags, descriptor, offset);
}

int munmap(void *place, size_t size)
{
    heap.live--;
    return (int)syscall(SYS_munmap, place, size);
}

#pragma GCC visibility pop
/* NOLINTEND(bugprone-reserved-identifier, readability-inconsistent-declaration-parameter-name) */

static void expect(bool kept, const char *promise)
{
    if (kept)
        return;
    heap.last_refused = 0;
    fprintf(stderr, "with allocation %ld refused, it is not so that %s\n", heap.first_refused,
            promise);
    exit(1);
}

static CnetStatus run(const CnetModel *model, CnetSession *session, const char *const *cells,
                      size_t count, Outcome *outcome)
{
    static const float zeros[MOST_VALUES];
    const float *inputs[MOST_PORTS];
    float *outputs[MOST_PORTS];
    for (size_t i = 0; i < MOST_PORTS; i++) {
        inputs[i] = zeros;
        outputs[i] = outcome->values[i];
    }
    size_t columns = count / cnet_model_window(model);
    long before = heap.calls;
    CnetStatus status = cnet_session_run(session, inputs, 1, outputs, NULL);
    if (status == CNET_OK && columns)
        status = cnet_session_run_cells(session, NULL, columns, cells, 1, outputs, NULL);
    outcome->run_calls = heap.calls - before;
    if (status != CNET_OK || !columns)
        return status;
    /* Explaining a mistake may allocate. */
    status = cnet_session_run_cells(session, (const char *[]){"?"}, 1, cells, 1, outputs, NULL);
    return status == CNET_ERROR_DATA ? CNET_OK : status;
}

static int first_free_descriptor(void)
{
    int descriptor = dup(STDERR_FILENO);
    close(descriptor);
    return descriptor;
}

static void live_a_life(int argc, char **argv, Outcome *outcome)
{
    long live = heap.live;
    int descriptor = first_free_descriptor();
    heap.calls = 0;
    CnetError error;
    CnetModel *model = cnet_model_load(argv[1], &error);
    CnetSession *session = model ? cnet_session_new(model, NULL, &error) : NULL;
    if (session)
        outcome->status = run(model, session, (const char **)argv + 2, (size_t)argc - 2, outcome);
    else
        outcome->status = error.status;
    cnet_session_free(session);
    cnet_model_free(model);
    expect(heap.live == live, "all memory is freed");
    expect(first_free_descriptor() == descriptor, "all files are closed");
}

int main(int argc, char **argv)
{
    static Outcome usual, starved;
    live_a_life(argc, argv, &usual);
    expect(usual.status == CNET_OK, "the model runs");
    long calls = heap.calls;
    for (long turn = 0; turn < 2 * calls; turn++) {
        heap.first_refused = 1 + turn / 2;
        heap.last_refused = turn % 2 ? 2 * calls : heap.first_refused;
        live_a_life(argc, argv, &starved);
        if (starved.status == CNET_OK) /* the C library has a way round some failures */
            for (size_t i = 0; i < MOST_PORTS; i++)
                for (size_t j = 0; j < MOST_VALUES; j++)
                    expect(starved.values[i][j] == usual.values[i][j], "the numbers are the same");
        else
            expect(starved.status == CNET_ERROR_RESOURCE, "the error is for lack of memory");
    }
    heap.last_refused = 0;
    printf("%ld %ld\n", calls, usual.run_calls);
    return 0;
}
