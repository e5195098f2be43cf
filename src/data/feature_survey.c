#include "data/feature_survey.h"

#include "data/sources/feed_features.h"
#include "features/survey.h"

typedef struct FileSurvey {
    FeatureSurvey *survey;
    FeatureReader reader;
} FileSurvey;

static bool survey_row(void *context, size_t row, const Bytes *cells, MemoryPool *scratch,
                       bool *done, Error *error)
{
    (void)row, (void)error;
    const FileSurvey *file = context;
    survey_add(file->survey, &file->reader, cells, scratch);
    *done = survey_is_finished(file->survey);
    return true;
}

void features_survey(const PortFeed *feed, const FeatureSet *set, size_t column_count,
                     Notices *notices)
{
    MemoryPool pool = {0};
    /* A forecast rests on the last rows. */
    size_t rows = feed->options.window.length ? SIZE_MAX : SURVEY_USUAL_ROWS;
    FileSurvey file = {.survey = survey_new(&pool, set, rows, feed->source->path, notices),
                       .reader = feed_feature_reader(feed)};
    Error ignored; /* the file has just been read whole, and a pass would report any change */
    feed_visit_cells(feed, column_count, survey_row, &file, &ignored);
    survey_finish(file.survey);
    pool_free(&pool);
}
