#include "base/text/format.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

ShortText short_printf(const char *format, ...)
{
    ShortText spelled;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(spelled.text, sizeof spelled.text, format, arguments);
    va_end(arguments);
    return spelled;
}

ShortText format_count(size_t count)
{
    if (count < 1000)
        return short_printf("%zu", count);
    return short_printf("%s,%03zu", format_count(count / 1000).text, count % 1000);
}

ShortText format_bytes(size_t bytes)
{
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
    double amount = (double)bytes;
    size_t unit = 0;
    while (amount >= 1000 && unit + 1 < sizeof units / sizeof *units) {
        amount /= 1000;
        unit++;
    }
    return short_printf("%.*f %s", unit > 0, amount, units[unit]);
}

ShortText format_duration(double seconds)
{
    long whole = lround(seconds);
    if (whole < 60)
        return short_printf("%.*fs", seconds < 10 ? 2 : 1, seconds);
    if (whole < 3600)
        return short_printf("%ldm%02lds", whole / 60, whole % 60);
    return short_printf("%ldh%02ldm", whole / 3600, whole / 60 % 60);
}
