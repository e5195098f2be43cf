/* The plots of two classes. In each, a dashed line is what guessing reaches, and a dot is the
 * threshold with the best F1. */
#include "base/text/float_text.h"
#include "report/html/parts.h"
#include "report/html/plot.h"

static Plot unit_square(Text *html, const char *x, const char *y)
{
    return (Plot){.html = html, .x = plot_axis(x, 0, 1), .y = plot_axis(y, 0, 1)};
}

/* Draws two of the sheet's columns, after `start` unless that is null. */
static void add_columns(const Plot *plot, const Sheet *curve, size_t x, size_t y,
                        const PlotPoint *start)
{
    MemoryPool pool = {0};
    PlotPoint *points = NULL;
    size_t count = 0;
    if (start)
        POOL_PUSH(&pool, points, count, *start);
    for (size_t i = 0; i < sheet_rows(curve); i++)
        POOL_PUSH(&pool, points, count,
                  (PlotPoint){sheet_cell(curve, i, x).number, sheet_cell(curve, i, y).number});
    plot_add_curve(plot, points, count);
    pool_free(&pool);
}

static void add_roc(Text *html, const Sheet *curve, const Ranking *ranking)
{
    Plot plot = unit_square(html, "false positive rate", "recall");
    plot_begin(&plot, "ROC curve", short_printf("area %.4f", ranking->roc_auc).text);
    plot_add_guide(&plot, (PlotPoint){0, 0}, (PlotPoint){1, 1});
    add_columns(&plot, curve, CURVE_FALSE_POSITIVE_RATE, CURVE_RECALL, &(PlotPoint){0, 0});
    plot_add_mark(&plot, (PlotPoint){ranking->best.false_positive_rate, ranking->best.recall});
    plot_end(&plot);
}

static void add_precision_recall(Text *html, const Sheet *curve, const Ranking *ranking)
{
    Plot plot = unit_square(html, "recall", "precision");
    plot_begin(&plot, "Precision and recall",
               short_printf("average %.4f", ranking->average_precision).text);
    plot_add_guide(&plot, (PlotPoint){0, ranking->prevalence}, (PlotPoint){1, ranking->prevalence});
    PlotPoint start = {.x = 0, .y = sheet_cell(curve, 0, CURVE_PRECISION).number};
    add_columns(&plot, curve, CURVE_RECALL, CURVE_PRECISION, &start);
    plot_add_mark(&plot, (PlotPoint){ranking->best.recall, ranking->best.precision});
    plot_end(&plot);
}

static void add_f1(Text *html, const Sheet *curve, const Ranking *ranking)
{
    OperatingPoint best = ranking->best;
    double always_yes = 2 * ranking->prevalence / (1 + ranking->prevalence);
    Plot plot = unit_square(html, "threshold", "F1");
    plot_begin(&plot, "F1 by threshold",
               short_printf("best %.4f, at %s", best.f1, format_number(best.threshold).text).text);
    plot_add_guide(&plot, (PlotPoint){0, always_yes}, (PlotPoint){1, always_yes});
    add_columns(&plot, curve, CURVE_THRESHOLD, CURVE_F1, NULL);
    plot_add_mark(&plot, (PlotPoint){best.threshold, best.f1});
    plot_end(&plot);
}

void report_add_thresholds(Text *html, const Assessment *assessment)
{
    text_add(html, "<h2>Thresholds <small>for the class ");
    html_add_text(html, assessment->classification->names[1]);
    text_add(html, "; the dot has the best F1, and the dashes are what guessing reaches"
                   "</small></h2>\n<div class='plots'>\n");
    add_roc(html, &assessment->curve, &assessment->ranking);
    add_precision_recall(html, &assessment->curve, &assessment->ranking);
    add_f1(html, &assessment->curve, &assessment->ranking);
    text_add(html, "</div>\n");
}
