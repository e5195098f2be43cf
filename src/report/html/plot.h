/* Private to this folder: SVG plots of one number against another. */
#pragma once

#include "report/html/markup.h"

/* A linear axis with a tick at each multiple of `step`. */
typedef struct PlotAxis {
    const char *title;
    double low, high, step;
} PlotAxis;

typedef struct Plot {
    Text *html;
    PlotAxis x, y;
} Plot;

typedef struct PlotPoint {
    double x, y;
} PlotPoint;

/* The least of 1, 2 and 5 times a power of ten that is at least `least`. */
double plot_round_step(double least);

/* One with round ends that holds both values, which are finite. */
PlotAxis plot_axis(const char *title, double low, double high);

/* A card with a heading and the axes. What is added before plot_end is drawn on them. */
void plot_begin(const Plot *plot, const char *heading, const char *remark);
void plot_end(const Plot *plot);

void plot_add_curve(const Plot *plot, const PlotPoint *points, size_t count);
void plot_add_dots(const Plot *plot, const PlotPoint *points, size_t count);

/* A dashed line to compare with. */
void plot_add_guide(const Plot *plot, PlotPoint from, PlotPoint to);

/* A bar that stands on the x axis. */
void plot_add_bar(const Plot *plot, double left, double right, double height);

/* One point that stands out. */
void plot_add_mark(const Plot *plot, PlotPoint point);
