/* What some texts are like, and the TextVectorization that suits them. */
#pragma once

#include "data/sources/source.h"
#include "init/draft.h"

/* Zero is an empty one. */
typedef struct TextSurvey {
    size_t count;
    size_t bytes, spaces, ideographs; /* in all */
} TextSurvey;

void text_survey_add(TextSurvey *survey, Bytes text);

/* Whether the mean text has at least so many words. */
bool text_survey_has_words(const TextSurvey *survey, size_t words);

/* As the spec has it, for so many rows. `is_alone` says that the model has no other feature. */
const char *texts_feature(MemoryPool *pool, const TextSurvey *survey, size_t rows, bool is_alone);

/* For an open folder of texts: sets the problem's input, and writes what follows `path` in `x`. */
bool texts_describe(Draft *draft, const DataSource *source, Error *error);
