#include "report/html/plot.h"

#include <math.h>

enum { WIDTH = 350, HEIGHT = 300, LEFT = 66, RIGHT = WIDTH - 22, TOP = 14, BOTTOM = HEIGHT - 42 };
enum { MAX_STEPS = 5 };

double plot_round_step(double least)
{
    double power = pow(10, floor(log10(least)));
    if (least <= power)
        return power;
    if (least <= 2 * power)
        return 2 * power;
    return least <= 5 * power ? 5 * power : 10 * power;
}

PlotAxis plot_axis(const char *title, double low, double high)
{
    if (high <= low) {
        double margin = high != 0 ? fabs(high) / 10 : 1;
        low -= margin;
        high += margin;
    }
    double step = plot_round_step((high - low) / MAX_STEPS);
    return (PlotAxis){.title = title,
                      .low = floor(low / step) * step,
                      .high = ceil(high / step) * step,
                      .step = step};
}

static double x_of(const Plot *plot, double x)
{
    return LEFT + (x - plot->x.low) / (plot->x.high - plot->x.low) * (RIGHT - LEFT);
}

static double y_of(const Plot *plot, double y)
{
    return BOTTOM - (y - plot->y.low) / (plot->y.high - plot->y.low) * (BOTTOM - TOP);
}

/* Large ticks are counted in thousands or millions, so that neighbours do not touch. */
static ShortText tick_text(const PlotAxis *axis, double value)
{
    double largest = fmax(fabs(axis->low), fabs(axis->high));
    if (value == 0 || largest >= 1e10 || axis->step < 5e3)
        return short_printf("%.7g", value);
    return largest < 2e6 ? short_printf("%gk", value / 1e3) : short_printf("%gM", value / 1e6);
}

static void add_ticks(const Plot *plot)
{
    const PlotAxis *x = &plot->x, *y = &plot->y;
    for (long tick = lround(x->low / x->step); tick <= lround(x->high / x->step); tick++) {
        double value = (double)tick * x->step, at = x_of(plot, value);
        text_printf(plot->html,
                    "<path class='rule' d='M%.1f %dV%d'/>"
                    "<text x='%.1f' y='%d' text-anchor='middle'>%s</text>\n",
                    at, TOP, BOTTOM, at, BOTTOM + 17, tick_text(x, value).text);
    }
    for (long tick = lround(y->low / y->step); tick <= lround(y->high / y->step); tick++) {
        double value = (double)tick * y->step, at = y_of(plot, value);
        text_printf(plot->html,
                    "<path class='rule' d='M%d %.1fH%d'/>"
                    "<text x='%d' y='%.1f' text-anchor='end'>%s</text>\n",
                    LEFT, at, RIGHT, LEFT - 7, at + 4, tick_text(y, value).text);
    }
}

void plot_begin(const Plot *plot, const char *heading, const char *remark)
{
    Text *html = plot->html;
    text_add(html, "<div class='card'><h3>");
    html_add_text(html, heading);
    text_add(html, " ");
    html_add_element(html, "small", remark);
    text_printf(html, "</h3><svg role='img' viewBox='0 0 %d %d'>\n", WIDTH, HEIGHT);
    add_ticks(plot);
    text_printf(html, "<text x='%d' y='%d' text-anchor='middle'>%s</text>\n", (LEFT + RIGHT) / 2,
                HEIGHT - 5, plot->x.title);
    text_printf(html,
                "<text transform='translate(11 %d)rotate(-90)' text-anchor='middle'>%s</text>\n",
                (TOP + BOTTOM) / 2, plot->y.title);
}

void plot_end(const Plot *plot)
{
    text_add(plot->html, "</svg></div>\n");
}

void plot_add_curve(const Plot *plot, const PlotPoint *points, size_t count)
{
    text_add(plot->html, "<path class='curve train' d='");
    for (size_t i = 0; i < count; i++)
        text_printf(plot->html, "%c%.1f %.1f", i ? 'L' : 'M', x_of(plot, points[i].x),
                    y_of(plot, points[i].y));
    text_add(plot->html, "'/>\n");
}

/* Each is an element of its own, so that a crowd is darker than a single one. */
void plot_add_dots(const Plot *plot, const PlotPoint *points, size_t count)
{
    enum { FEW = 300 };
    text_printf(plot->html, "<g class='train' fill-opacity='%s'>", count > FEW ? ".3" : ".6");
    for (size_t i = 0; i < count; i++)
        text_printf(plot->html, "<circle cx='%.1f' cy='%.1f' r='%d'/>", x_of(plot, points[i].x),
                    y_of(plot, points[i].y), count > FEW ? 2 : 3);
    text_add(plot->html, "</g>\n");
}

void plot_add_guide(const Plot *plot, PlotPoint from, PlotPoint to)
{
    text_printf(plot->html, "<path class='guide' d='M%.1f %.1fL%.1f %.1f'/>\n", x_of(plot, from.x),
                y_of(plot, from.y), x_of(plot, to.x), y_of(plot, to.y));
}

void plot_add_bar(const Plot *plot, double left, double right, double height)
{
    double x = x_of(plot, left), y = y_of(plot, height);
    text_printf(plot->html, "<rect class='bin' x='%.1f' y='%.1f' width='%.1f' height='%.1f'/>\n", x,
                y, x_of(plot, right) - x, BOTTOM - y);
}

void plot_add_mark(const Plot *plot, PlotPoint point)
{
    text_printf(plot->html, "<circle class='validation' cx='%.1f' cy='%.1f' r='5'/>\n",
                x_of(plot, point.x), y_of(plot, point.y));
}
