/* One pass of a program over a data set, for what must be measured before training. */
#pragma once

#include "data/data.h"
#include "model/program.h"

/* Called while the program's values hold the results of `batch`. */
typedef void SampleVisitor(void *context, const Batch *batch, size_t sample);

bool visit_samples(const Program *program, Dataset *data, SampleVisitor *visit, void *context,
                   Error *error);
