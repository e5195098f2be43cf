/* Line charts. A value that is not finite leaves a gap. */
#include <math.h>

#include "report/html/parts.h"

enum { WIDTH = 520, HEIGHT = 250, LEFT = 66, RIGHT = WIDTH - 14, TOP = 16, BOTTOM = HEIGHT - 26 };
enum { MAX_DOTTED_EPOCHS = 20 };

/* `low`, `high` and `step` are exponents of ten on a logarithmic axis. */
typedef struct Axes {
    size_t epochs;
    bool logarithmic;
    double low, high, step;
} Axes;

/* Past any float, and so far from the end of doubles that an axis cannot overflow. */
static bool is_drawn(double value)
{
    return fabs(value) < 1e100;
}

/* The least of 1, 2 and 5 times a power of ten that is at least `least`. */
static double round_step(double least)
{
    double power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static bool fit_axes(Axes *axes, const double *const series[2])
{
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < 2 * axes->epochs; i++) {
        if (series[i % 2] && is_drawn(series[i % 2][i / 2])) {
            low = fmin(low, series[i % 2][i / 2]);
            high = fmax(high, series[i % 2][i / 2]);
        }
    }
    if (low > high)
        return false;
    axes->logarithmic = low > 1e-100 && high > 50 * low;
    if (axes->logarithmic) {
        low = log10(low);
        high = log10(high);
    } else if (high - low <= 1e-4 * fabs(high) + 1e-100) {
        double margin = fabs(high) > 1e-100 ? fabs(high) / 10 : 1;
        low -= low == 0 ? 0 : margin;
        high += margin;
    }
    axes->step = fmax(round_step((high - low) / 6), axes->logarithmic);
    /* The slack keeps a rounded 0.001 from costing a whole step. */
    axes->low = floor(low / axes->step + 1e-4) * axes->step;
    axes->high = ceil(high / axes->step - 1e-4) * axes->step;
    return true;
}

static double x_of(const Axes *axes, size_t epoch)
{
    double share = axes->epochs > 1 ? (double)epoch / (double)(axes->epochs - 1) : 0.5;
    return LEFT + share * (RIGHT - LEFT);
}

static double y_of(const Axes *axes, double value)
{
    double height = axes->logarithmic ? log10(value) : value;
    return BOTTOM - (height - axes->low) / (axes->high - axes->low) * (BOTTOM - TOP);
}

static void add_axes(Text *html, const Axes *axes)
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
    size_t step = (size_t)lround(round_step(fmax(axes->epochs / 8.0, 1)));
    for (size_t epoch = 1; epoch <= axes->epochs; epoch += step - epoch % step)
        text_printf(html, "<text x='%.1f' y='%d' text-anchor='middle'>%zu</text>\n",
                    x_of(axes, epoch - 1), BOTTOM + 20, epoch);
}

static void add_curve(Text *html, const Axes *axes, const double *values, const char *kind)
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

void report_add_chart(Text *html, const double *train, const double *validation, size_t epochs)
{
    text_printf(html, "<svg role='img' viewBox='0 0 %d %d'>\n", WIDTH, HEIGHT);
    Axes axes = {.epochs = epochs};
    if (fit_axes(&axes, (const double *const[]){train, validation})) {
        add_axes(html, &axes);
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
