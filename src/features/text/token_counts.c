#include "features/text/token_counts.h"

enum {
    CHECK_EVERY = 1 << 20, /* different tokens */
    BYTES_A_TOKEN = 160,   /* its spelling, its count and its slots, with their room to grow */
};

static bool add_token(TokenCounts *counts, Token token, Error *error)
{
    size_t count = counts->table.count;
    if (count && count % CHECK_EVERY == 0 &&
        !memory_check(count * BYTES_A_TOKEN, "the different tokens of the texts", error)) {
        error_append(error, "; use shorter ngrams, or give a vocabulary");
        return false;
    }
    char *spelling = pool_alloc(&counts->pool, token_spell(token, NULL) + 1, 1);
    token_spell(token, spelling);
    token_table_add(&counts->pool, &counts->table, spelling);
    POOL_PUSH(&counts->pool, counts->items, count, (TokenCount){0});
    return true;
}

bool token_counts_add(TokenCounts *counts, const Tokenizer *tokenizer, Bytes text, Error *error)
{
    counts->texts++;
    size_t length = 0;
    Token token;
    for (TokenStream stream = token_stream(tokenizer, text); token_next(&stream, &token);
         length++) {
        size_t number = token_table_find(&counts->table, token);
        if (number == TOKEN_ABSENT) {
            number = counts->table.count;
            if (!add_token(counts, token, error))
                return false;
        }
        TokenCount *count = &counts->items[number];
        count->uses++;
        count->texts += count->latest_text != counts->texts;
        count->latest_text = counts->texts;
    }
    counts->longest = size_max(counts->longest, length);
    return true;
}
