/* Whether a later file is written as the training file was. */
#pragma once

#include "data/pipeline/store.h"

/* Gives the warnings of features/survey.h for the feed's first rows. */
void features_survey(const PortFeed *feed, const FeatureSet *set, size_t column_count,
                     Notices *notices);
