/* A fitted TextVectorization: from tokens to Keras's indices, and back. Its life is
 *
 *     token_counts_add for each training text -> vocabulary_fit -> JSON, kept in the record
 *     record_read with vocabulary_fields -> vocabulary_prepare -> look up and encode
 *
 * Once it is prepared, any thread may use it, and nothing allocates.
 */
#pragma once

#include "features/encoded_sample.h"
#include "features/text/text_options.h"
#include "features/text/token_table.h"

#define VOCABULARY_OTHER "[UNK]" /* stands for every token that has no index of its own */

typedef struct Vocabulary {
    List vocabulary;  /* of text: the tokens from text_first_index on */
    List idf_weights; /* of double: for TEXT_TF_IDF, one an index */
    long longest;     /* of the training texts, in tokens */

    const TextOptions *options;
    TokenTable table;
    size_t size;      /* how many indices there are */
    size_t width;     /* of an encoded text */
    size_t first_row; /* of a shared Embedding: added to each encoded index but padding's */
} Vocabulary;

extern const Field vocabulary_fields[];

/* The vocabulary refers to `options`. */
void vocabulary_prepare(MemoryPool *pool, Vocabulary *vocabulary, const TextOptions *options);

size_t vocabulary_index(const Vocabulary *vocabulary, Token token);

/* Of an index below `size`; empty for padding. */
const char *vocabulary_token(const Vocabulary *vocabulary, size_t index);

/* Writes a text to the `width` values of `sample` that begin at `first`. */
void vocabulary_encode(const Vocabulary *vocabulary, Bytes text, size_t first,
                       EncodedSample *sample);

/* The same in steps, for those who keep a text as its indices: how many tokens count, and what the
 * token at one position adds. */
size_t vocabulary_most_tokens(const Vocabulary *vocabulary);
void vocabulary_put(const Vocabulary *vocabulary, size_t position, size_t index, size_t first,
                    EncodedSample *sample);
