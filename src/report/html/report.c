#include "report/html/report.h"

#include <math.h>

#include "base/os/atomic_file.h"
#include "base/version.h"
#include "report/html/parts.h"

static void add_head(Text *html, const Report *report)
{
    text_add(html, "<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
                   "<meta name='viewport' content='width=device-width,initial-scale=1'>\n"
                   "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; "
                   "style-src 'unsafe-inline'; img-src data:\">\n");
    html_add_element(html, "title", report->title);
    text_add(html, "\n");
    report_add_style(html);
    text_add(html, "</head>\n");
}

static void add_fact(Text *html, const char *attributes, const char *label, const char *value)
{
    text_printf(html, "<div%s>", attributes);
    html_add_element(html, "dt", label);
    html_add_element(html, "dd", value);
    text_add(html, "</div>\n");
}

static void add_header(Text *html, const Report *report)
{
    text_add(html, "<header>");
    html_add_element(html, "h1", report->title);
    if (report->status)
        html_add_element(html,
                         text_equal(report->status, "finished") ? "span class='status finished'"
                                                                : "span class='status'",
                         report->status);
    text_add(html, "\n<dl>\n");
    for (size_t i = 0; i < report->fact_count; i++)
        add_fact(html, "", report->facts[i].label, report->facts[i].value);
    text_add(html, "</dl></header>\n");
}

static void add_scores(Text *html, const Report *report)
{
    const History *history = report->history;
    size_t epoch = report->kept_epoch ? report->kept_epoch : history->epochs;
    text_printf(html, "<h2>Scores <small>of epoch %zu, %s</small></h2>\n<dl class='scores'>\n",
                epoch, report->kept_epoch ? "whose weights were kept" : "the last");
    for (size_t i = 0; i < history->count; i++) {
        double value = history->series[i].values[epoch - 1];
        if (history_is_score(history->series[i].name))
            add_fact(html, " class='card'", history->series[i].name,
                     isnan(value) ? "NaN" : short_printf("%#.4g", value).text);
    }
    text_add(html, "</dl>\n");
}

static bool is_always(double value, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] != value)
            return false;
    return true;
}

/* An output may be called `val`, so the prefix alone does not tell. */
static bool is_drawn_with_another(const History *history, const char *name)
{
    if (!text_starts_with(name, "val_"))
        return false;
    const char *other = name + strlen("val_");
    return history_find(history, other) && !is_drawn_with_another(history, other);
}

static void add_series(Text *html, const Report *report, const Series *series)
{
    const History *history = report->history;
    const char *name = series->name;
    if (is_drawn_with_another(history, name))
        return;
    if (text_equal(name, "penalty") && is_always(0, series->values, history->epochs))
        return;
    if (text_equal(name, "lr") && is_always(series->values[0], series->values, history->epochs))
        return;
    MemoryPool pool = {0};
    const double *validation = history_find(history, pool_printf(&pool, "val_%s", name));
    pool_free(&pool);
    text_add(html, "<div class='card'>");
    if (validation)
        text_add(html, "<span class='legend'><b class='train'>&#9679; train</b>"
                       "<b class='validation'>&#9679; validation</b></span>");
    html_add_element(html, "h3", text_equal(name, "lr") ? "learning rate" : name);
    report_add_chart(html, series->values, validation, history->epochs, report->kept_epoch);
    text_add(html, "</div>\n");
}

static void add_curves(Text *html, const Report *report)
{
    const History *history = report->history;
    text_add(html, "<h2>Curves <small>by epoch</small></h2>\n<div class='charts'>\n");
    for (size_t i = 0; i < history->count; i++)
        if (history_is_score(history->series[i].name))
            add_series(html, report, &history->series[i]);
    for (size_t i = 0; i < history->count; i++)
        if (!history_is_score(history->series[i].name))
            add_series(html, report, &history->series[i]);
    text_add(html, "</div>\n");
}

static void add_lines(Text *html, const char *lines)
{
    MemoryPool pool = {0};
    for (char *rest = pool_text(&pool, lines); rest;) {
        html_add_text(html, strsep(&rest, "\n"));
        text_add(html, rest ? "\n" : "");
    }
    pool_free(&pool);
}

static void add_model(Text *html, const Report *report)
{
    text_add(html, "<div class='pair'>\n");
    if (report->diagram.count) {
        text_add(html, "<section><h2>Model</h2><div class='card'>\n");
        report_add_diagram(html, report->diagram);
        text_add(html, "</div></section>\n");
    }
    if (report->spec && *report->spec) {
        text_add(html, "<section><h2>Spec</h2><div class='card'><pre>");
        add_lines(html, report->spec);
        text_add(html, "</pre></div></section>\n");
    }
    text_add(html, "</div>\n");
}

static void render(const Report *report, Text *html)
{
    add_head(html, report);
    text_add(html, "<body>\n");
    add_header(html, report);
    if (report->history && report->history->epochs) {
        add_scores(html, report);
        add_curves(html, report);
    }
    for (size_t i = 0; i < report->assessment_count; i++)
        if (report->assessments[i]->samples)
            report_add_assessment(html, report->assessments[i], report->split,
                                  report->has_several_outputs);
    add_model(html, report);
    text_add(html, "<footer>Written by cnet " CNET_VERSION "</footer>\n</body>\n</html>\n");
}

bool report_write(const Report *report, const char *path, Error *error)
{
    Text html = {0};
    render(report, &html);
    bool ok = file_replace(path, (Bytes){html.bytes, html.length}, ATOMIC_NO_FOLDER_SYNC, error);
    text_free(&html);
    return ok;
}
