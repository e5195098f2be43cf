/* A column of names, each of which gets a place. A cell's value is a hash of its text, so that it
 * can be read before there is a vocabulary. */
#include <float.h>
#include <stdlib.h>

#include "base/hash.h"
#include "features/feature.h"

/* The vocabulary follows these, with its commonest token first. */
enum { PLACE_GAP, PLACE_OTHER, RESERVED_PLACES };

enum { MAX_ONE_HOT = 10000 };

#define OPEN_SHARE 0.1 /* of the rows: see expects_others */

typedef enum CategoryOutput { CATEGORY_ONE_HOT, CATEGORY_INT } CategoryOutput;

typedef struct CategoryOptions {
    long max_tokens, min_count;
    CategoryOutput output_mode;
} CategoryOptions;

typedef struct TokenPlace {
    double value;
    size_t place;
} TokenPlace;

typedef struct CategoryState {
    List vocabulary; /* of text */
    bool expects_gaps, expects_others;
    TokenPlace *places; /* by rising value */
} CategoryState;

typedef struct CountedToken {
    const char *text;
    json_int_t count;
} CountedToken;

/* As many bits as a double holds exactly. */
static double value_of_token(const char *text)
{
    return (double)(hash_text(text, 0) >> (64 - DBL_MANT_DIG));
}

static bool read_category(const void *options, FeatureCell cell, double *value, Error *error)
{
    (void)options, (void)error;
    *value = value_of_token(cell.text);
    return true;
}

static int compare_by_count(const void *a, const void *b)
{
    const CountedToken *left = a, *right = b;
    if (left->count != right->count)
        return left->count > right->count ? -1 : 1;
    return strcmp(left->text, right->text);
}

static json_t *choose_vocabulary(const CategoryOptions *options, const ColumnTally *tally)
{
    CountedToken *tokens = memory_new(json_object_size(tally->tokens) + 1, sizeof *tokens);
    size_t count = 0;
    const char *text;
    json_t *seen;
    json_object_foreach (tally->tokens, text, seen)
        if (json_integer_value(seen) >= options->min_count)
            tokens[count++] = (CountedToken){.text = text, .count = json_integer_value(seen)};
    qsort(tokens, count, sizeof *tokens, compare_by_count);
    if (options->max_tokens > 0)
        count = size_min(count, (size_t)options->max_tokens - RESERVED_PLACES);
    json_t *vocabulary = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(vocabulary, json_text(tokens[i].text));
    free(tokens);
    return vocabulary;
}

/* A value that came once foretells new ones (Good and Turing), as in a column of names. */
static bool expects_others(const ColumnTally *tally, const json_t *vocabulary)
{
    json_int_t rows = 0, familiar = 0;
    const char *text;
    json_t *seen;
    json_object_foreach (tally->tokens, text, seen)
        rows += json_integer_value(seen);
    for (size_t i = 0; i < json_array_size(vocabulary); i++) {
        text = json_string_value(json_array_get(vocabulary, i));
        json_int_t count = json_integer_value(json_object_get(tally->tokens, text));
        familiar += count > 1 ? count : 0;
    }
    return (double)(rows - familiar) >= OPEN_SHARE * (double)rows;
}

json_t *feature_category_fit(const void *options, const ColumnTally *tally, Error *error)
{
    const CategoryOptions *category = options;
    json_t *vocabulary = choose_vocabulary(category, tally);
    size_t places = RESERVED_PLACES + json_array_size(vocabulary);
    if (category->output_mode == CATEGORY_INT || places <= MAX_ONE_HOT)
        return json_pack("{s:o, s:b, s:b}", "vocabulary", vocabulary, "expects_gaps",
                         tally->gaps > 0, "expects_others", expects_others(tally, vocabulary));
    json_decref(vocabulary);
    error_set(error, STATUS_DATA,
              "it needs %zu places, and one_hot has at most %d; keep the common values with "
              "max_tokens or min_count, or feed an Embedding with output_mode: int",
              places, MAX_ONE_HOT);
    return NULL;
}

static int compare_by_value(const void *a, const void *b)
{
    double left = ((const TokenPlace *)a)->value, right = ((const TokenPlace *)b)->value;
    return (left > right) - (left < right);
}

static void prepare(MemoryPool *pool, Feature *feature)
{
    const CategoryOptions *options = feature->options;
    CategoryState *state = feature->state;
    size_t count = state->vocabulary.count;
    state->places = pool_alloc(pool, count, sizeof *state->places);
    for (size_t i = 0; i < count; i++)
        state->places[i] = (TokenPlace){
            .value = value_of_token(LIST_AT(state->vocabulary, char *, i)),
            .place = RESERVED_PLACES + i,
        };
    qsort(state->places, count, sizeof *state->places, compare_by_value);
    feature->vocabulary = state->vocabulary;
    bool gives_index = options->output_mode == CATEGORY_INT;
    feature->width = gives_index ? 1 : RESERVED_PLACES + count;
    feature->index_count = gives_index ? RESERVED_PLACES + count : 0;
}

static size_t place_of(const CategoryState *state, double value)
{
    if (isnan(value))
        return PLACE_GAP;
    const TokenPlace *found = bsearch(&(TokenPlace){.value = value}, state->places,
                                      state->vocabulary.count, sizeof *found, compare_by_value);
    return found ? found->place : PLACE_OTHER;
}

static void encode(const Feature *feature, double value, float *out)
{
    size_t place = place_of(feature->state, value);
    if (feature->index_count)
        out[0] = (float)(feature->first_index + place);
    else
        out[place] = 1;
}

static bool is_unexpected(const Feature *feature, double value)
{
    const CategoryState *state = feature->state;
    if (isnan(value))
        return !state->expects_gaps;
    return !state->expects_others && place_of(state, value) == PLACE_OTHER;
}

static const Field state_fields[] = {
    {FIELD(CategoryState, vocabulary, LIST), .item = &(const Field){.kind = FIELD_TEXT}},
    {FIELD(CategoryState, expects_gaps, BOOL), .fallback = "true"},
    {FIELD(CategoryState, expects_others, BOOL), .fallback = "true"},
    {0},
};

static const char *const output_modes[] = {"one_hot", "int", NULL};

static const Field fields[] = {
    {FIELD(CategoryOptions, max_tokens, INT), .range = AT_LEAST(RESERVED_PLACES + 1),
     .fallback = "null",
     .help = "the most places, counting one for gaps and one for rare and unseen values"},
    {FIELD(CategoryOptions, min_count, INT), .range = AT_LEAST(1), .fallback = "1",
     .help = "a value in fewer training rows than this is rare"},
    {FIELD(CategoryOptions, output_mode, CHOICE), .choices = output_modes, .fallback = "one_hot",
     .help = "an element for each place, or the place's index, for an Embedding"},
    {0},
};

const FeatureType feature_category = {
    .component =
        {
            .name = "Category",
            .help = "One of a set of values, one-hot or as an index. Gaps have a place, and rare "
                    "and unseen values share one.",
            .options = {.size = sizeof(CategoryOptions), .fields = fields, .is_terse = true},
        },
    .state = {.size = sizeof(CategoryState), .fields = state_fields},
    .counts_tokens = true,
    .read = read_category,
    .prepare = prepare,
    .encode = encode,
    .is_unexpected = is_unexpected,
};
