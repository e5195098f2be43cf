#include "spec/tidy.h"

#include <stdlib.h>

#include "base/text/text.h"
#include "base/text/unicode.h"

#define NO_BREAK_SPACE "\xc2\xa0"
#define HEX_DIGITS "0123456789abcdefABCDEF"

enum {
    ESCAPE_LENGTH = sizeof "\\ud83d" - 1,
    HIGH_SURROGATES = 0xD800,
    LOW_SURROGATES = 0xDC00,
    SURROGATE_COUNT = 0x400, /* of each kind */
    FIRST_PAIRED = 0x10000,
};

/* A zero, which is the start or the end of the text, counts too. */
static bool is_one_of(char character, const char *characters)
{
    return strchr(characters, character) != NULL;
}

/* The place of an escape such as \ud83d among the surrogates that begin with `first`, or -1. */
static long read_surrogate(const char *at, long first)
{
    if (!text_starts_with(at, "\\u"))
        return -1;
    ShortText digits = short_printf("%.4s", at + strlen("\\u"));
    if (digits.text[strspn(digits.text, HEX_DIGITS)])
        return -1;
    long index = strtol(digits.text, NULL, 16) - first;
    return index >= 0 && index < SURROGATE_COUNT ? index : -1;
}

/* Each copy_ function adds what begins at `at` to `out`, and returns its end. */
static const char *copy_escape(Text *out, const char *at)
{
    long high = read_surrogate(at, HIGH_SURROGATES);
    long low = high < 0 ? -1 : read_surrogate(at + ESCAPE_LENGTH, LOW_SURROGATES);
    if (low >= 0) {
        text_printf(out, "\\U%08lX", FIRST_PAIRED + high * SURROGATE_COUNT + low);
        return at + ESCAPE_LENGTH + ESCAPE_LENGTH;
    }
    size_t length = strnlen(at, 2);
    text_write(out, at, length);
    return at + length;
}

static const char *copy_quoted(Text *out, const char *at)
{
    char quote = *at;
    text_write(out, at++, 1);
    while (*at && *at != quote) {
        if (*at == '\\' && quote == '"')
            at = copy_escape(out, at);
        else
            text_write(out, at++, 1);
    }
    if (*at)
        text_write(out, at++, 1);
    return at;
}

static const char *copy_comment(Text *out, const char *at)
{
    size_t length = strcspn(at, "\r\n");
    text_write(out, at, length);
    return at + length;
}

static const char *copy_no_break_spaces(Text *out, const char *at, char before)
{
    const char *end = at;
    do
        end += strlen(NO_BREAK_SPACE);
    while (text_starts_with(end, NO_BREAK_SPACE));
    bool is_in_word = !is_one_of(before, " \t\r\n:,-[]{}\"'") && !is_one_of(*end, " \t\r\n:,#[]{}");
    do {
        text_add(out, is_in_word ? NO_BREAK_SPACE : " ");
        at += strlen(NO_BREAK_SPACE);
    } while (at < end);
    return end;
}

static bool bytes_have(Bytes bytes, const char *text)
{
    bool has_start = memchr(bytes.data, *text, bytes.size) != NULL; /* far faster, and rare */
    return has_start && memmem(bytes.data, bytes.size, text, strlen(text));
}

Bytes tidy_yaml(MemoryPool *pool, Bytes yaml)
{
    /* UTF-16 is left as it is, and so is whatever libyaml will refuse. */
    if (!yaml.size || memchr(yaml.data, 0, yaml.size) || !unicode_is_valid(yaml.data, yaml.size))
        return yaml;
    if (!bytes_have(yaml, NO_BREAK_SPACE) && !bytes_have(yaml, "\\u"))
        return yaml;
    Text out = {0};
    char before = 0, last_mark = 0; /* the previous character, and the previous that is no blank */
    const char *at = pool_printf(pool, "%.*s", (int)yaml.size, (const char *)yaml.data);
    while (*at) {
        if (text_starts_with(at, NO_BREAK_SPACE))
            at = copy_no_break_spaces(&out, at, before);
        else if (*at == '#' && is_one_of(before, " \t\r\n"))
            at = copy_comment(&out, at);
        else if (is_one_of(*at, "\"'") && is_one_of(last_mark, "\r\n:,-[{"))
            at = copy_quoted(&out, at);
        else
            text_write(&out, at++, 1);
        before = text_get(&out)[out.length - 1];
        if (!is_one_of(before, " \t"))
            last_mark = before;
    }
    size_t size = out.length;
    return (Bytes){text_finish(&out, pool), size};
}
