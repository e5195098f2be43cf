#include "formats/text/date.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/memory.h"

#define DIGITS "0123456789"
#define MAX_SECONDS 253402300799.0 /* the end of the year 9999 */

enum { FEBRUARY = 1, MONTHS = 12, EPOCH_YEAR = 1970 };
enum { TM_FIRST_YEAR = 1900, LEAST_YEAR = 1000, PACKED_DIGITS = 8 };

/* Each list ends with a null. */
static const char *const plain_formats[] = {
    "%Y-%m-%d",  "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d-%b-%Y", "%d/%b/%Y",
    "%b %d, %Y", "%b %d %Y", "%Y-%m",    "%Y/%m",    "%b %Y",    NULL,
};
static const char *const packed_formats[] = {"%Y%m%d", NULL};
static const char *const day_first_formats[] = {"%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", NULL};
static const char *const month_first_formats[] = {"%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y", NULL};
static const char *const time_formats[] = {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M", NULL};

/* What a format leaves out. 1972 has a 29 February. */
static const struct tm blank_time = {.tm_year = 1972 - TM_FIRST_YEAR, .tm_mday = 1};

static bool is_leap(long year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

/* From the start of the year -399 to that of `year`, which is not before it. */
static long days_before(long year)
{
    long past = year + 399;
    return 365 * past + past / 4 - past / 100 + past / 400;
}

/* Not timegm, which reads the environment and the machine's zone. strptime accepts 31 February. */
static ParsedDate to_date(struct tm parts, double fraction)
{
    static const int month_starts[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    long year = (long)parts.tm_year + TM_FIRST_YEAR;
    int month = parts.tm_mon;
    if (month < 0 || month >= MONTHS || parts.tm_mday < 1)
        return (ParsedDate){0};
    long day = month_starts[month] + (month > FEBRUARY && is_leap(year)) + parts.tm_mday - 1;
    if (day >= month_starts[month + 1] + (month >= FEBRUARY && is_leap(year)))
        return (ParsedDate){0};
    double days = (double)(days_before(year) - days_before(EPOCH_YEAR) + day);
    int time = (parts.tm_hour * 60 + parts.tm_min) * 60 + parts.tm_sec;
    if (time >= SECONDS_A_DAY) /* a leap second */
        return (ParsedDate){0};
    return (ParsedDate){.spelling = DATE_CERTAIN,
                        .seconds = days * SECONDS_A_DAY + time + fraction};
}

static bool is_zone_or_nothing(const char *text)
{
    text += *text == ' ';
    if (!*text || strcmp(text, "UTC") == 0 || strcmp(text, "GMT") == 0)
        return true;
    struct tm ignored = blank_time;
    const char *end = strptime(text, "%z", &ignored);
    return end && !*end;
}

/* `rest` is what follows the day in `parts`. */
static ParsedDate add_time(struct tm parts, const char *rest)
{
    if (!*rest)
        return to_date(parts, 0);
    if (!strchr("T ,", *rest))
        return (ParsedDate){0};
    for (const char *const *format = time_formats; *format; format++) {
        struct tm timed = parts;
        const char *end = strptime(rest + 1, *format, &timed);
        if (!end)
            continue;
        double fraction = 0;
        if (*end == '.' && isdigit((unsigned char)end[1])) {
            fraction = strtod(end, NULL);
            end += 1 + strspn(end + 1, DIGITS);
        }
        if (is_zone_or_nothing(end))
            return to_date(timed, fraction);
    }
    return (ParsedDate){0};
}

static ParsedDate parse_any(const char *text, const char *const *formats)
{
    for (; *formats; formats++) {
        struct tm parts = blank_time;
        const char *rest = strptime(text, *formats, &parts);
        if (!rest || parts.tm_year + TM_FIRST_YEAR < LEAST_YEAR)
            continue;
        ParsedDate date = add_time(parts, rest);
        if (date.spelling != DATE_NONE)
            return date;
    }
    return (ParsedDate){0};
}

static ParsedDate parse_in_either_order(const char *text)
{
    ParsedDate day_first = parse_any(text, day_first_formats);
    ParsedDate month_first = parse_any(text, month_first_formats);
    if (day_first.spelling == DATE_NONE && month_first.spelling == DATE_NONE)
        return (ParsedDate){0};
    day_first.proven_order = DATE_DAY_FIRST;
    month_first.proven_order = DATE_MONTH_FIRST;
    if (month_first.spelling == DATE_NONE)
        return day_first;
    if (day_first.spelling == DATE_NONE)
        return month_first;
    if (day_first.seconds == month_first.seconds)
        return (ParsedDate){.spelling = DATE_EITHER_WAY, .seconds = day_first.seconds};
    return (ParsedDate){.spelling = DATE_AMBIGUOUS};
}

ParsedDate date_parse(const char *text, DateOrder order)
{
    bool is_packed = strspn(text, DIGITS) == PACKED_DIGITS;
    ParsedDate date = parse_any(text, is_packed ? packed_formats : plain_formats);
    if (date.spelling != DATE_NONE)
        return date;
    if (order == DATE_ORDER_UNKNOWN)
        return parse_in_either_order(text);
    return parse_any(text, order == DATE_DAY_FIRST ? day_first_formats : month_first_formats);
}

/* strptime would turn them into the time of this machine's zone. */
static ParsedDate parse_seconds(const char *text)
{
    char *end;
    double seconds = strtod(text, &end);
    bool is_date = end != text && !*end && fabs(seconds) <= MAX_SECONDS;
    return is_date ? (ParsedDate){.spelling = DATE_CERTAIN, .seconds = seconds} : (ParsedDate){0};
}

ParsedDate date_parse_format(const char *text, const char *format)
{
    if (strcmp(format, "%s") == 0)
        return parse_seconds(text);
    struct tm parts = blank_time;
    const char *end = strptime(text, format, &parts);
    return end && !*end ? to_date(parts, 0) : (ParsedDate){0};
}
