/* A pass over one column of a store, for statistics of the rows that train. */
#pragma once

#include "data/pipeline/store.h"

bool store_visit_column(SampleStore *store, const RowSet *rows, size_t column, TargetVisitor *visit,
                        void *context, Error *error);

/* The same for each row of each of the `samples`, which are windows. */
void store_visit_windows(SampleStore *store, const RowSet *samples, size_t column,
                         TargetVisitor *visit, void *context);
