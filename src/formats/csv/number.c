/* Numbers as tables spell them. A cell becomes the float that NumPy gets by way of a double. */
#include <stdlib.h>
#include <strings.h>

#include "formats/csv/csv.h"

enum { MAX_DIGITS = 19, MAX_POWER = 22, MAX_SPELLING = 400 };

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

/* digits * 10^power. Both factors are exact, and so the result correctly rounded, if `digits` fits
 * in 53 bits. If not, it is a unit or two off, which can change the float only when the 29 bits
 * that are dropped lie next to a half. */
static bool scale_exactly(uint64_t digits, long power, float *out)
{
    static const double powers[MAX_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                 1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (labs(power) > MAX_POWER)
        return false;
    double number = power < 0 ? (double)digits / powers[-power] : (double)digits * powers[power];
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    *out = (float)number;
    return isfinite(*out) &&
           (digits >> 53 == 0 || labs((long)(bits & 0x1FFFFFFF) - 0x10000000) > 4);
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
        if (at == first || at - first > 3)
            return NULL;
        power += *sign == '-' ? -(long)exponent : (long)exponent;
    }
    return count && count <= MAX_DIGITS && scale_exactly(digits, power, out) ? at : NULL;
}

size_t csv_plain_cells(Cells *cells, char decimal, float *out, size_t count)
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
        else if (at == start || at - start > 15)
            break;
        if (!at || (at < end && *at != delimiter))
            break;
        out[done] = negative ? -number : number;
        cell = at < end ? at + 1 : NULL;
    }
    cells->at = cell;
    return done;
}

/* A copy in ASCII: with '-' for a minus sign, and an apostrophe for any blank between digits. */
static bool simplify(Bytes cell, char *out)
{
    static const struct {
        const char *spelling;
        char meaning;
    } symbols[] = {{"\xe2\x88\x92", '-'},
                   {"\xc2\xa0", '\''},
                   {"\xe2\x80\xaf", '\''},
                   {"\xe2\x80\x89", '\''},
                   {"\xe2\x80\x99", '\''},
                   {"\xa0", '\''},
                   {" ", '\''}};
    if (cell.size >= MAX_SPELLING)
        return false;
    while (cell.size) {
        size_t length = 1;
        char character = *(const char *)cell.data;
        for (size_t i = 0; !is_digit(character) && i < COUNT_OF(symbols); i++) {
            if (bytes_start_with(cell, symbols[i].spelling)) {
                length = strlen(symbols[i].spelling);
                character = symbols[i].meaning;
            }
        }
        if (!character || !strchr("0123456789+-.,'eE", character))
            return false;
        *out++ = character;
        cell = (Bytes){(const char *)cell.data + length, cell.size - length};
    }
    *out = '\0';
    return true;
}

/* The end of a start such as 1,234,567, or null if there is none. */
static char *after_groups(char *digits)
{
    size_t lead = strspn(digits, "0123456789");
    char *at = digits + lead, mark = *at;
    if (lead < 1 || lead > 3 || *digits == '0' || !mark || !strchr(".,'", mark))
        return NULL;
    for (; *at == mark; at += 4)
        if (strspn(at + 1, "0123456789") != 3)
            return NULL;
    return at;
}

static bool is_word(Bytes cell, const char *word)
{
    return cell.size == strlen(word) && strncasecmp(cell.data, word, cell.size) == 0;
}

Spelling csv_number(const Dialect *dialect, Bytes cell, double *number, char *mark)
{
    char text[MAX_SPELLING], *end;
    *mark = 0;
    *number = is_word(cell, "true");
    if (*number || is_word(cell, "false"))
        return SPELLS_NUMBER;
    if (!simplify(cell, text))
        return SPELLS_TEXT;
    char *digits = text + (*text == '-' || *text == '+'), *rest = after_groups(digits);
    char *first = strpbrk(digits, ".,'");
    /* 1,234 alone could be either, and proves nothing. */
    bool is_unclear =
        rest && first && rest == first + 4 && *first != '\'' && *rest != '.' && *rest != ',';
    if (is_unclear && (*rest || *first == (dialect->decimal ? dialect->decimal : '.')))
        rest = NULL;
    else if (is_unclear && !dialect->trusts_decimal)
        return SPELLS_AMBIGUOUS;
    char *kept = digits;
    for (const char *at = digits; *at; at++) {
        bool is_mark = *at == '.' || *at == ',';
        if (rest && at < rest && !is_digit(*at))
            continue;
        if (is_mark && !is_unclear)
            *mark = *at;
        *kept++ = is_mark ? '.' : *at;
    }
    *kept = '\0';
    *number = strtod(text, &end);
    return end != text && !*end ? SPELLS_NUMBER : SPELLS_TEXT;
}

double csv_plain_number(Bytes text)
{
    double number;
    char mark;
    return csv_number(&(Dialect){0}, text, &number, &mark) == SPELLS_NUMBER ? number : NAN;
}
