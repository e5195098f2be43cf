/* The pictures of an output that is an image. */
#include "report/html/parts.h"

static void add_strip(Text *html, const Strips *strips, size_t index)
{
    MemoryPool pool = {0};
    const Strip *strip = &strips->items[index];
    text_add(html, "<figure>");
    report_add_picture(html, strip_picture(&pool, strips, index), strip->sample);
    text_add(html, "<figcaption>");
    if (strip->file) {
        html_add_element(html, "b", picture_path_end(strip->file));
        text_add(html, " ");
    }
    html_add_element(html, "small", strip_caption(strips, index).text);
    text_add(html, "</figcaption></figure>\n");
    pool_free(&pool);
}

void report_add_strips(Text *html, const char *heading, const Strips *strips)
{
    if (!strips->count)
        return;
    text_printf(html, "<h2>%s <small>%starget and prediction; ", heading,
                strips->tile_count > TILE_INPUTS ? "input, " : "");
    ValueRange range = strips_range(strips, TILE_TARGET);
    if (strips->has_classes)
        text_add(html, "each class has a colour, and class 0 is black");
    else
        text_printf(html, "in the last two, black is %.5g and white is %.5g", range.low,
                    range.high);
    text_add(html, "</small></h2>\n<div class='card strips'>\n");
    for (size_t i = 0; i < strips->count; i++)
        add_strip(html, strips, i);
    text_add(html, "</div>\n");
}
