#include "report/pictures/traces.h"

#include <math.h>

enum { MAX_LANES = 8, MIN_LANE_HEIGHT = 12, LANE_MARGIN = 2 };

/* One channel of a sequence. */
typedef struct Trace {
    const float *values;
    size_t steps, stride;
} Trace;

/* `time` counts steps, between which the curve is straight. */
static float value_at(Trace trace, double time)
{
    size_t step = size_min((size_t)time, trace.steps - 2);
    double from = trace.values[step * trace.stride], to = trace.values[(step + 1) * trace.stride];
    return (float)(from + (to - from) * (time - (double)step));
}

/* All that the curve covers between two times, so that no spike falls between two pixels. */
static ValueRange covered(Trace trace, double start, double end)
{
    float first = value_at(trace, start), last = value_at(trace, end);
    ValueRange range = {fminf(first, last), fmaxf(first, last)};
    for (size_t step = (size_t)ceil(start); (double)step <= end; step++) {
        float value = trace.values[step * trace.stride];
        range = (ValueRange){fminf(range.low, value), fmaxf(range.high, value)};
    }
    return range;
}

/* The row of a lane at which a value lies. A constant runs through the middle. */
static size_t row_of(float value, ValueRange scale, size_t height)
{
    double span = (double)scale.high - scale.low;
    double depth = span > 0 ? (scale.high - (double)value) / span : 0.5;
    return LANE_MARGIN + (size_t)lround(depth * (double)(height - 2 * LANE_MARGIN - 1));
}

static void draw_lane(Picture picture, size_t top, size_t height, Trace trace)
{
    ValueRange scale = value_extremes(trace.values, trace.steps, trace.stride);
    double steps_a_pixel = (double)(trace.steps - 1) / (double)picture.width;
    for (size_t x = 0; x < picture.width; x++) {
        ValueRange range =
            covered(trace, (double)x * steps_a_pixel, (double)(x + 1) * steps_a_pixel);
        if (!isfinite(range.low) || !isfinite(range.high))
            continue;
        size_t first = row_of(range.high, scale, height), last = row_of(range.low, scale, height);
        picture_fill(picture, x, top + first, 1, last - first + 1, COLOR_BLUE);
    }
}

Picture traces_draw(MemoryPool *pool, const float *values, Shape sequence, size_t side)
{
    size_t steps = sequence.dims[0], channels = sequence.dims[1];
    size_t lanes = size_min(size_min(channels, MAX_LANES), size_max(side / MIN_LANE_HEIGHT, 1));
    size_t height = size_max(side / size_max(lanes, 2), MIN_LANE_HEIGHT);
    Picture picture = picture_new(pool, side, lanes * height);
    for (size_t lane = 0; lane < lanes; lane++) {
        if (lane % 2)
            picture_fill(picture, 0, lane * height, side, height, COLOR_FAINT);
        Trace trace = {.values = values + lane, .steps = steps, .stride = channels};
        draw_lane(picture, lane * height, height, trace);
    }
    return picture;
}
