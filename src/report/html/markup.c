#include "report/html/markup.h"

#include "base/text/unicode.h"

void html_add_text(Text *html, const char *text)
{
    if (!text)
        return;
    MemoryPool pool = {0};
    for (const char *c = unicode_make_visible(&pool, text); *c; c++) {
        if (strchr("&<>\"'", *c))
            text_printf(html, "&#%d;", *c);
        else
            text_write(html, c, 1);
    }
    pool_free(&pool);
}

void html_add_element(Text *html, const char *opening, const char *text)
{
    text_printf(html, "<%s>", opening);
    html_add_text(html, text);
    text_printf(html, "</%.*s>", (int)strcspn(opening, " "), opening);
}
