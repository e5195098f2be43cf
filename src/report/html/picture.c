/* Pictures within the page, which needs no other file. */
#include "report/html/parts.h"

/* Every three bytes become four digits of six bits; '=' stands for those that are missing. */
static void add_base64(Text *html, Bytes content)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const uint8_t *bytes = content.data;
    for (size_t at = 0; at < content.size; at += 3) {
        size_t count = size_min(content.size - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            text_write(html, i <= count ? &digits[bits >> (18 - 6 * i) & 63] : "=", 1);
    }
}

void report_add_picture(Text *html, Picture picture, size_t sample)
{
    MemoryPool pool = {0};
    text_printf(html, "<img alt='sample %zu' src='data:image/png;base64,", sample);
    add_base64(html, picture_encode(&pool, picture));
    text_add(html, "'>");
    pool_free(&pool);
}
