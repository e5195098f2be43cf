/* Prints the GFLOP/s of one core doing nothing but fused multiply-adds on its widest vectors.
 * The benchmark compiles it for the machine at hand, and runs one on each core at once. */
#include <stdio.h>
#include <time.h>

#if defined(__AVX512F__)
enum { LANES = 16, SUMS = 24 };
#elif defined(__AVX__)
enum { LANES = 8, SUMS = 12 };
#else
enum { LANES = 4, SUMS = 24 };
#endif

enum { ROUNDS = 10 * 1000 * 1000 };

typedef float Vec __attribute__((vector_size(LANES * sizeof(float))));

int main(void)
{
    volatile float unknown = 0.5F;
    Vec sums[SUMS], factor = (Vec){0} + unknown;
    for (int i = 0; i < SUMS; i++)
        sums[i] = factor * (float)i;
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long round = 0; round < ROUNDS; round++) {
#pragma GCC unroll 24
        for (int i = 0; i < SUMS; i++)
            sums[i] = sums[i] * factor + factor;
    }
    for (int i = 0; i < SUMS; i++)
        for (int lane = 0; lane < LANES; lane++)
            unknown += sums[i][lane];
    clock_gettime(CLOCK_MONOTONIC, &end);
    double nanoseconds =
        (double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec);
    printf("%.1f\n", 2.0 * LANES * SUMS * ROUNDS / nanoseconds);
    return 0;
}
