/* The steps of store_open, in their order. */
#pragma once

#include "data/pipeline/open.h"

/* bind.c: gives each port a feed, and each feed a source. */
bool store_bind(SampleStore *store, const StoreRequest *request, Error *error);

/* scan.c: only counts the records of a source. */
bool scan_rows(DataSource *source, size_t column_count, Error *error);

/* scan.c: counts the records of a source, and gathers its class names if it learns them. */
bool scan_source(DataSource *source, size_t column_count, Error *error);

/* join.c: puts sources that name their samples in one order, or refuses them. */
bool store_join(SampleStore *store, const DataRequest *data, Error *error);

/* scan.c: adds to an error about a training label the labels that there are, and the fix. */
void scan_advise_on_labels(const PortFeed *feed, size_t column_count, Error *error);

/* scan.c: sets source->names, if its first feed is a column of paths. */
bool scan_row_names(DataSource *source, size_t column_count, Error *error);

/* cache.c: replaces the sources and feeds with a file of decoded samples, which it writes unless an
 * earlier run did. */
bool store_use_cache(SampleStore *store, const StoreRequest *request, Error *error);

/* load.c: reads the samples into memory, or checks those that will stream. */
bool store_load(SampleStore *store, Notices *notices, Error *error);
bool store_check(SampleStore *store, Notices *notices, Error *error);
