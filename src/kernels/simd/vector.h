/* The vector kernels are written once, in this folder, and compiled once for each instruction set.
 * The set's source file defines the following, includes simd/all.h and fills its table from
 * KERNEL_FUNCTIONS. Arithmetic operators on Vec are the compiler's own.
 *
 *   Vec, LANES                    the type, and how many floats it holds
 *   vec_splat, vec_load, vec_store
 *   vec_load_part, vec_store_part the first n lanes, 0 < n <= LANES; the others load as zero
 *   vec_load_bytes                LANES bytes as floats
 *   vec_fma, vec_sqrt
 *   vec_max, vec_min              the second operand if that is NaN
 *   vec_zip_low, vec_zip_high     a0 b0 a1 b1 ..., from the lower or the upper halves
 */
#pragma once

#include "kernels/sets.h"

/* For functions whose constant arguments choose a variant at compile time. Instrumenting every
 * variant would take a compiler minutes, so a sanitized build has one of each function. */
#ifdef CNET_SANITIZED
#define SPECIALIZED static inline
#define UNROLL
#else
#define SPECIALIZED static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#endif

/* An unrolled loop to `count`, which is a constant only after inlining. Clang unrolls before it
 * inlines, so the loop runs to the plain constant `most` and skips the extra iterations. */
#define FOR_UP_TO(index, count, most)                   \
    UNROLL                                              \
    for (size_t index = 0; (index) < (most); (index)++) \
        if ((index) < (count))

/* The most terms that are added one after another to a float. A longer sum is made of such parts,
 * each from zero. */
enum { LONGEST_CHAIN = 1024 };

typedef int32_t VecInt __attribute__((vector_size(sizeof(Vec))));
typedef uint32_t VecUint __attribute__((vector_size(sizeof(Vec))));

/* Load and store the vector at `at`, or only its first `left` floats if the array ends sooner. */
SPECIALIZED Vec vec_get(const float *at, size_t left)
{
    return left >= LANES ? vec_load(at) : vec_load_part(at, left);
}

SPECIALIZED void vec_put(float *at, Vec value, size_t left)
{
    if (left >= LANES)
        vec_store(at, value);
    else
        vec_store_part(at, value, left);
}

/* For a prefetch: the address so many floats past `at`, which need not exist. */
SPECIALIZED const float *address_past(const float *at, size_t floats)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array */
    return (const float *)((uintptr_t)at + floats * sizeof *at);
}

SPECIALIZED void prefetch_past(const float *at, size_t floats)
{
    __builtin_prefetch(address_past(at, floats));
}

SPECIALIZED Vec vec_zero(void)
{
    return vec_splat(0);
}

/* Chooses lane by lane. `where` is the result of a comparison. */
SPECIALIZED Vec vec_select(VecInt where, Vec then, Vec otherwise)
{
    return (Vec)((where & (VecInt)then) | (~where & (VecInt)otherwise));
}

SPECIALIZED Vec vec_abs(Vec x)
{
    return (Vec)((VecInt)x & INT32_MAX);
}

SPECIALIZED Vec vec_clamp(Vec x, float low, float high)
{
    return vec_min(vec_splat(high), vec_max(vec_splat(low), x));
}

SPECIALIZED Vec vec_rectify(Rectifier relu, Vec x)
{
    return vec_clamp(x, rectifier_floor(relu), rectifier_ceiling(relu));
}

SPECIALIZED Vec vec_gate(Vec gate, Vec x)
{
    return vec_select(gate > 0, x, vec_zero());
}

/* The sum of the lanes. */
SPECIALIZED float vec_sum(Vec x)
{
    UNROLL
    for (size_t width = LANES; width > 1; width /= 2)
        x = vec_zip_low(x, x) + vec_zip_high(x, x);
    return x[0];
}
