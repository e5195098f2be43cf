#include "init/cell_pattern.h"

#include <math.h>

#include "base/text/text.h"
#include "formats/text/date.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define CURRENCIES "$€£¥₹"

static const char *const signs[] = {"$", "€", "£", "¥", "₹", "%"};

static const char *const formats[] = {DATE_SHORT_FORMATS, "%H:%M:%S", "%H:%M", "%I:%M %p"};

/* A sign, or a last word after a space, as in 12 kg. Without the space it may be a code: 12a. */
static const char *find_unit(MemoryPool *pool, const char *text)
{
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(text, signs[i]))
            return signs[i];
    const char *space = strrchr(text, ' ');
    bool ends_in_word = space && space[1] && !space[1 + strspn(space + 1, LETTERS "/")];
    return ends_in_word ? pool_text(pool, space + 1) : NULL;
}

static bool fits_unit(CellPattern *pattern, const char *text, DecimalMark decimal)
{
    CellNumber number = cell_parse_amount(bytes_of_text(text), pattern->unit, decimal);
    if (number.spelling == SPELLS_AMBIGUOUS) {
        pattern->unclear++;
        return true;
    }
    pattern->has_fractions |= number.value != floor(number.value);
    return isfinite((float)number.value);
}

static bool fits_formats(CellPattern *pattern, const char *text)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        bool is_open = pattern->formats & 1U << i;
        if (is_open && date_parse_format(text, formats[i]).spelling == DATE_NONE)
            pattern->formats &= ~(1U << i);
    }
    return pattern->formats != 0;
}

bool cell_pattern_offer(MemoryPool *pool, CellPattern *pattern, const char *text,
                        DecimalMark decimal)
{
    if (pattern->is_broken || !strpbrk(text, DIGITS) || text_equal(text, "#DIV/0!"))
        return false;
    if (!pattern->count) {
        pattern->formats = (1U << COUNT_OF(formats)) - 1;
        pattern->unit = fits_formats(pattern, text) ? NULL : find_unit(pool, text);
    }
    bool fits = pattern->unit ? fits_unit(pattern, text, decimal) : fits_formats(pattern, text);
    pattern->count += fits;
    pattern->is_broken = !fits;
    return fits;
}

const char *cell_pattern_format(const CellPattern *pattern)
{
    return formats[__builtin_ctz(pattern->formats)];
}

bool cell_pattern_has_rival_formats(const CellPattern *pattern)
{
    return __builtin_popcount(pattern->formats) > 1;
}

bool cell_pattern_groups_thousands(const CellPattern *pattern)
{
    bool is_money = pattern->unit && strstr(CURRENCIES, pattern->unit);
    return is_money && pattern->unclear && !pattern->is_broken && !pattern->has_fractions;
}
