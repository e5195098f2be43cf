/* Line charts. A value that is not finite leaves a gap. */
#include <math.h>

#include "report/html/parts.h"
#include "report/html/plot.h"

enum { WIDTH = 520, HEIGHT = 250, LEFT = 66, RIGHT = WIDTH - 14, TOP = 16, BOTTOM = HEIGHT - 26 };
enum { MAX_DOTTED_EPOCHS = 20, MAX_VALUE_STEPS = 6, MAX_EPOCH_STEPS = 8 };

/* Values that span more than this factor get a logarithmic axis. */
#define LOGARITHMIC_RATIO 50

/* Beyond any float, yet so far from the limits of a double that an axis cannot overflow. */
#define HUGE_VALUE 1e100
#define TINY_VALUE 1e-100

/* `low`, `high` and `step` are exponents of ten on a logarithmic axis. */
typedef struct ChartAxes {
    size_t epochs;
    bool logarithmic;
    double low, high, step;
} ChartAxes;

static bool is_drawn(double value)
{
    return fabs(value) < HUGE_VALUE;
}

/* `values` may be null. */
static void widen_range(const double *values, size_t count, double *low, double *high)
{
    for (size_t i = 0; values && i < count; i++) {
        if (is_drawn(values[i])) {
            *low = fmin(*low, values[i]);
            *high = fmax(*high, values[i]);
        }
    }
}

/* False if there is nothing to draw. */
static bool fit_axes(ChartAxes *axes, const double *train, const double *validation)
{
    double low = INFINITY, high = -INFINITY;
    widen_range(train, axes->epochs, &low, &high);
    widen_range(validation, axes->epochs, &low, &high);
    if (low > high)
        return false;
    axes->logarithmic = low > TINY_VALUE && high > LOGARITHMIC_RATIO * low;
    if (axes->logarithmic) {
        low = log10(low);
        high = log10(high);
    } else if (high - low <= 1e-4 * fabs(high) + TINY_VALUE) {
        /* A flat curve needs room around it. */
        double margin = fabs(high) > TINY_VALUE ? fabs(high) / 10 : 1;
        if (low != 0)
            low -= margin;
        high += margin;
    }
    axes->step = plot_round_step((high - low) / MAX_VALUE_STEPS);
    if (axes->logarithmic)
        axes->step = fmax(axes->step, 1);
    /* The slack keeps a rounded 0.001 from costing a whole step. */
    axes->low = floor(low / axes->step + 1e-4) * axes->step;
    axes->high = ceil(high / axes->step - 1e-4) * axes->step;
    return true;
}

static double x_of(const ChartAxes *axes, size_t epoch)
{
    double share = axes->epochs > 1 ? (double)epoch / (double)(axes->epochs - 1) : 0.5;
    return LEFT + share * (RIGHT - LEFT);
}

static double y_of(const ChartAxes *axes, double value)
{
    double height = axes->logarithmic ? log10(value) : value;
    return BOTTOM - (height - axes->low) / (axes->high - axes->low) * (BOTTOM - TOP);
}

static void add_axes(Text *html, const ChartAxes *axes)
{
    long last = lround(axes->high / axes->step);
    for (long tick = lround(axes->low / axes->step); tick <= last; tick++) {
        double value = axes->logarithmic ? pow(10, tick * axes->step) : tick * axes->step;
        double y = y_of(axes, value);
        text_printf(html,
                    "<path class='rule' d='M%d %.1fH%d'/>"
                    "<text x='%d' y='%.1f' text-anchor='end'>%g</text>\n",
                    LEFT, y, RIGHT, LEFT - 8, y + 4, value);
    }
    size_t step = (size_t)lround(plot_round_step(fmax((double)axes->epochs / MAX_EPOCH_STEPS, 1)));
    for (size_t epoch = 1; epoch <= axes->epochs; epoch += step - epoch % step)
        text_printf(html, "<text x='%.1f' y='%d' text-anchor='middle'>%zu</text>\n",
                    x_of(axes, epoch - 1), BOTTOM + 20, epoch);
}

static void add_curve(Text *html, const ChartAxes *axes, const double *values, const char *kind)
{
    text_printf(html, "<g class='%s'><path class='curve' d='", kind);
    for (size_t i = 0; i < axes->epochs; i++)
        if (is_drawn(values[i]))
            text_printf(html, "%c%.1f %.1f", i && is_drawn(values[i - 1]) ? 'L' : 'M',
                        x_of(axes, i), y_of(axes, values[i]));
    text_add(html, "'/>\n");
    for (size_t i = 0; i < axes->epochs; i++) {
        bool ends_a_line = i + 1 == axes->epochs || !is_drawn(values[i + 1]);
        if (is_drawn(values[i]) && (ends_a_line || axes->epochs <= MAX_DOTTED_EPOCHS))
            text_printf(
                html, "<circle cx='%.1f' cy='%.1f' r='3.2'><title>epoch %zu: %g</title></circle>\n",
                x_of(axes, i), y_of(axes, values[i]), i + 1, values[i]);
    }
    text_add(html, "</g>\n");
}

/* The label goes on the side that has more room. */
static void add_kept_mark(Text *html, const ChartAxes *axes, size_t epoch)
{
    double x = x_of(axes, epoch - 1);
    bool on_left = x > (LEFT + RIGHT) / 2.0;
    text_printf(html,
                "<path class='kept' d='M%.1f %dV%d'/>"
                "<text x='%.1f' y='%d' text-anchor='%s'>kept: epoch %zu</text>\n",
                x, TOP - 12, BOTTOM, on_left ? x - 5 : x + 5, TOP - 4, on_left ? "end" : "start",
                epoch);
}

void report_add_chart(Text *html, const double *train, const double *validation, size_t epochs,
                      size_t kept_epoch)
{
    text_printf(html, "<svg role='img' viewBox='0 0 %d %d'>\n", WIDTH, HEIGHT);
    ChartAxes axes = {.epochs = epochs};
    if (fit_axes(&axes, train, validation)) {
        add_axes(html, &axes);
        if (kept_epoch)
            add_kept_mark(html, &axes, kept_epoch);
        if (train)
            add_curve(html, &axes, train, "train");
        if (validation)
            add_curve(html, &axes, validation, "validation");
    } else {
        text_printf(html, "<text x='%d' y='%d' text-anchor='middle'>no finite value</text>\n",
                    WIDTH / 2, HEIGHT / 2);
    }
    text_add(html, "</svg>");
}
