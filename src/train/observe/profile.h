/* What each op of a program costs. */
#pragma once

#include "model/program.h"

/* The time that node `n` has taken while profiling was on, as the mean over the threads. */
double profile_seconds(const Program *program, size_t n);

/* The memory of its results for a whole batch, and of its scratch; weights do not count. */
size_t profile_bytes(const Program *program, size_t n);
