#include "init/texts.h"

#include "data/sources/text_files.h"

enum {
    MAX_READ = 200,
    SHORT_BYTES = 200,          /* of the mean text: a sentence or two */
    MOST_SPELT_BYTES = 1 << 24, /* of all texts, if each character is to give several tokens */
    LEAST_TOKENS = 100,
    MOST_TOKENS = 15000,
};

/* Chinese, Japanese and Thai put no spaces between words. In UTF-8 their characters begin so. */
static bool begins_ideograph(uint8_t byte)
{
    return byte == 0xE0 || (byte >= 0xE3 && byte <= 0xE9);
}

void text_survey_add(TextSurvey *survey, Bytes text)
{
    const uint8_t *bytes = text.data;
    survey->count++;
    survey->bytes += text.size;
    for (size_t i = 0; i < text.size; i++) {
        survey->spaces += bytes[i] == ' ';
        survey->ideographs += begins_ideograph(bytes[i]);
    }
}

static bool lacks_spaces(const TextSurvey *survey)
{
    enum { LONGEST_WORD = 10 };
    return survey->ideographs > LONGEST_WORD * survey->spaces;
}

bool text_survey_has_words(const TextSurvey *survey, size_t words)
{
    enum { IDEOGRAPHS_A_WORD = 2 };
    size_t found = lacks_spaces(survey) ? survey->ideographs / IDEOGRAPHS_A_WORD
                                        : survey->spaces + survey->count;
    return found >= words * survey->count;
}

/* A short text has few words to go by, and runs of characters let it share those with other forms
 * and misspellings. Beside other columns, rare tokens would only be learnt by heart. */
const char *texts_feature(MemoryPool *pool, const TextSurvey *survey, size_t rows, bool is_alone)
{
    enum { ROWS_A_TOKEN = 5 };
    size_t mean_bytes = survey->bytes / size_max(survey->count, 1);
    const char *tokens = "ngrams: 2";
    if (lacks_spaces(survey))
        tokens = "split: character, ngrams: 2";
    else if (is_alone && mean_bytes <= SHORT_BYTES && rows * mean_bytes <= MOST_SPELT_BYTES)
        tokens = "split: character, ngrams: [2, 3, 4, 5]";
    size_t most =
        is_alone ? MOST_TOKENS : size_min(size_max(rows / ROWS_A_TOKEN, LEAST_TOKENS), MOST_TOKENS);
    return pool_printf(pool,
                       "{type: TextVectorization, output_mode: multi_hot, %s, max_tokens: %zu}",
                       tokens, most);
}

bool texts_describe(Draft *draft, const DataSource *source, Error *error)
{
    TextSurvey survey = {0};
    size_t count = size_min(source->rows, MAX_READ);
    for (size_t i = 0; i < count; i++) {
        MemoryPool scratch = {0};
        Bytes text;
        bool ok = text_file_read(&scratch, source->names[i * source->rows / count], &text, error);
        if (ok)
            text_survey_add(&survey, text);
        pool_free(&scratch);
        if (!ok)
            return false;
    }
    draft->problem.input = INPUT_TEXT;
    draft_line(draft, NULL, "      features:");
    draft_line(draft, NULL, "        text: %s",
               texts_feature(draft->pool, &survey, source->rows, true));
    return true;
}
