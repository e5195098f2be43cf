#include "ops/conv/stretches.h"

/* The most places in a stretch. The kernel's gradient sums over those of a pair, which must be few
 * enough to stay in the cache and to round well. */
enum { LONGEST_DOWN = 8, LONGEST_ACROSS = 64 };

static SlidingAxis sliding_axis(WindowAxis window, size_t dilation)
{
    return (SlidingAxis){.in = (ptrdiff_t)window.in,
                         .out = (ptrdiff_t)window.out,
                         .taps = (ptrdiff_t)divide_up(window.size, dilation),
                         .stride = (ptrdiff_t)window.stride,
                         .dilation = (ptrdiff_t)dilation,
                         .before = (ptrdiff_t)window.before};
}

SlidingAxis sliding_across(const ConvShape *shape)
{
    SlidingAxis axis = sliding_axis(shape->across, shape->dilation[1]);
    axis.image_step = axis.grid_step = axis.kernel_step = (ptrdiff_t)shape->filters;
    axis.longest = LONGEST_ACROSS;
    return axis;
}

SlidingAxis sliding_down(const ConvShape *shape)
{
    SlidingAxis across = sliding_across(shape),
                axis = sliding_axis(shape->down, shape->dilation[0]);
    axis.image_step = across.in * across.image_step;
    axis.grid_step = across.out * across.grid_step;
    axis.kernel_step = across.taps * across.kernel_step;
    axis.longest = LONGEST_DOWN;
    return axis;
}

static ptrdiff_t least(ptrdiff_t a, ptrdiff_t b)
{
    return a < b ? a : b;
}

/* How many of 0, step, 2 step and so on lie below `limit`. */
static ptrdiff_t steps_below(ptrdiff_t limit, ptrdiff_t step)
{
    return limit > 0 ? (limit - 1) / step + 1 : 0;
}

Stretch stretch_of_grid(const SlidingAxis *axis, ptrdiff_t place, ptrdiff_t end)
{
    ptrdiff_t start = place * axis->stride - axis->before;
    ptrdiff_t first = steps_below(-start, axis->dilation);
    ptrdiff_t stop = least(steps_below(axis->in - start, axis->dilation), axis->taps);
    Stretch stretch = {.axis = {.places = 1,
                                .y_place = axis->grid_step,
                                .x_place = axis->stride * axis->image_step,
                                .x_tap = axis->dilation * axis->image_step,
                                .w_tap = axis->kernel_step},
                       .y = place * axis->grid_step};
    if (first >= stop)
        return stretch;

    /* It ends when its last tap leaves the image, or the one before its first enters. */
    ptrdiff_t room = axis->in - (start + (stop - 1) * axis->dilation);
    if (first)
        room = least(room, -(start + (first - 1) * axis->dilation));
    stretch.axis.places = least(steps_below(room, axis->stride), least(end - place, axis->longest));
    stretch.axis.taps = stop - first;
    stretch.x = (start + first * axis->dilation) * axis->image_step;
    stretch.w = first * axis->kernel_step;
    return stretch;
}

Stretch stretch_of_image(const SlidingAxis *axis, ptrdiff_t pixel)
{
    ptrdiff_t phase = (pixel + axis->before) % axis->stride;
    ptrdiff_t place = (pixel + axis->before) / axis->stride; /* whose tap `phase` reads the pixel */
    ptrdiff_t first = steps_below(place + 1 - axis->out, axis->dilation);
    ptrdiff_t taps = steps_below(axis->taps - phase, axis->stride);
    ptrdiff_t stop = least(place / axis->dilation + 1, taps);
    ptrdiff_t places = least(steps_below(axis->in - pixel, axis->stride), axis->longest);

    /* It ends when the place of a further tap enters the grid, or that of its first leaves. */
    if (stop < taps)
        places = least(places, stop * axis->dilation - place);
    Stretch stretch = {.axis = {.places = places,
                                .y_place = axis->stride * axis->image_step,
                                .x_tap = -axis->dilation * axis->grid_step,
                                .w_tap = axis->stride * axis->kernel_step},
                       .y = pixel * axis->image_step};
    if (first >= stop)
        return stretch;
    place -= first * axis->dilation;
    stretch.axis.places = least(places, axis->out - place);
    stretch.axis.taps = stop - first;
    stretch.axis.x_place = axis->grid_step;
    stretch.x = place * axis->grid_step;
    stretch.w = (phase + first * axis->stride) * axis->kernel_step;
    return stretch;
}

Stretch stretch_exchanged(Stretch stretch)
{
    DepthwiseAxis axis = stretch.axis;
    return (Stretch){.axis = {.places = axis.taps,
                              .taps = axis.places,
                              .y_place = axis.w_tap,
                              .x_place = axis.x_tap,
                              .x_tap = axis.x_place,
                              .w_tap = axis.y_place},
                     .y = stretch.w,
                     .x = stretch.x,
                     .w = stretch.y};
}
