/* Winograd's transforms as products with their matrices, in double precision. */
#pragma once

#include <math.h>

#include "kernels/kernels.h"

/* The element for one point and one of `count` pixels along an axis. */
typedef double Coefficient(size_t point, size_t pixel, size_t count);

static double window_coefficient(size_t point, size_t pixel, size_t count)
{
    static const double matrix[WINOGRAD_POINTS][WINOGRAD_POINTS] = {
        {4, 0, -5, 0, 1, 0},  {0, -4, -4, 1, 1, 0}, {0, 4, -4, -1, 1, 0},
        {0, -2, -1, 2, 1, 0}, {0, 2, -1, -2, 1, 0}, {0, 4, 0, -5, 0, 1},
    };
    (void)count;
    return matrix[point][pixel];
}

/* At infinity, a polynomial's value is its last coefficient. */
static double power_coefficient(size_t point, size_t pixel, size_t count)
{
    static const double finite_points[] = {0, 1, -1, 2, -2};
    if (point == COUNT_OF(finite_points))
        return pixel + 1 == count;
    return pow(finite_points[point], (double)pixel);
}

static double along_axis(const WinogradTile *tile, Coefficient *coefficient, size_t point,
                         size_t pixel, size_t count)
{
    if (count == 1)
        return 1;
    return coefficient(point, pixel, count) * (tile->scaled ? winograd_scale(point) : 1);
}

/* How much pixel (i, j) and point p have to do with each other. */
static double coupling(const WinogradTile *tile, Coefficient *coefficient, size_t p, size_t i,
                       size_t j)
{
    return along_axis(tile, coefficient, p / WINOGRAD_POINTS, i, tile->height) *
           along_axis(tile, coefficient, p % WINOGRAD_POINTS, j, tile->width);
}

static void pixels_to_points(const WinogradTile *tile, Coefficient *coefficient)
{
    for (size_t p = 0; p < winograd_rows(tile->height) * WINOGRAD_POINTS; p++) {
        for (size_t c = 0; c < tile->channels; c++) {
            double sum = 0;
            for (size_t i = 0; i < tile->height; i++)
                for (size_t j = 0; j < tile->width; j++)
                    sum +=
                        coupling(tile, coefficient, p, i, j) * tile->pixels[i][j][tile->shift + c];
            tile->points[p * tile->point_stride + c] = (float)sum;
        }
    }
}

static void winograd_window(const WinogradTile *tile)
{
    pixels_to_points(tile, window_coefficient);
}

static void winograd_evaluate(const WinogradTile *tile)
{
    pixels_to_points(tile, power_coefficient);
}

static void combine_pixel(const WinogradTile *tile, size_t i, size_t j)
{
    float *pixel = tile->pixels[i][j] + tile->shift;
    const float *addend = pixel + tile->addend_offset;
    for (size_t c = 0; c < tile->channels; c++) {
        double sum = (tile->bias ? tile->bias[c] : 0.0) + (tile->accumulate ? addend[c] : 0.0);
        for (size_t p = 0; p < winograd_rows(tile->height) * WINOGRAD_POINTS; p++)
            sum += coupling(tile, power_coefficient, p, i, j) *
                   tile->points[p * tile->point_stride + c];
        pixel[c] = rectify(tile->relu, (float)sum);
        if (tile->gate_offset && !((pixel + tile->gate_offset)[c] > 0))
            pixel[c] = 0;
    }
}

static void winograd_combine(const WinogradTile *tile)
{
    for (size_t i = 0; i < tile->height; i++)
        for (size_t j = 0; j < tile->width; j++)
            if (tile->pixels[i][j])
                combine_pixel(tile, i, j);
}
