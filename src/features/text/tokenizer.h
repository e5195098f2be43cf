/* Cuts a text into the tokens of Keras's TextVectorization. As there, case, punctuation and
 * whitespace are those of ASCII. Nothing here allocates: a token is a stretch of the text, which is
 * standardized as it is read. */
#pragma once

#include "formats/bytes.h"

typedef enum TextStandardize {
    TEXT_AS_WRITTEN,
    TEXT_LOWER,
    TEXT_STRIP_PUNCTUATION,
    TEXT_LOWER_AND_STRIP_PUNCTUATION,
} TextStandardize;

/* What a unit of text is: all of it, a word or a character of UTF-8. */
typedef enum TextSplit { TEXT_SPLIT_NONE, TEXT_SPLIT_WHITESPACE, TEXT_SPLIT_CHARACTER } TextSplit;

enum { TEXT_MAX_NGRAM = 16 };

typedef struct Tokenizer {
    TextStandardize standardize;
    TextSplit split;
    size_t widths[TEXT_MAX_NGRAM], width_count; /* the n of each kind of n-gram */
    uint8_t kept[UINT8_MAX + 1];                /* what each byte becomes; 0 if it is dropped */
} Tokenizer;

/* Fills in `kept`, once the rest is set. */
void tokenizer_prepare(Tokenizer *tokenizer);

/* One unit or several in a row, from the first byte that is kept. Its spelling is never empty, and
 * has one space between units. */
typedef struct Token {
    const Tokenizer *tokenizer;
    const uint8_t *start, *end;
} Token;

/* Gives all the n-grams of the first width, then all those of the next. */
typedef struct TokenStream {
    const Tokenizer *tokenizer;
    const uint8_t *start, *end;
    size_t width_index;
    const uint8_t *after_first, *after_last; /* of the latest n-gram's units; null before one */
} TokenStream;

TokenStream token_stream(const Tokenizer *tokenizer, Bytes text);

/* False after the last. */
bool token_next(TokenStream *stream, Token *token);

/* The two agree if the token has that spelling. */
uint32_t token_hash(Token token);
uint32_t token_hash_spelling(const char *spelling);

bool token_is_spelt(Token token, const char *spelling);

/* Returns the length of its spelling, and writes that with a zero after it unless `out` is null. */
size_t token_spell(Token token, char *out);
