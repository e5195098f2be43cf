/* A number is rounded to the fewest significant digits that still read back as it, and the digits
 * are then laid out. Only the rounding depends on the type: a float can be scaled and compared in
 * double arithmetic, whereas a double has no wider type and needs the C library's exact
 * conversions. */
#include "base/text/float_text.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* digits * 10^exponent */
typedef struct Decimal {
    uint64_t digits;
    int exponent;
    int precision; /* as for %g: with more digits than this before the point, use an exponent */
} Decimal;

enum {
    FLOAT_FRACTION_BITS = FLT_MANT_DIG - 1,
    FLOAT_BIAS = FLT_MAX_EXP - 1,
    MAX_LEADING_ZEROS = 3, /* as for %g: 0.0001, but 1e-05 */
};

/* For powers from -40 to 59, which scale any float to nine digits. */
static double power_of_ten(int power)
{
    static const double tens[] = {1e-40, 1e-30, 1e-20, 1e-10, 1, 1e10, 1e20, 1e30, 1e40, 1e50};
    static const double ones[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    return tens[(power + 40) / 10] * ones[(power + 40) % 10];
}

/* For a positive, finite number. */
static Decimal round_float(float number)
{
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    bits--;
    float below; /* the next smaller float */
    memcpy(&below, &bits, sizeof below);

    /* Find the exponent that leaves nine digits before the point. */
    const double log10_of_2 = 0.30103;
    int binary_exponent = (int)(bits >> FLOAT_FRACTION_BITS) - FLOAT_BIAS;
    int exponent = (int)floor(binary_exponent * log10_of_2) - (FLT_DECIMAL_DIG - 1);
    while (number * power_of_ten(-exponent) < 1e8)
        exponent--;
    if (number * power_of_ten(-exponent) >= 1e9)
        exponent++;

    /* Whatever is nearer than half the gap to the next float reads back as this one. The gap below
     * is never the wider, and a millionth of it covers the rounding of the doubles. */
    double scale = power_of_ten(-exponent);
    double exact = number * scale;
    double reach = ((double)number - below) * scale * 0.499999;
    /* NOLINTNEXTLINE(bugprone-incorrect-roundings): it is positive, and lround is a call */
    uint32_t all_digits = (uint32_t)(exact + 0.5);
    Decimal best = {.digits = all_digits, .exponent = exponent, .precision = FLT_DECIMAL_DIG};
    double unit = 10;
    uint32_t kept = (uint32_t)exact / 10;
    for (int dropped = 1; dropped <= FLT_DECIMAL_DIG; dropped++) {
        uint32_t nearest = kept + (exact - kept * unit > unit / 2);
        if (fabs(nearest * unit - exact) >= reach)
            break;
        best.digits = nearest;
        best.exponent++;
        kept /= 10;
        unit *= 10;
    }
    return best;
}

/* For a positive, finite number. The search starts at DBL_DIG digits: if fewer would do, rounding
 * to that many gives those and then zeros. */
static Decimal round_double(double number)
{
    int precision = DBL_DIG;
    ShortText rounded = short_printf("%.*e", precision - 1, number);
    while (precision < DBL_DECIMAL_DIG && strtod(rounded.text, NULL) != number) {
        precision++;
        rounded = short_printf("%.*e", precision - 1, number);
    }

    Decimal decimal = {.precision = precision};
    const char *at = rounded.text;
    for (; *at != 'e'; at++)
        if (isdigit((unsigned char)*at))
            decimal.digits = 10 * decimal.digits + (uint64_t)(*at - '0');
    decimal.exponent = (int)strtol(at + 1, NULL, 10) - (precision - 1);
    while (decimal.digits % 10 == 0) {
        decimal.digits /= 10;
        decimal.exponent++;
    }
    return decimal;
}

/* Each put function returns the end of what it wrote. */
static char *put(char *out, const char *text, int length)
{
    for (int i = 0; i < length; i++)
        *out++ = text[i];
    return out;
}

static char *put_exponent(char *out, int exponent)
{
    int magnitude = abs(exponent);
    *out++ = 'e';
    *out++ = exponent < 0 ? '-' : '+';
    if (magnitude >= 100)
        *out++ = (char)('0' + magnitude / 100);
    *out++ = (char)('0' + magnitude / 10 % 10);
    *out++ = (char)('0' + magnitude % 10);
    return out;
}

/* With a point after the first `whole` digits, if any follow. */
static char *put_digits(char *out, const char *digits, int count, int whole)
{
    out = put(out, digits, whole);
    if (count > whole)
        *out++ = '.';
    return put(out, digits + whole, count - whole);
}

static char *put_decimal(char *out, Decimal decimal)
{
    char buffer[DBL_DECIMAL_DIG] = {0};
    char *digits = buffer + sizeof buffer;
    int count = 0;
    for (uint64_t rest = decimal.digits; rest; rest /= 10, count++)
        *--digits = (char)('0' + rest % 10);

    int whole = count + decimal.exponent; /* digits before the point, or minus the zeros after it */
    if (whole < -MAX_LEADING_ZEROS || whole > decimal.precision) {
        out = put_digits(out, digits, count, 1);
        return put_exponent(out, whole - 1);
    }
    if (whole <= 0) {
        out = put(out, "0.000", 2 - whole);
        return put(out, digits, count);
    }
    if (whole < count)
        return put_digits(out, digits, count, whole);
    out = put(out, digits, count);
    return put(out, "0000000000000000", whole - count);
}

static inline char *put_number(char *out, double number, bool is_float)
{
    if (signbit(number))
        *out++ = '-';
    if (isnan(number))
        return put(out, "nan", 3);
    if (isinf(number))
        return put(out, "inf", 3);
    if (number == 0)
        return put(out, "0", 1);
    double magnitude = fabs(number);
    return put_decimal(out, is_float ? round_float((float)magnitude) : round_double(magnitude));
}

char *float_text_write(char *out, float number)
{
    /* The sign of a NaN depends on the processor that made it, and predictions must not. */
    return put_number(out, isnan(number) ? NAN : number, true);
}

ShortText format_number(double number)
{
    ShortText spelled;
    *put_number(spelled.text, number, false) = '\0';
    return spelled;
}
