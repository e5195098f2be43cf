/* Dates and times as tables spell them. Any thread may use these. */
#pragma once

enum { SECONDS_A_DAY = 24 * 60 * 60 };

/* How to read 03/04/2024. */
typedef enum DateOrder { DATE_ORDER_UNKNOWN, DATE_DAY_FIRST, DATE_MONTH_FIRST } DateOrder;

typedef enum DateSpelling {
    DATE_NONE,
    DATE_CERTAIN,
    DATE_EITHER_WAY, /* 03/03/2024, which is one date in both orders */
    DATE_AMBIGUOUS,  /* 03/04/2024, where the order is not known */
} DateSpelling;

typedef struct ParsedDate {
    DateSpelling spelling;
    double seconds;         /* since 1970 began, by the clock as written: a zone is passed over */
    DateOrder proven_order; /* the only one in which it is a date, as for 25/04/2024 */
} ParsedDate;

/* Reads 2024-03-09, 20240309, 9/3/2024, 9 Mar 2024, March 9, 2024 and the like, with or without a
 * time of day. The year has four digits. */
ParsedDate date_parse(const char *text, DateOrder order);

/* The usual formats that have a year of two digits, which date_parse does not read. */
#define DATE_SHORT_FORMATS                                                              \
    "%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d", "%d-%b-%y", \
        "%d %b %y", "%d/%m/%y %H:%M", "%m/%d/%y %H:%M"

/* Reads all of `text` by a format of strptime(3). */
ParsedDate date_parse_format(const char *text, const char *format);
