#include <math.h>

#include "base/text/unicode.h"
#include "report/classification/report.h"
#include "report/html/parts.h"

enum { MAX_ROOMY_CLASSES = 14, MAX_HORIZONTAL_NAME = 5, IMAGE_SIDE = 140 };

static void add_percent(Text *html, double share)
{
    if (isnan(share))
        text_add(html, "<td class='plain'>&#8211;</td>");
    else
        text_printf(html, "<td class='plain'>%.1f%%</td>", 100 * share);
}

static void add_cell(Text *html, const Classification *all, size_t truth, size_t predicted)
{
    size_t count = classification_count(all, truth, predicted);
    double tint = confusion_tint(all, truth, predicted);
    Color color = truth == predicted ? COLOR_BLUE : COLOR_RED;
    if (count)
        text_printf(html, "<td%s style='background:rgba(%d,%d,%d,%.2f)'>%zu</td>",
                    tint > CONFUSION_DARK_TINT ? " class='deep'" : "", color.red, color.green,
                    color.blue, tint, count);
    else
        text_add(html, "<td></td>");
}

static void add_matrix(Text *html, const Classification *all, const size_t *classes, size_t count)
{
    bool upward = false;
    for (size_t i = 0; i < count; i++)
        upward |= unicode_width(all->names[classes[i]]) > MAX_HORIZONTAL_NAME;
    text_printf(html,
                "<div class='card'><table%s><thead>\n"
                "<tr><th><small>true &#8595; predicted &#8594;</small></th>",
                count > MAX_ROOMY_CLASSES ? " class='dense'" : "");
    for (size_t i = 0; i < count; i++) {
        text_add(html, upward ? "<th class='upward'>" : "<th>");
        html_add_element(html, "span", all->names[classes[i]]);
        text_add(html, "</th>");
    }
    text_add(html, "<th><small>recall</small></th></tr></thead><tbody>\n");
    for (size_t row = 0; row < count; row++) {
        text_add(html, "<tr>");
        html_add_element(html, "th", all->names[classes[row]]);
        for (size_t column = 0; column < count; column++)
            add_cell(html, all, classes[row], classes[column]);
        add_percent(html, class_recall(all->counts[classes[row]]));
        text_add(html, "</tr>\n");
    }
    text_add(html, "<tr><th><small>precision</small></th>");
    for (size_t i = 0; i < count; i++)
        add_percent(html, class_precision(all->counts[classes[i]]));
    text_add(html, "</tr></tbody></table></div>\n");
}

static void add_mistake(Text *html, const Classification *all, const Mistake *mistake,
                        ValueRange range)
{
    text_add(html, "<figure>");
    if (mistake->pixels) {
        MemoryPool pool = {0};
        Picture picture = gallery_sample(&pool, mistake->pixels, all->image, range, IMAGE_SIDE);
        report_add_picture(html, picture, mistake->index);
        pool_free(&pool);
    }
    text_add(html, "<figcaption>true ");
    html_add_element(html, "b", all->names[mistake->truth]);
    text_add(html, "<br><span class='said'>said ");
    html_add_element(html, "b", all->names[mistake->predicted]);
    text_printf(html, " %.1f%%</span><br><small>sample %zu</small>",
                100 * mistake->predicted_probability, mistake->index);
    if (mistake->file) {
        text_add(html, "<br>");
        html_add_element(html, "small", picture_path_end(mistake->file));
    }
    text_add(html, "</figcaption></figure>\n");
}

void report_add_confusion(Text *html, const Classification *all, const char *samples)
{
    size_t classes[CONFUSION_MAX_SHOWN];
    size_t count = classification_choose(all, classes, CONFUSION_MAX_SHOWN);
    text_printf(html, "<h2>Confusion matrix <small>%s of %s ", format_count(all->correct).text,
                format_count(all->samples).text);
    html_add_text(html, samples);
    text_add(html, " right");
    if (count < all->classes)
        text_printf(html, "; the %zu most confused of %s classes", count,
                    format_count(all->classes).text);
    text_add(html, "</small></h2>\n");
    add_matrix(html, all, classes, count);
}

void report_add_mistakes(Text *html, const Classification *all)
{
    text_add(html, "<div class='card mistakes'>\n");
    ValueRange range = mistakes_range(all);
    for (size_t i = 0; i < all->worst_count; i++)
        add_mistake(html, all, &all->worst[i], range);
    text_add(html, "</div>\n");
}
