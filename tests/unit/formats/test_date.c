/* The calendar's arithmetic, held to the C library's. */
#include <time.h>

#include "base/text/format.h"
#include "formats/text/date.h"
#include "support/sandbox.h"

static void check_day(int year, int month, int day)
{
    ShortText text = short_printf("%04d-%02d-%02d 13:05:59", year, month, day);
    struct tm parts = {.tm_year = year - 1900,
                       .tm_mon = month - 1,
                       .tm_mday = day,
                       .tm_hour = 13,
                       .tm_min = 5,
                       .tm_sec = 59};
    double seconds = (double)timegm(&parts);
    ParsedDate date = date_parse_format(text.text, "%Y-%m-%d %T");
    assert_int_equal(date.spelling, parts.tm_mday == day ? DATE_CERTAIN : DATE_NONE);
    assert_true(date.spelling == DATE_NONE || date.seconds == seconds);
}

static void every_day_of_awkward_years_has_its_seconds(void **state)
{
    (void)state;
    static const int years[] = {0, 1, 1600, 1900, 1969, 1970, 2000, 2023, 2024, 2100, 9999};
    for (size_t i = 0; i < COUNT_OF(years); i++)
        for (int month = 1; month <= 12; month++)
            for (int day = 1; day <= 31; day++)
                check_day(years[i], month, day);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_day_of_awkward_years_has_its_seconds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
