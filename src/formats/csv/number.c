/* The fast path for plainly spelt numbers. A cell becomes the float that NumPy gets by way of a
 * double; one that might not is left to cell_parse_number. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "formats/csv/lex.h"

enum {
    MAX_DIGITS = 19,       /* that always fit in 64 bits */
    MAX_EXACT_DIGITS = 15, /* that always fit in a double */
    MAX_POWER = 22,        /* of ten that a double holds exactly */
    MAX_EXPONENT_DIGITS = 3,
};

static bool is_digit(char character)
{
    return (unsigned)(character - '0') < 10;
}

static inline const char *add_digits(const char *at, const char *end, uint64_t *digits)
{
    for (; at < end && is_digit(*at); at++)
        *digits = *digits * 10 + (uint64_t)(*at - '0');
    return at;
}

/* Whether the bits that rounding to a float drops are within a few units of a half. */
static bool is_near_tie(double number)
{
    enum { DROPPED = 1 << (DBL_MANT_DIG - FLT_MANT_DIG), MARGIN = 4 };
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return labs((long)(bits % DROPPED) - DROPPED / 2) <= MARGIN;
}

/* digits * 10^power. Both factors are exact, and so the result correctly rounded, if `digits` fits
 * in 53 bits. If not, it is a unit or two off, which can change the float only near a tie. */
static bool scale_exactly(uint64_t digits, long power, float *out)
{
    static const double powers[MAX_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                 1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (labs(power) > MAX_POWER)
        return false;
    double number = power < 0 ? (double)digits / powers[-power] : (double)digits * powers[power];
    *out = (float)number;
    return isfinite(*out) && (digits >> DBL_MANT_DIG == 0 || !is_near_tie(number));
}

/* What follows a cell's first digits: a fraction, an exponent. Returns its end, or null. */
static const char *read_rest(const char *start, const char *at, const char *end, char decimal,
                             uint64_t digits, float *out)
{
    long power = 0, count = at - start;
    if (*at == decimal) {
        const char *fraction = at + 1;
        at = add_digits(fraction, end, &digits);
        power = fraction - at;
        count -= power;
    }
    if (end - at >= 2 && (*at == 'e' || *at == 'E')) {
        const char *sign = at + 1, *first = sign + (*sign == '-' || *sign == '+');
        uint64_t exponent = 0;
        at = add_digits(first, end, &exponent);
        if (at == first || at - first > MAX_EXPONENT_DIGITS)
            return NULL;
        power += *sign == '-' ? -(long)exponent : (long)exponent;
    }
    if (!count || count > MAX_DIGITS)
        return NULL;
    return scale_exactly(digits, power, out) ? at : NULL;
}

size_t csv_plain_cells(CsvCells *cells, char decimal, float *out, size_t count)
{
    const char *cell = cells->at, *end = cells->end;
    char delimiter = cells->delimiter;
    size_t done = 0;
    for (; done < count && cell && cell < end; done++) {
        bool negative = *cell == '-';
        uint64_t digits = 0;
        const char *start = cell + negative, *at = add_digits(start, end, &digits);
        float number = (float)(int64_t)digits;
        if (at < end && *at != delimiter)
            at = read_rest(start, at, end, decimal, digits, &number);
        else if (at == start || at - start > MAX_EXACT_DIGITS)
            break;
        if (!at || (at < end && *at != delimiter))
            break;
        out[done] = negative ? -number : number;
        cell = at < end ? at + 1 : NULL;
    }
    cells->at = cell;
    return done;
}
