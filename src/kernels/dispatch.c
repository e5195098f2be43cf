/* Chooses the kernel set for this CPU, and sets its floating-point mode. */
#include "base/text/hint.h"
#include "kernels/sets.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

enum { MAX_SETS = 4 };

/* The bits that make denormals zero: FTZ and DAZ in x86's MXCSR, and FZ in AArch64's FPCR. */
enum {
    MXCSR_FLUSH_TO_ZERO = 1 << 15,
    MXCSR_DENORMALS_ARE_ZERO = 1 << 6,
    FPCR_FLUSH_TO_ZERO = 1 << 24
};

/* Both list the sets that this CPU can run, fastest first, and return their number. */
static size_t list_vector_sets(const Kernels *sets[MAX_SETS])
{
    size_t count = 0;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        sets[count++] = &kernels_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        sets[count++] = &kernels_avx2;
#elif defined(__aarch64__)
    sets[count++] = &kernels_neon;
#endif
    return count;
}

static size_t list_sets(const Kernels *sets[MAX_SETS])
{
    size_t count = list_vector_sets(sets);
    sets[count++] = &kernels_blas;
    sets[count++] = &kernels_reference;
    return count;
}

const Kernels *kernels_standalone(void)
{
    const Kernels *sets[MAX_SETS];
    return list_vector_sets(sets) ? sets[0] : &kernels_reference;
}

const char *kernels_available(size_t index)
{
    const Kernels *sets[MAX_SETS];
    return index < list_sets(sets) ? sets[index]->name : NULL;
}

const Kernels *kernels_choose(const char *name, Error *error)
{
    const Kernels *sets[MAX_SETS];
    size_t count = list_sets(sets);
    bool wants_fastest = !name || !*name;
    for (size_t i = 0; i < count; i++) {
        if (!wants_fastest && !text_equal(name, sets[i]->name))
            continue;
        if (sets[i] == &kernels_blas && !blas_load(error))
            return NULL;
        return sets[i];
    }
    Hint hint = {.given = name};
    for (size_t i = 0; i < count; i++)
        hint_offer(&hint, sets[i]->name);
    error_set(error, STATUS_USAGE, "CNET_KERNELS: this CPU has no kernel set '%s'", name);
    hint_explain_fully(&hint, error);
    return NULL;
}

uint64_t denormals_flush(void)
{
    uint64_t mode = 0;
#if defined(__x86_64__)
    mode = _mm_getcsr();
    denormals_restore(mode | MXCSR_FLUSH_TO_ZERO | MXCSR_DENORMALS_ARE_ZERO);
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    denormals_restore(mode | FPCR_FLUSH_TO_ZERO);
#endif
    return mode;
}

void denormals_restore(uint64_t mode)
{
#if defined(__x86_64__)
    _mm_setcsr((unsigned)mode);
#elif defined(__aarch64__)
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
#else
    (void)mode;
#endif
}
