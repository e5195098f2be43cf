/* A feed with `features`. Its samples are one value for each feature, which a dataset encodes as it
 * makes each batch: see features/feature.h. */
#pragma once

#include "data/sources/feed.h"

/* Follows feed_inherit: settles which features the feed has, if any, and gives it their columns and
 * a port that holds their values. */
bool feed_bind_features(PortFeed *feed, Error *error);

/* Its first step, for a feed that was trained: refuses features that are not those of training. */
bool feed_follow_features(PortFeed *feed, Error *error);

/* feed_prepare and feed_convert, for such a feed. */
bool feed_prepare_features(PortFeed *feed, Error *error);
bool feed_convert_features(const PortFeed *feed, RawValue value, MemoryPool *scratch, double *out,
                           Error *error);

/* Finds what the features' options leave open about how its file spells its cells. */
bool feed_sniff_features(PortFeed *feed, size_t column_count, Error *error);

FeatureReader feed_feature_reader(const PortFeed *feed);

/* Takes a row's cells, one for each feature. It may set `*done`. */
typedef bool CellVisitor(void *context, size_t row, const Bytes *cells, MemoryPool *scratch,
                         bool *done, Error *error);

/* Reads the feed's file from its start, and passes over rows that are corrupt. */
bool feed_visit_cells(const PortFeed *feed, size_t column_count, CellVisitor *visit, void *context,
                      Error *error);
