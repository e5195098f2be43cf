/* The sections about one output of the model. */
#include "report/html/parts.h"

enum { MAX_ROWS = 50, MAX_BARS = 25 };

static void add_heading(Text *html, const char *heading, const char *remark)
{
    text_add(html, "<h2>");
    html_add_text(html, heading);
    text_add(html, " ");
    html_add_element(html, "small", remark);
    text_add(html, "</h2>\n");
}

static void add_sheet(Text *html, const Sheet *sheet)
{
    size_t rows = sheet_rows(sheet), shown = size_min(rows, MAX_ROWS);
    text_add(html, "<div class='card'><table class='sheet'><thead><tr>");
    for (size_t i = 0; i < sheet->width; i++)
        html_add_element(html, sheet_cell(sheet, 0, i).text ? "th class='text'" : "th",
                         sheet->headings[i]);
    text_add(html, "</tr></thead><tbody>\n");
    for (size_t row = 0; row < shown; row++) {
        text_add(html, "<tr>");
        for (size_t i = 0; i < sheet->width; i++) {
            SheetCell cell = sheet_cell(sheet, row, i);
            if (cell.text)
                html_add_element(html, "td class='text'", cell.text);
            else
                html_add_element(html, "td", sheet_spell(cell.number).text);
        }
        text_add(html, "</tr>\n");
    }
    text_add(html, "</tbody></table>");
    if (shown < rows)
        text_printf(html, "<small>and %s more, which cnet eval --report writes as CSV</small>",
                    format_count(rows - shown).text);
    text_add(html, "</div>\n");
}

static void add_scores(Text *html, const Sheet *scores)
{
    text_add(html, "<dl class='scores'>\n");
    for (size_t i = 0; i < sheet_rows(scores); i++)
        text_printf(html,
                    "<div class='card'><dt>%s</dt><dd>%s</dd>"
                    "<dd class='trivial'>trivial guess: %s</dd></div>\n",
                    sheet_cell(scores, i, SCORES_NAME).text,
                    sheet_spell(sheet_cell(scores, i, SCORES_MODEL).number).text,
                    sheet_spell(sheet_cell(scores, i, SCORES_TRIVIAL).number).text);
    text_add(html, "</dl>\n");
}

static void add_importance(MemoryPool *pool, Text *html, const Assessment *assessment)
{
    const Sheet *sheet = &assessment->importance;
    size_t rows = sheet_rows(sheet), shown = size_min(rows, MAX_BARS);
    add_heading(html, "Importance of the columns",
                pool_printf(pool, "how much %s rises when one is shuffled among %s samples",
                            assessment->importance_score,
                            format_count(assessment->importance_samples).text));
    double greatest = sheet_cell(sheet, 0, IMPORTANCE_MEAN).number;
    text_add(html, "<div class='card'><div class='bars'>\n");
    for (size_t i = 0; i < shown; i++) {
        double mean = sheet_cell(sheet, i, IMPORTANCE_MEAN).number;
        double std = sheet_cell(sheet, i, IMPORTANCE_STD).number;
        html_add_element(html, "b", sheet_cell(sheet, i, IMPORTANCE_COLUMN).text);
        text_printf(html, "<i style='width:%.1f%%'></i><span>%s",
                    mean > 0 ? 100 * mean / greatest : 0, sheet_spell(mean).text);
        if (!isnan(std))
            text_printf(html, " <small>&#177; %s</small>", sheet_spell(std).text);
        text_add(html, "</span>\n");
    }
    text_add(html, "</div>");
    if (shown < rows)
        text_printf(html, "<small>and %zu that matter less</small>", rows - shown);
    text_add(html, "</div>\n");
}

static void add_worst(Text *html, const Assessment *assessment)
{
    if (!sheet_rows(&assessment->worst) || assessment->kind == OUTPUT_PIXELS)
        return;
    const Classification *classification = assessment->classification;
    if (!classification) {
        add_heading(html, "Worst rows", "samples count from 0");
        add_sheet(html, &assessment->worst);
        return;
    }
    add_heading(html, "Worst mistakes", "where the true class got the least probability");
    if (classification->image.rank || !assessment->shows_rows)
        report_add_mistakes(html, classification);
    if (assessment->shows_rows)
        add_sheet(html, &assessment->worst);
}

void report_add_assessment(Text *html, const Assessment *assessment, const char *split,
                           bool is_named)
{
    MemoryPool pool = {0};
    const char *samples =
        pool_printf(&pool, "%s%s%ssamples", assessment->is_drawn ? "randomly drawn " : "",
                    split ? split : "", split ? " " : "");
    add_heading(html,
                is_named
                    ? pool_printf(&pool, "Output %s, beside the trivial guess", assessment->output)
                    : "Beside the trivial guess",
                pool_printf(&pool, "which is %s; on %s %s", assessment->guess,
                            format_count(assessment->samples).text, samples));
    add_scores(html, &assessment->scores);
    report_add_strips(html, "Predictions", &assessment->first_strips);
    report_add_strips(html, "Worst predictions", &assessment->worst_strips);
    if (sheet_rows(&assessment->parts)) {
        add_heading(html, assessment->kind == OUTPUT_LABELS ? "Each label" : "Each target", "");
        add_sheet(html, &assessment->parts);
    }
    for (size_t i = 0; i < assessment->scatter_count; i++)
        report_add_scatter(html, &assessment->scatters[i]);
    if (sheet_rows(&assessment->curve))
        report_add_thresholds(html, assessment);
    if (assessment->classification)
        report_add_confusion(html, assessment->classification, samples);
    if (sheet_rows(&assessment->importance))
        add_importance(&pool, html, assessment);
    add_worst(html, assessment);
    pool_free(&pool);
}
