/* One pass of a program over a data set, for what must be measured before training. */
#pragma once

#include "data/data.h"
#include "model/program.h"

/* Called while the program's values hold the results of `batch`. */
typedef void ResultVisitor(void *context, const Batch *batch, size_t sample);

bool visit_results(const Program *program, Dataset *data, ResultVisitor *visit, void *context,
                   Error *error);
