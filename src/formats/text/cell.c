#include "formats/text/cell.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text/text.h"

#define DIGITS "0123456789"
#define SEPARATORS ".,'"

enum { MAX_SPELLING = 400, GROUP_DIGITS = 3 };

/* A copy in ASCII: with '-' for a minus sign, and an apostrophe for any blank between digits. False
 * if the cell has a character that no number has. */
static bool simplify(Bytes cell, char out[MAX_SPELLING])
{
    static const struct {
        const char *spelling;
        char meaning;
    } symbols[] = {
        {"\xe2\x88\x92", '-'},  /* minus sign */
        {"\xc2\xa0", '\''},     /* no-break space */
        {"\xe2\x80\xaf", '\''}, /* narrow no-break space */
        {"\xe2\x80\x89", '\''}, /* thin space */
        {"\xe2\x80\x99", '\''}, /* right single quotation mark */
        {"\xa0", '\''},         /* no-break space in Windows-1252 */
        {" ", '\''},
    };
    if (cell.size >= MAX_SPELLING)
        return false;
    while (cell.size) {
        size_t length = 1;
        char character = *(const char *)cell.data;
        for (size_t i = 0; !isdigit((unsigned char)character) && i < COUNT_OF(symbols); i++) {
            if (bytes_start_with(cell, symbols[i].spelling)) {
                length = strlen(symbols[i].spelling);
                character = symbols[i].meaning;
            }
        }
        if (!character || !strchr(DIGITS SEPARATORS "+-eE", character))
            return false;
        *out++ = character;
        cell = bytes_after(cell, length);
    }
    *out = '\0';
    return true;
}

/* The end of a start such as 1,234,567, or null if there is none. */
static const char *after_groups(const char *digits)
{
    size_t lead = strspn(digits, DIGITS);
    const char *at = digits + lead;
    char separator = *at;
    if (lead < 1 || lead > GROUP_DIGITS || *digits == '0')
        return NULL;
    if (!separator || !strchr(SEPARATORS, separator))
        return NULL;
    for (; *at == separator; at += 1 + GROUP_DIGITS)
        if (strspn(at + 1, DIGITS) != GROUP_DIGITS)
            return NULL;
    return at;
}

static bool is_point_or_comma(char character)
{
    return character == '.' || character == ',';
}

/* Rewrites `digits` for strtod: drops the separators before `groups_end`, which may be null, and
 * makes the decimal mark a point. Returns the mark as it was, or 0. */
static char remove_groups(char *digits, const char *groups_end)
{
    char mark = 0, *kept = digits;
    for (const char *at = digits; *at; at++) {
        if (groups_end && at < groups_end && !isdigit((unsigned char)*at))
            continue;
        if (is_point_or_comma(*at))
            mark = *at;
        *kept++ = is_point_or_comma(*at) ? '.' : *at;
    }
    *kept = '\0';
    return mark;
}

static bool is_word(Bytes cell, const char *word)
{
    return cell.size == strlen(word) && strncasecmp(cell.data, word, cell.size) == 0;
}

CellNumber cell_parse_number(Bytes cell, DecimalMark decimal)
{
    const CellNumber not_a_number = {.spelling = SPELLS_TEXT, .value = NAN};
    if (is_word(cell, "true"))
        return (CellNumber){.spelling = SPELLS_NUMBER, .value = 1};
    if (is_word(cell, "false"))
        return (CellNumber){.spelling = SPELLS_NUMBER, .value = 0};
    char text[MAX_SPELLING];
    if (!simplify(cell, text))
        return not_a_number;

    char *digits = text + (*text == '-' || *text == '+');
    const char *groups_end = after_groups(digits);
    const char *separator = digits + strspn(digits, DIGITS);
    /* With one group and no other mark, as in 1,234, it could be either, and proves nothing. */
    bool is_unclear = groups_end && groups_end == separator + 1 + GROUP_DIGITS &&
                      is_point_or_comma(*separator) && !is_point_or_comma(*groups_end);
    if (is_unclear) {
        bool is_mark = *separator == (decimal.symbol ? decimal.symbol : '.');
        bool is_decimal = *groups_end || (is_mark && !decimal.is_doubtful);
        if (is_decimal)
            groups_end = NULL;
        else if (!decimal.is_certain)
            return (CellNumber){.spelling = SPELLS_AMBIGUOUS, .value = NAN};
    }
    char mark = remove_groups(digits, groups_end);

    char *end;
    double value = strtod(text, &end);
    if (end == text || *end)
        return not_a_number;
    return (CellNumber){
        .spelling = SPELLS_NUMBER, .value = value, .proven_mark = is_unclear ? 0 : mark};
}

/* Without a last space, be it an ordinary or a no-break one. */
static size_t trimmed_size(const char *text, size_t size)
{
    static const char no_break[] = "\xc2\xa0";
    if (size >= strlen(no_break) && text_starts_with(text + size - strlen(no_break), no_break))
        return size - strlen(no_break);
    return size - (size && text[size - 1] == ' ');
}

CellNumber cell_parse_amount(Bytes cell, const char *unit, DecimalMark decimal)
{
    if (!unit || cell.size >= MAX_SPELLING)
        return cell_parse_number(cell, decimal);
    char text[MAX_SPELLING];
    memcpy(text, cell.data, cell.size);
    text[cell.size] = '\0';
    char *start = text + (*text == '-' || *text == '+');
    if (text_starts_with(start, unit)) {
        const char *digits = start + strlen(unit);
        digits += *digits == ' ';
        memmove(start, digits, strlen(digits) + 1);
    } else if (text_ends_with(text, unit)) {
        text[trimmed_size(text, strlen(text) - strlen(unit))] = '\0';
    }
    return cell_parse_number(bytes_of_text(text), decimal);
}

double cell_to_number(Bytes cell)
{
    return cell_parse_number(cell, (DecimalMark){0}).value;
}

const char *const cell_missing_marks[] = {"",    "NA",   "N/A",  "#N/A", "NaN",
                                          "nan", "NULL", "null", "?",    NULL};

bool cell_is_missing(Bytes cell)
{
    for (const char *const *mark = cell_missing_marks; *mark; mark++)
        if (bytes_equal(cell, bytes_of_text(*mark)))
            return true;
    return false;
}
