/* Fitting the inputs' features to the training rows. */
#pragma once

#include "data/pipeline/store.h"

/* Gives a fitted state to each input with features that has none in the request's record: that of
 * the initial weights if their features are alike, or else one from the rows of these samples
 * alone. */
bool features_fit(const SampleStore *store, const RowSet *rows, const DataRequest *request,
                  Error *error);
