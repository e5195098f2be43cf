/* The options of Keras's TextVectorization. */
#pragma once

#include "features/text/tokenizer.h"
#include "spec/field.h"

typedef enum TextOutput { TEXT_INT, TEXT_MULTI_HOT, TEXT_COUNT, TEXT_TF_IDF } TextOutput;

/* A number that was left out is negative. */
typedef struct TextOptions {
    long max_tokens;
    TextStandardize standardize;
    TextSplit split;
    const Tree *ngrams;
    TextOutput output_mode;
    long output_sequence_length;
    bool pad_to_max_tokens;
    const Tree *vocabulary; /* a list, the path of a file, or null to learn one */
    List idf_weights;       /* of double */

    Tokenizer tokenizer;
} TextOptions;

/* The parts of the Record that reads a TextOptions. */
extern const Field text_option_fields[];
bool text_options_check(void *options, const Tree *written, Error *error);

/* The index of the first token. Before it come padding, for TEXT_INT, and then all other tokens. */
static inline size_t text_first_index(const TextOptions *options)
{
    return options->output_mode == TEXT_INT ? 2 : 1;
}
