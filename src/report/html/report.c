#include <math.h>

#include "base/atomic_file.h"
#include "base/file.h"
#include "base/unicode.h"
#include "base/version.h"
#include "report/html/parts.h"

static const char *const style[] = {
    ":root{color-scheme:light dark;--page:#f5f6f8;--card:#fff;--ink:#1e2430;--soft:#667085;"
    "--line:#e2e6ec;--train:#1d58be;--validation:#d9730d;--good:#18794e;--bad:#c8302c}",
    "@media(prefers-color-scheme:dark){:root{--page:#12151b;--card:#1b2029;--ink:#e6e9ef;"
    "--soft:#97a1b3;--line:#2e3644;--train:#6ea3ff;--validation:#ffab52;--good:#4cc38a;"
    "--bad:#ff7a73}}",
    "*{box-sizing:border-box}",
    "body{margin:0 auto;max-width:1160px;padding:36px 24px;background:var(--page);"
    "color:var(--ink);font:15px/1.45 system-ui,sans-serif;overflow-wrap:anywhere}",
    "h1{display:inline;margin:0 12px 0 0;font-size:30px}",
    "h2{margin:36px 0 12px;font-size:19px}",
    "h3{margin:0;font-size:15px}",
    "small,dt,footer{color:var(--soft);font-size:13px;font-weight:400}",
    "h2 small{margin-left:10px}footer{margin-top:32px}",
    ".status{padding:2px 11px;border:1.5px solid;border-radius:14px;vertical-align:5px;"
    "color:var(--bad);font-size:13px;font-weight:600}.status.finished{color:var(--good)}",
    "dl{display:flex;flex-wrap:wrap;gap:8px 32px;margin:14px 0 0}dd{margin:0}",
    ".card{min-width:0;padding:16px;border:1px solid var(--line);border-radius:10px;"
    "background:var(--card);overflow-x:auto}",
    ".scores{gap:12px}.scores .card{flex:1 1 150px;max-width:280px;padding:12px 16px}",
    ".scores dd{font-size:26px;font-weight:600}",
    ".charts,.pair{display:grid;gap:12px;align-items:start;"
    "grid-template-columns:repeat(auto-fill,minmax(min(420px,100%),1fr))}",
    ".pair>section{min-width:0}@media(min-width:900px){.pair{grid-template-columns:2fr 3fr}}",
    ".legend{float:right;font-size:13px}.legend b{margin-left:14px}",
    "svg{display:block;margin:auto;max-width:100%;height:auto}",
    "svg text{fill:var(--soft);font-size:12px}",
    ".train{color:var(--train)}.validation{color:var(--validation)}",
    ".rule{stroke:var(--line)}circle{fill:currentColor}",
    ".curve{fill:none;stroke:currentColor;stroke-width:2;stroke-linejoin:round;"
    "stroke-linecap:round}",
    ".edge{fill:none;stroke:var(--soft);stroke-width:1.3}marker path{fill:var(--soft)}",
    ".box{fill:var(--page);stroke:var(--train);stroke-width:1.3}.box.input{stroke:var(--soft)}",
    "svg .name{fill:var(--ink);font-size:14px;font-weight:600}",
    "pre{margin:0;font:13px/1.5 ui-monospace,monospace;white-space:pre-wrap}",
    "table{margin:auto;border-collapse:collapse;font-size:13px;white-space:nowrap;"
    "font-variant-numeric:tabular-nums}",
    "th,td{padding:6px 9px;text-align:center}th{font-weight:600;vertical-align:bottom}tbody "
    "th{text-align:right;vertical-align:middle}",
    "td{min-width:52px;border:1px solid var(--line)}td.plain{border:0}td.deep{color:#fff}",
    ".dense td,.dense th{min-width:26px;padding:3px;font-size:11px}",
    ".upward span{writing-mode:vertical-rl;rotate:180deg}",
    ".mistakes{display:grid;gap:16px;grid-template-columns:repeat(auto-fill,minmax(118px,1fr))}",
    "figure{margin:0;font-size:13px}.said{color:var(--bad)}",
    "img{display:block;width:100%;margin-bottom:5px;border-radius:6px;image-rendering:pixelated}",
};

void html_add_text(Text *html, const char *text)
{
    if (!text)
        return;
    MemoryPool pool = {0};
    for (const char *c = unicode_make_valid(&pool, text); *c; c++) {
        if (strchr("&<>\"'", *c))
            text_printf(html, "&#%d;", *c);
        else
            text_write(html, (unsigned char)*c < ' ' && !strchr("\t\r\n", *c) ? "?" : c, 1);
    }
    pool_free(&pool);
}

void html_add_element(Text *html, const char *opening, const char *text)
{
    text_printf(html, "<%s>", opening);
    html_add_text(html, text);
    text_printf(html, "</%.*s>", (int)strcspn(opening, " "), opening);
}

static void add_head(Text *html, const Report *report)
{
    text_add(html, "<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n"
                   "<meta name='viewport' content='width=device-width,initial-scale=1'>\n"
                   "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; "
                   "style-src 'unsafe-inline'; img-src data:\">\n");
    html_add_element(html, "title", report->title);
    text_add(html, "\n<style>\n");
    for (size_t i = 0; i < COUNT_OF(style); i++)
        text_printf(html, "%s\n", style[i]);
    text_add(html, "</style>\n</head>\n");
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

static void add_scores(Text *html, const History *history)
{
    text_printf(html,
                "<h2>Scores <small>of epoch %zu, the last</small></h2>\n<dl class='scores'>\n",
                history->epochs);
    for (size_t i = 0; i < history->count; i++) {
        double value = history->series[i].values[history->epochs - 1];
        if (history_is_score(history->series[i].name))
            add_fact(html, " class='card'", history->series[i].name,
                     isnan(value) ? "NaN" : short_printf("%#.4g", value).text);
    }
    text_add(html, "</dl>\n");
}

static bool is_all_zero(const double *values, size_t count)
{
    while (count && values[count - 1] == 0)
        count--;
    return !count;
}

static void add_series(Text *html, const History *history, const Series *series)
{
    const char *name = series->name;
    if (text_starts_with(name, "val_") && history_find(history, name + strlen("val_")))
        return;
    if (text_equal(name, "penalty") && is_all_zero(series->values, history->epochs))
        return;
    MemoryPool pool = {0};
    const double *validation = history_find(history, pool_printf(&pool, "val_%s", name));
    pool_free(&pool);
    text_add(html, "<div class='card'>");
    if (validation)
        text_add(html, "<span class='legend'><b class='train'>&#9679; train</b>"
                       "<b class='validation'>&#9679; validation</b></span>");
    html_add_element(html, "h3", text_equal(name, "lr") ? "learning rate" : name);
    report_add_chart(html, series->values, validation, history->epochs);
    text_add(html, "</div>\n");
}

static void add_curves(Text *html, const History *history)
{
    text_add(html, "<h2>Curves <small>by epoch</small></h2>\n<div class='charts'>\n");
    for (size_t i = 0; i < history->count; i++)
        if (history_is_score(history->series[i].name))
            add_series(html, history, &history->series[i]);
    for (size_t i = 0; i < history->count; i++)
        if (!history_is_score(history->series[i].name))
            add_series(html, history, &history->series[i]);
    text_add(html, "</div>\n");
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
        text_add(html, "<section><h2>Spec</h2><div class='card'>");
        html_add_element(html, "pre", report->spec);
        text_add(html, "</div></section>\n");
    }
    text_add(html, "</div>\n");
}

static void render(const Report *report, Text *html)
{
    add_head(html, report);
    text_add(html, "<body>\n");
    add_header(html, report);
    if (report->history && report->history->epochs) {
        add_scores(html, report->history);
        add_curves(html, report->history);
    }
    if (report->classification && report->classification->samples)
        report_add_classification(html, report->classification, report->classified);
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
