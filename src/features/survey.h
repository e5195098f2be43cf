/* Whether later rows are written as the training rows were. Gaps and unseen values have a place, so
 * rows that are not would be read without an error. */
#pragma once

#include "features/feature_set.h"

typedef struct FeatureSurvey FeatureSurvey;

enum { SURVEY_USUAL_ROWS = 1000 };

/* Its warnings begin with `origin`. */
FeatureSurvey *survey_new(MemoryPool *pool, const FeatureSet *set, size_t most_rows,
                          const char *origin, Notices *notices);

/* Takes a cell for each feature, and warns of a known value in another spelling. It finishes by
 * itself once it has had `most_rows`. */
void survey_add(FeatureSurvey *survey, const FeatureReader *reader, const Bytes *cells,
                MemoryPool *scratch);

/* Warns, once, of each feature that mostly had what training gave no reason to expect. */
void survey_finish(FeatureSurvey *survey);

bool survey_is_finished(const FeatureSurvey *survey);
