/* Bounds on the values that a layer can give, and how arithmetic moves them. */
#pragma once

#include <math.h>
#include <stdbool.h>

/* Either end may be infinite. */
typedef struct Interval {
    double low, high;
} Interval;

#define INTERVAL_ALL ((Interval){-INFINITY, INFINITY})

static inline Interval interval_point(double value)
{
    return (Interval){value, value};
}

static inline bool interval_contains(Interval outer, Interval inner)
{
    return outer.low <= inner.low && inner.high <= outer.high;
}

static inline bool interval_is_finite(Interval interval)
{
    return isfinite(interval.low) && isfinite(interval.high);
}

/* The least that contains both. */
static inline Interval interval_hull(Interval a, Interval b)
{
    return (Interval){fmin(a.low, b.low), fmax(a.high, b.high)};
}

static inline Interval interval_add(Interval a, Interval b)
{
    return (Interval){a.low + b.low, a.high + b.high};
}

/* An infinite end is never reached, so zero times it is zero. */
static inline Interval interval_scale(Interval interval, double factor)
{
    double from = interval.low == 0 || factor == 0 ? 0 : interval.low * factor;
    double to = interval.high == 0 || factor == 0 ? 0 : interval.high * factor;
    return (Interval){fmin(from, to), fmax(from, to)};
}

static inline Interval interval_multiply(Interval a, Interval b)
{
    return interval_hull(interval_scale(a, b.low), interval_scale(a, b.high));
}
