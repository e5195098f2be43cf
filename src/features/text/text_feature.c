/* A column of texts. A text is more than one value can hold, so its value is only a key, by which
 * whoever holds the rows finds its tokens again. */
#include "base/hash.h"
#include "features/feature.h"
#include "features/text/vocabulary_fit.h"

/* With the top bit of its exponent clear, any pattern of bits is a finite number. */
static bool read_text(const void *options, FeatureCell cell, double *value, Error *error)
{
    (void)options, (void)error;
    uint64_t bits = hash_text(cell.text, 0) & ~(UINT64_C(1) << 62);
    memcpy(value, &bits, sizeof *value);
    return true;
}

json_t *feature_text_fit(const void *options, const ColumnTally *tally, Error *error)
{
    return vocabulary_fit(options, &tally->text, error);
}

static void prepare(MemoryPool *pool, Feature *feature)
{
    const TextOptions *options = feature->options;
    Vocabulary *vocabulary = feature->state;
    vocabulary_prepare(pool, vocabulary, options);
    vocabulary->first_row = feature->first_index;
    feature->text = vocabulary;
    feature->width = vocabulary->width;
    feature->index_count = options->output_mode == TEXT_INT ? vocabulary->size : 0;
}

static bool is_unexpected(const Feature *feature, double value)
{
    (void)feature, (void)value;
    return false;
}

const FeatureType feature_text = {
    .component =
        {
            .name = "TextVectorization",
            .help = "A text, as the indices of its tokens or as an element for each token of the "
                    "vocabulary.",
            .options = {.size = sizeof(TextOptions),
                        .fields = text_option_fields,
                        .check = text_options_check},
        },
    .state = {.size = sizeof(Vocabulary), .fields = vocabulary_fields},
    .is_text = true,
    .read = read_text,
    .prepare = prepare,
    .is_unexpected = is_unexpected,
};
