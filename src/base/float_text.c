#include "base/float_text.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

/* digits * 10^exponent */
typedef struct Decimal {
    uint32_t digits;
    int exponent;
} Decimal;

/* For powers from -40 to 59, which scale any float to nine digits. */
static double power_of_ten(int power)
{
    static const double tens[] = {1e-40, 1e-30, 1e-20, 1e-10, 1, 1e10, 1e20, 1e30, 1e40, 1e50};
    static const double ones[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    return tens[(power + 40) / 10] * ones[(power + 40) % 10];
}

/* For a positive, finite number. */
static Decimal shorten(float number)
{
    uint32_t bits;
    float below;
    memcpy(&bits, &number, sizeof bits);
    bits--;
    memcpy(&below, &bits, sizeof below);

    int exponent = (int)floor(((int)(bits >> 23) - 127) * 0.30103) - 8;
    while (number * power_of_ten(-exponent) < 1e8)
        exponent--;
    exponent += number * power_of_ten(-exponent) >= 1e9;

    /* Whatever is nearer than half the gap to the next float reads back as this one. The gap below
     * is never the wider, and a millionth of it covers the rounding of the doubles. */
    double scale = power_of_ten(-exponent), exact = number * scale;
    double reach = ((double)number - below) * scale * 0.499999;
    Decimal best = {(uint32_t)(exact + 0.5), exponent};
    double unit = 10;
    uint32_t kept = (uint32_t)exact / 10;
    for (int dropped = 1; dropped <= 9; dropped++, kept /= 10, unit *= 10) {
        uint32_t nearest = kept + (exact - kept * unit > unit / 2);
        if (fabs(nearest * unit - exact) >= reach)
            break;
        best = (Decimal){nearest, best.exponent + 1};
    }
    return best;
}

static char *put(char *out, const char *text, int length)
{
    for (int i = 0; i < length; i++)
        *out++ = text[i];
    return out;
}

char *decimal_write(char *out, float number)
{
    if (isnan(number))
        return put(out, "nan", 3);
    out = put(out, "-", signbit(number) != 0);
    if (number == 0 || isinf(number))
        return number == 0 ? put(out, "0", 1) : put(out, "inf", 3);

    Decimal decimal = shorten(fabsf(number));
    char buffer[10] = {0}, *digits = buffer + sizeof buffer;
    int count = 0;
    for (uint32_t rest = decimal.digits; rest; rest /= 10, count++)
        *--digits = (char)('0' + rest % 10);

    int whole = count + decimal.exponent; /* digits before the point */
    if (whole > -4 && whole <= 0)
        return put(put(out, "0.000", 2 - whole), digits, count);
    if (whole > 0 && whole < count)
        return put(put(put(out, digits, whole), ".", 1), digits + whole, count - whole);
    if (whole >= count && whole <= 9)
        return put(put(out, digits, count), "00000000", whole - count);
    int power = whole > 0 ? whole - 1 : 1 - whole;
    char tail[] = {'e', whole > 0 ? '+' : '-', (char)('0' + power / 10), (char)('0' + power % 10)};
    out = put(put(put(out, digits, 1), ".", count > 1), digits + 1, count - 1);
    return put(out, tail, sizeof tail);
}
