#include "support/kinks.h"

#include <math.h>

/* Kernels take no context. */
static const Kernels *reference;
static double nearest;

static double root_mean_square(Matrix x)
{
    double squares = 0;
    for (size_t i = 0; i < x.rows; i++)
        for (size_t j = 0; j < x.columns; j++)
            squares += (double)matrix_row(x, i)[j] * matrix_row(x, i)[j];
    return sqrt(squares / (double)(x.rows * x.columns));
}

static void note_gap(double gap, double scale)
{
    if (gap != 0)
        nearest = fmin(nearest, fabs(gap) / scale);
}

void kinks_note(Matrix values)
{
    double scale = root_mean_square(values);
    for (size_t i = 0; i < values.rows; i++)
        for (size_t j = 0; j < values.columns; j++)
            note_gap(matrix_row(values, i)[j], scale);
}

static void watch_activation(ActivationFn fn, Matrix y, Matrix x)
{
    if (fn == FN_RELU)
        kinks_note(x);
    reference->activation(fn, y, x);
}

static void watch_max_pool(const Pooling *p, float *y, uint32_t *winners, const float *x)
{
    reference->max_pool(p, y, winners, x);
    if (!winners) /* no gradient will pass */
        return;
    size_t size = p->down.in * p->across.in * p->channels;
    double scale = root_mean_square((Matrix){.data = (float *)x, .rows = 1, .columns = size});
    for (size_t out = 0; out < p->down.out * p->across.out * p->channels; out++) {
        size_t channel = out % p->channels, place = out / p->channels;
        size_t row = place / p->across.out, column = place % p->across.out;
        size_t left = window_first(p->across, column), right = window_end(p->across, column);
        for (size_t i = window_first(p->down, row); i < window_end(p->down, row); i++)
            for (size_t j = left; j < right; j++)
                note_gap(y[out] - x[(i * p->across.in + j) * p->channels + channel], scale);
    }
}

static bool watch_update(const Update *update, const UpdateSlice *slice)
{
    if (update->l1 != 0)
        kinks_note((Matrix){.data = slice->weights, .rows = 1, .columns = slice->count});
    return reference->update(update, slice);
}

const Kernels *kinks_watch(void)
{
    static Kernels watched;
    Error error;
    reference = kernels_choose("reference", &error);
    watched = *reference;
    watched.activation = watch_activation;
    watched.max_pool = watch_max_pool;
    watched.update = watch_update;
    nearest = INFINITY;
    return &watched;
}

double kinks_nearest(void)
{
    return nearest;
}
