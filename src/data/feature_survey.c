#include "data/feature_survey.h"

#include "base/text/unicode.h"
#include "data/sources/feed_features.h"

enum { LEAST_ROWS = 20, MOST_ROWS = 1000, MAX_SHOWN = 40 };

typedef struct Surprises {
    size_t count;
    const char *example;          /* null if all were gaps */
    NameIndex exact, loose;       /* the vocabulary, as it is and by loose_key */
    const char *misspelt, *meant; /* the first value that only the loose index has, and its like */
} Surprises;

typedef struct FeatureSurvey {
    MemoryPool pool;
    FeatureReader reader;
    const FeatureSet *set;
    size_t rows;
    Surprises *surprises; /* of each feature */
} FeatureSurvey;

/* What two texts share if they differ only in case, in width or in a final full stop. */
static const char *loose_key(MemoryPool *pool, const char *text)
{
    const char *key = unicode_fold(pool, text);
    return text_ends_with(key, ".") ? pool_printf(pool, "%.*s", (int)strlen(key) - 1, key) : key;
}

static void index_vocabulary(MemoryPool *pool, const List *vocabulary, Surprises *surprises)
{
    for (size_t i = 0; i < vocabulary->count; i++) {
        const char *token = LIST_AT(*vocabulary, char *, i);
        name_index_add(pool, &surprises->exact, token, i);
        name_index_add(pool, &surprises->loose, loose_key(pool, token), i);
    }
    name_index_sort(&surprises->exact);
    name_index_sort(&surprises->loose);
}

static const char *keep_for_message(FeatureSurvey *survey, const char *text)
{
    return pool_text(&survey->pool, unicode_shorten(&survey->pool, text, MAX_SHOWN));
}

static void survey_cell(FeatureSurvey *survey, size_t index, const char *text, double value,
                        MemoryPool *scratch)
{
    const Feature *feature = &survey->set->items[index];
    Surprises *surprises = &survey->surprises[index];
    if (feature->type->is_unexpected(feature, value)) {
        surprises->count++;
        if (text && !surprises->example)
            surprises->example = keep_for_message(survey, text);
    }
    if (!text || !feature->vocabulary.count || surprises->misspelt)
        return;
    if (name_index_find(&surprises->exact, text) != NAME_ABSENT)
        return;
    size_t like = name_index_find(&surprises->loose, loose_key(scratch, text));
    if (like == NAME_ABSENT)
        return;
    surprises->misspelt = keep_for_message(survey, text);
    surprises->meant = keep_for_message(survey, LIST_AT(feature->vocabulary, char *, like));
}

static bool survey_row(void *context, size_t row, const Bytes *cells, MemoryPool *scratch,
                       bool *done, Error *error)
{
    (void)row, (void)error;
    FeatureSurvey *survey = context;
    double *values = pool_alloc(scratch, survey->set->count, sizeof *values);
    Error ignored; /* the row has been reported, or is skipped */
    if (!features_read(&survey->reader, cells, scratch, values, &ignored))
        return true;
    for (size_t i = 0; i < survey->set->count; i++)
        survey_cell(survey, i, feature_cell(&survey->reader, i, cells[i], scratch).text, values[i],
                    scratch);
    survey->rows++;
    *done = survey->rows == MOST_ROWS;
    return true;
}

static void warn_of_column(const PortFeed *feed, const FeatureSurvey *survey, size_t index,
                           Notices *notices)
{
    Surprises surprises = survey->surprises[index];
    const char *path = feed->source->path, *name = feed->options.features.keys[index];
    if (surprises.misspelt) {
        notice_warn(
            notices,
            "%s: column '%s' has '%s', which counts as unseen, though training had '%s'; if "
            "they mean the same, spell them alike",
            path, name, surprises.misspelt, surprises.meant);
        return;
    }
    if (survey->rows < LEAST_ROWS || 2 * surprises.count <= survey->rows)
        return;
    if (surprises.example)
        notice_warn(
            notices,
            "%s: column '%s' has values that training did not see, such as '%s', in %zu of "
            "its first %zu rows; write them as the training file does, in its spelling and units",
            path, name, surprises.example, surprises.count, survey->rows);
    else
        notice_warn(notices,
                    "%s: column '%s' has gaps in %zu of its first %zu rows, and had none in "
                    "training; fill them in, or train without the column",
                    path, name, surprises.count, survey->rows);
}

void features_survey(const PortFeed *feed, const FeatureSet *set, size_t column_count,
                     Notices *notices)
{
    FeatureSurvey survey = {.reader = feed_feature_reader(feed), .set = set};
    survey.surprises = pool_alloc(&survey.pool, set->count, sizeof *survey.surprises);
    for (size_t i = 0; i < set->count; i++)
        index_vocabulary(&survey.pool, &set->items[i].vocabulary, &survey.surprises[i]);
    Error ignored; /* the file has just been read whole, and a pass would report any change */
    feed_visit_cells(feed, column_count, survey_row, &survey, &ignored);
    for (size_t i = 0; i < set->count; i++)
        warn_of_column(feed, &survey, i, notices);
    pool_free(&survey.pool);
}
