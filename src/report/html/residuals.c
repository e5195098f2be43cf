/* The plots of a regression. A residual is the actual value less the predicted one. */
#include "report/html/parts.h"
#include "report/html/plot.h"

enum { BINS_A_STEP = 10 };
enum { MIN_HEIGHT = 5 }; /* of the histogram, so that its ticks are whole numbers */

/* The corners of the least rectangle that holds some points. */
typedef struct PlotBounds {
    PlotPoint low, high;
} PlotBounds;

static PlotBounds bounds_of(const PlotPoint *points, size_t count)
{
    PlotBounds bounds = {.low = points[0], .high = points[0]};
    for (const PlotPoint *point = points; point < points + count; point++) {
        bounds.low = (PlotPoint){fmin(bounds.low.x, point->x), fmin(bounds.low.y, point->y)};
        bounds.high = (PlotPoint){fmax(bounds.high.x, point->x), fmax(bounds.high.y, point->y)};
    }
    return bounds;
}

static void add_against_actual(Text *html, const char *name, const PlotPoint *points, size_t count)
{
    PlotBounds bounds = bounds_of(points, count);
    double low = fmin(bounds.low.x, bounds.low.y), high = fmax(bounds.high.x, bounds.high.y);
    Plot plot = {
        .html = html, .x = plot_axis("actual", low, high), .y = plot_axis("predicted", low, high)};
    plot_begin(&plot, "Predicted against actual", name);
    plot_add_dots(&plot, points, count);
    plot_add_guide(&plot, (PlotPoint){plot.x.low, plot.x.low},
                   (PlotPoint){plot.x.high, plot.x.high});
    plot_end(&plot);
}

static void add_histogram(Text *html, PlotAxis axis, const PlotPoint *points, size_t count)
{
    double width = axis.step / BINS_A_STEP;
    size_t bins = (size_t)lround((axis.high - axis.low) / width), tallest = MIN_HEIGHT;
    MemoryPool pool = {0};
    size_t *heights = pool_alloc(&pool, bins, sizeof *heights);
    for (size_t i = 0; i < count; i++) {
        size_t bin = size_min((size_t)fmax((points[i].y - axis.low) / width, 0), bins - 1);
        heights[bin]++;
        tallest = size_max(tallest, heights[bin]);
    }
    Plot plot = {.html = html, .x = axis, .y = plot_axis("points", 0, (double)tallest)};
    plot_begin(&plot, "Spread of the residuals",
               short_printf("%s points", format_count(count).text).text);
    for (size_t i = 0; i < bins; i++) {
        double left = axis.low + (double)i * width;
        plot_add_bar(&plot, left, left + width, (double)heights[i]);
    }
    plot_add_guide(&plot, (PlotPoint){0, 0}, (PlotPoint){0, plot.y.high});
    plot_end(&plot);
    pool_free(&pool);
}

static void add_residuals(Text *html, const PlotPoint *points, size_t count)
{
    PlotBounds bounds = bounds_of(points, count);
    Plot plot = {
        .html = html,
        .x = plot_axis("predicted", bounds.low.x, bounds.high.x),
        .y = plot_axis("residual", fmin(bounds.low.y, 0), fmax(bounds.high.y, 0)),
    };
    plot_begin(&plot, "Residuals", "actual less predicted");
    plot_add_dots(&plot, points, count);
    plot_add_guide(&plot, (PlotPoint){plot.x.low, 0}, (PlotPoint){plot.x.high, 0});
    plot_end(&plot);
    add_histogram(html, plot.y, points, count);
}

void report_add_scatter(Text *html, const Scatter *scatter)
{
    MemoryPool pool = {0};
    PlotPoint *points = pool_alloc(&pool, scatter->count, sizeof *points);
    text_add(html, "<div class='plots'>\n");
    for (size_t i = 0; i < scatter->count; i++)
        points[i] = (PlotPoint){.x = scatter->actual[i], .y = scatter->predicted[i]};
    add_against_actual(html, scatter->name, points, scatter->count);
    for (size_t i = 0; i < scatter->count; i++)
        points[i] = (PlotPoint){.x = scatter->predicted[i],
                                .y = (double)scatter->actual[i] - scatter->predicted[i]};
    add_residuals(html, points, scatter->count);
    text_add(html, "</div>\n");
    pool_free(&pool);
}
