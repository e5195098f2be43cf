#include "features/text/tokenizer.h"

#define PUNCTUATION "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"

/* FNV-1a, which takes a byte at a time as a spelling gives them. */
#define HASH_START 0xcbf29ce484222325U
#define HASH_PRIME 0x100000001b3U

void tokenizer_prepare(Tokenizer *tokenizer)
{
    bool does_both = tokenizer->standardize == TEXT_LOWER_AND_STRIP_PUNCTUATION;
    bool lowers = does_both || tokenizer->standardize == TEXT_LOWER;
    bool strips = does_both || tokenizer->standardize == TEXT_STRIP_PUNCTUATION;
    for (int byte = 0; byte <= UINT8_MAX; byte++) {
        bool is_upper = byte >= 'A' && byte <= 'Z';
        tokenizer->kept[byte] = (uint8_t)(lowers && is_upper ? byte - 'A' + 'a' : byte);
    }
    for (const char *mark = PUNCTUATION; strips && *mark; mark++)
        tokenizer->kept[(uint8_t)*mark] = 0;
}

static bool parts_words(const Tokenizer *tokenizer, uint8_t byte)
{
    bool is_space = byte == ' ' || (byte >= '\t' && byte <= '\r');
    return is_space && tokenizer->split == TEXT_SPLIT_WHITESPACE;
}

static bool continues_character(uint8_t byte)
{
    return (byte & 0xC0) == 0x80;
}

/* Where the next unit begins, or `end`. */
static const uint8_t *unit_start(const Tokenizer *tokenizer, const uint8_t *at, const uint8_t *end)
{
    while (at < end && (!tokenizer->kept[*at] || parts_words(tokenizer, *at)))
        at++;
    return at;
}

static const uint8_t *unit_end(const Tokenizer *tokenizer, const uint8_t *start, const uint8_t *end)
{
    const uint8_t *at = start + 1;
    if (tokenizer->split == TEXT_SPLIT_CHARACTER)
        while (at < end && continues_character(*at))
            at++;
    else
        while (at < end && !parts_words(tokenizer, *at))
            at++;
    return at;
}

TokenStream token_stream(const Tokenizer *tokenizer, Bytes text)
{
    const uint8_t *start = text.size ? text.data : "";
    return (TokenStream){.tokenizer = tokenizer, .start = start, .end = start + text.size};
}

/* Moves `*at` past one more unit, and returns where that began; null if there is none. */
static const uint8_t *pass_unit(const TokenStream *stream, const uint8_t **at)
{
    const uint8_t *start = unit_start(stream->tokenizer, *at, stream->end);
    if (start == stream->end)
        return NULL;
    *at = unit_end(stream->tokenizer, start, stream->end);
    return start;
}

/* Puts the two ends of the window n - 1 units apart. */
static void begin_width(TokenStream *stream)
{
    stream->after_first = stream->after_last = stream->start;
    for (size_t i = 1; i < stream->tokenizer->widths[stream->width_index]; i++)
        pass_unit(stream, &stream->after_last);
}

bool token_next(TokenStream *stream, Token *token)
{
    for (; stream->width_index < stream->tokenizer->width_count; stream->width_index++) {
        if (!stream->after_first)
            begin_width(stream);
        if (pass_unit(stream, &stream->after_last)) {
            *token = (Token){.tokenizer = stream->tokenizer,
                             .start = pass_unit(stream, &stream->after_first),
                             .end = stream->after_last};
            return true;
        }
        stream->after_first = NULL;
    }
    return false;
}

typedef struct Speller {
    Token rest;
    bool is_within_unit;
} Speller;

/* The next byte of the spelling, or 0 after the last. */
static inline uint8_t spell_next(Speller *speller)
{
    const Tokenizer *tokenizer = speller->rest.tokenizer;
    for (; speller->rest.start < speller->rest.end; speller->rest.start++) {
        uint8_t byte = tokenizer->kept[*speller->rest.start];
        if (!byte)
            continue;
        bool is_between = parts_words(tokenizer, byte);
        bool is_another = tokenizer->split == TEXT_SPLIT_CHARACTER && !continues_character(byte);
        if (speller->is_within_unit && (is_between || is_another)) {
            speller->is_within_unit = false;
            return ' ';
        }
        if (is_between)
            continue;
        speller->is_within_unit = true;
        speller->rest.start++;
        return byte;
    }
    return 0;
}

static uint32_t fold_hash(uint64_t hash)
{
    return (uint32_t)(hash ^ hash >> 32);
}

uint32_t token_hash(Token token)
{
    Speller speller = {.rest = token};
    uint64_t hash = HASH_START;
    for (uint8_t byte = spell_next(&speller); byte; byte = spell_next(&speller))
        hash = (hash ^ byte) * HASH_PRIME;
    return fold_hash(hash);
}

uint32_t token_hash_spelling(const char *spelling)
{
    uint64_t hash = HASH_START;
    for (; *spelling; spelling++)
        hash = (hash ^ (uint8_t)*spelling) * HASH_PRIME;
    return fold_hash(hash);
}

bool token_is_spelt(Token token, const char *spelling)
{
    Speller speller = {.rest = token};
    for (; *spelling; spelling++)
        if (spell_next(&speller) != (uint8_t)*spelling)
            return false;
    return !spell_next(&speller);
}

size_t token_spell(Token token, char *out)
{
    Speller speller = {.rest = token};
    for (size_t length = 0;; length++) {
        uint8_t byte = spell_next(&speller);
        if (out)
            out[length] = (char)byte;
        if (!byte)
            return length;
    }
}
