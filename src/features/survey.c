#include "features/survey.h"

#include "base/text/name_table.h"
#include "base/text/unicode.h"

enum { LEAST_ROWS = 20, MAX_SHOWN = 40 };

typedef struct Surprises {
    size_t count, gaps;     /* the gaps are among those counted */
    const char *example;    /* null if all were gaps */
    NameTable exact, loose; /* the vocabulary, as it is and by loose_key */
    bool is_misspelt;       /* some value was only in the loose index */
} Surprises;

struct FeatureSurvey {
    MemoryPool *pool;
    const FeatureSet *set;
    const char *origin;
    Notices *notices;
    const char *const *names; /* of the columns, once there has been a row */
    Surprises *surprises;     /* of each feature */
    size_t rows, most_rows;
    bool is_finished;
};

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
        name_table_add(pool, &surprises->exact, token, i);
        name_table_add(pool, &surprises->loose, loose_key(pool, token), i);
    }
}

static const char *keep_for_message(FeatureSurvey *survey, const char *text)
{
    return pool_text(survey->pool, unicode_shorten(survey->pool, text, MAX_SHOWN));
}

static void survey_cell(FeatureSurvey *survey, size_t index, const char *text, double value,
                        MemoryPool *scratch)
{
    const Feature *feature = &survey->set->items[index];
    Surprises *surprises = &survey->surprises[index];
    if (feature->type->is_unexpected(feature, value)) {
        surprises->count++;
        surprises->gaps += !text;
        if (text && !surprises->example)
            surprises->example = keep_for_message(survey, text);
    }
    if (!text || !feature->vocabulary.count || surprises->is_misspelt)
        return;
    if (name_table_find(&surprises->exact, text) != NAME_ABSENT)
        return;
    size_t like = name_table_find(&surprises->loose, loose_key(scratch, text));
    if (like == NAME_ABSENT)
        return;
    surprises->is_misspelt = true;
    notice_warn(survey->notices,
                "%s: column '%s' has '%s', which counts as unseen, though training had '%s'; if "
                "they mean the same, spell them alike",
                survey->origin, survey->names[index], keep_for_message(survey, text),
                keep_for_message(survey, LIST_AT(feature->vocabulary, char *, like)));
}

/* A few such gaps are common, and seldom a mistake. */
static void tell_of_gaps(const FeatureSurvey *survey, size_t index)
{
    notice_note(survey->notices,
                "%s: column '%s' has gaps in %zu of its first %zu rows, and had none in training, "
                "so predictions from those rows may be far off",
                survey->origin, survey->names[index], survey->surprises[index].gaps, survey->rows);
}

static void warn_of_column(const FeatureSurvey *survey, size_t index)
{
    Surprises surprises = survey->surprises[index];
    bool is_mostly = survey->rows >= LEAST_ROWS && 2 * surprises.count > survey->rows;
    if (!is_mostly && surprises.gaps)
        tell_of_gaps(survey, index);
    if (!is_mostly || surprises.is_misspelt)
        return;
    if (surprises.example)
        notice_warn(
            survey->notices,
            "%s: column '%s' has values that training did not see, such as '%s', in %zu of "
            "its first %zu rows; write them as the training file does, in its spelling and units",
            survey->origin, survey->names[index], surprises.example, surprises.count, survey->rows);
    else
        notice_warn(survey->notices,
                    "%s: column '%s' has gaps in %zu of its first %zu rows, and had none in "
                    "training; fill them in, or train without the column",
                    survey->origin, survey->names[index], surprises.count, survey->rows);
}

FeatureSurvey *survey_new(MemoryPool *pool, const FeatureSet *set, size_t most_rows,
                          const char *origin, Notices *notices)
{
    FeatureSurvey *survey = POOL_NEW(pool, FeatureSurvey);
    *survey = (FeatureSurvey){
        .pool = pool,
        .set = set,
        .most_rows = most_rows,
        .origin = origin,
        .notices = notices,
        .surprises = pool_alloc(pool, set->count, sizeof(Surprises)),
    };
    for (size_t i = 0; i < set->count; i++)
        index_vocabulary(pool, &set->items[i].vocabulary, &survey->surprises[i]);
    return survey;
}

void survey_finish(FeatureSurvey *survey)
{
    for (size_t i = 0; !survey->is_finished && i < survey->set->count; i++)
        warn_of_column(survey, i);
    survey->is_finished = true;
}

bool survey_is_finished(const FeatureSurvey *survey)
{
    return survey->is_finished;
}

void survey_add(FeatureSurvey *survey, const FeatureReader *reader, const Bytes *cells,
                MemoryPool *scratch)
{
    double *values = pool_alloc(scratch, survey->set->count, sizeof *values);
    Error ignored; /* whoever reads the row reports it */
    if (survey->is_finished || !features_read(reader, cells, scratch, values, &ignored))
        return;
    survey->names = reader->source->features.keys;
    for (size_t i = 0; i < survey->set->count; i++)
        survey_cell(survey, i, feature_cell(reader, i, cells[i], scratch).text, values[i], scratch);
    if (++survey->rows == survey->most_rows)
        survey_finish(survey);
}
