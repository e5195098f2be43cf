/* Whether a later file is written as the training file was. */
#pragma once

#include "data/pipeline/store.h"

/* Warns of each feature whose first rows are mostly what training gave no reason to expect, or
 * have a known value in another spelling. Gaps
 * and unseen values have a place, so such a file would be read without an error. */
void features_survey(const PortFeed *feed, const FeatureSet *set, size_t column_count,
                     Notices *notices);
