/* JSON to a tree, as RFC 8259 has it. Jansson cannot do this for the library: it survives a failed
 * allocation only by a hook, and that belongs to the whole process. Nor can libyaml, since its YAML
 * is no superset of JSON: in a category's name, it refuses U+007F and makes a space of U+0085. */
#include "spec/json_parse.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "base/text/name_table.h"
#include "base/text/unicode.h"

enum {
    UNIT_DIGITS = 4, /* of an escape such as \u00e9 */
    HIGH_SURROGATES = 0xD800,
    LOW_SURROGATES = 0xDC00,
    SURROGATE_COUNT = 0x400, /* of each kind */
    FIRST_PAIRED = 0x10000,
};

typedef struct JsonParser {
    MemoryPool *pool;
    Place place;
    const char *at, *end; /* a zero stands at the end */
    const char *problem;
} JsonParser;

static void *refuse(JsonParser *parser, const char *problem)
{
    parser->problem = problem;
    return NULL;
}

static void skip_blanks(JsonParser *parser)
{
    while (*parser->at == ' ' || *parser->at == '\n' || *parser->at == '\t' || *parser->at == '\r')
        parser->at++;
}

/* Moves past blanks, and then past `mark` if it comes next. */
static bool take(JsonParser *parser, char mark)
{
    skip_blanks(parser);
    if (*parser->at != mark)
        return false;
    parser->at++;
    return true;
}

/* The UTF-16 unit of an escape such as \u00e9, or -1. */
static long take_unit(JsonParser *parser)
{
    char digits[UNIT_DIGITS + 1] = "";
    if (!text_starts_with(parser->at, "\\u"))
        return -1;
    const char *first = parser->at + strlen("\\u");
    memcpy(digits, first, strnlen(first, UNIT_DIGITS));
    if (strspn(digits, "0123456789abcdefABCDEF") != UNIT_DIGITS)
        return -1;
    parser->at = first + UNIT_DIGITS;
    return strtol(digits, NULL, 16);
}

/* The character that an escape stands for; below 1 if there is none that a text may hold. */
static long take_escape(JsonParser *parser)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = parser->at[1] ? strchr(letters, parser->at[1]) : NULL;
    if (letter) {
        parser->at += 2;
        return meanings[letter - letters];
    }
    long unit = take_unit(parser);
    if (unit < HIGH_SURROGATES || unit >= LOW_SURROGATES + SURROGATE_COUNT)
        return unit;
    long low = take_unit(parser) - LOW_SURROGATES;
    if (unit >= LOW_SURROGATES || low < 0 || low >= SURROGATE_COUNT)
        return -1;
    return FIRST_PAIRED + (unit - HIGH_SURROGATES) * SURROGATE_COUNT + low;
}

/* From after its opening quote. No escape is shorter than what it stands for. */
static char *parse_string(JsonParser *parser)
{
    const char *close = parser->at;
    while ((unsigned char)*close >= ' ' && *close != '"')
        close += close[0] == '\\' && close[1] ? 2 : 1;
    if (*close != '"')
        return refuse(parser, "a string has no end on its line");
    size_t size = (size_t)(close - parser->at);
    if (!unicode_is_valid(parser->at, size))
        return refuse(parser, "a string is not UTF-8");
    char *text = pool_alloc(parser->pool, size + 1, 1), *out = text;
    while (parser->at < close) {
        const char *escape = memchr(parser->at, '\\', (size_t)(close - parser->at));
        const char *plain_end = escape ? escape : close;
        out = mempcpy(out, parser->at, (size_t)(plain_end - parser->at));
        parser->at = plain_end;
        if (!escape)
            break;
        long code = take_escape(parser);
        if (code < 1)
            return refuse(parser, "a string has an invalid escape");
        out += unicode_encode(code, out);
    }
    parser->at++;
    return text;
}

/* Null if no digit stands at `at`. */
static const char *after_digits(const char *at)
{
    size_t count = strspn(at, "0123456789");
    return count ? at + count : NULL;
}

static const char *after_number(const char *at)
{
    at += *at == '-';
    at = *at == '0' ? at + 1 : after_digits(at);
    if (at && *at == '.')
        at = after_digits(at + 1);
    if (at && (*at == 'e' || *at == 'E'))
        at = after_digits(at + 1 + (at[1] == '-' || at[1] == '+'));
    return at;
}

static const Tree *parse_word(JsonParser *parser)
{
    static const char *const words[] = {"true", "false", "null"};
    const char *start = parser->at, *end = after_number(start);
    for (size_t i = 0; !end && i < COUNT_OF(words); i++)
        if (text_starts_with(start, words[i]))
            end = start + strlen(words[i]);
    if (!end)
        return refuse(parser, "a value is missing");
    parser->at = end;
    Tree *scalar = tree_new(parser->pool, *start == 'n' ? TREE_NULL : TREE_SCALAR, parser->place);
    size_t size = (size_t)(end - start);
    scalar->text = memcpy(pool_alloc(parser->pool, size + 1, 1), start, size);
    return scalar;
}

static const Tree *parse_value(JsonParser *parser, size_t depth);

static const Tree *parse_array(JsonParser *parser, size_t depth)
{
    Tree *list = tree_new(parser->pool, TREE_LIST, parser->place);
    if (take(parser, ']'))
        return list;
    do {
        const Tree *item = parse_value(parser, depth + 1);
        if (!item)
            return NULL;
        tree_add(parser->pool, list, NULL, item);
    } while (take(parser, ','));
    return take(parser, ']') ? list : refuse(parser, "a ',' or a ']' is missing");
}

static const Tree *parse_object(JsonParser *parser, size_t depth)
{
    Tree *map = tree_new(parser->pool, TREE_MAP, parser->place);
    NameTable keys = {0};
    if (take(parser, '}'))
        return map;
    do {
        const char *key =
            take(parser, '"') ? parse_string(parser) : refuse(parser, "a key is missing");
        if (!key)
            return NULL;
        if (name_table_add(parser->pool, &keys, key, map->count) != map->count)
            return refuse(parser, "duplicate object key");
        if (!take(parser, ':'))
            return refuse(parser, "a ':' is missing");
        const Tree *value = parse_value(parser, depth + 1);
        if (!value)
            return NULL;
        tree_add(parser->pool, map, key, value);
    } while (take(parser, ','));
    return take(parser, '}') ? map : refuse(parser, "a ',' or a '}' is missing");
}

static const Tree *parse_value(JsonParser *parser, size_t depth)
{
    if (depth > TREE_MAX_DEPTH)
        return refuse(parser, "it is nested too deeply");
    if (take(parser, '{'))
        return parse_object(parser, depth);
    if (take(parser, '['))
        return parse_array(parser, depth);
    if (!take(parser, '"'))
        return parse_word(parser);
    Tree *scalar = tree_new(parser->pool, TREE_SCALAR, parser->place);
    scalar->is_text = true;
    scalar->text = parse_string(parser);
    return scalar->text ? scalar : NULL;
}

const Tree *tree_parse_json(MemoryPool *pool, Bytes json, Place place, Error *error)
{
    const char *start = json.data;
    JsonParser parser = {.pool = pool, .place = place, .at = start, .end = start + json.size};
    const Tree *tree = parse_value(&parser, 0);
    if (tree) {
        skip_blanks(&parser);
        if (parser.at != parser.end)
            tree = refuse(&parser, "more follows its end");
    }
    if (!tree)
        error_set(error, STATUS_DATA, "%s, near byte %zu", parser.problem,
                  (size_t)(parser.at - start));
    return tree;
}

double tree_json_number(const Tree *tree)
{
    if (!tree || tree->kind != TREE_SCALAR || tree->is_text)
        return NAN;
    char *end;
    double number = strtod(tree->text, &end);
    return *end ? NAN : number;
}

bool tree_json_count(const Tree *tree, size_t *count)
{
    *count = 0;
    if (!tree || tree->kind != TREE_SCALAR || tree->is_text)
        return false;
    char *end;
    long long number = strtoll(tree->text, &end, 10);
    if (*end || number < 0 || number == LLONG_MAX)
        return false;
    *count = (size_t)number;
    return true;
}

const char *tree_json_string(const Tree *tree, const char *fallback)
{
    return tree && tree->kind == TREE_SCALAR && tree->is_text ? tree->text : fallback;
}
