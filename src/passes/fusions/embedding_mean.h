/* What embedding_update needs of embedding_mean.c. */
#pragma once

#include "graph/task.h"

/* If `dy` [steps..., width] is a mean's gradient, returns each step's share of that mean, as a new
 * value [steps], and sets `*mean_dy` to the gradient [width] that was shared out. Else null. */
Value *emit_shares_of_gradient(Graph *graph, Value *dy, size_t width, Value **mean_dy);

/* The sum of some steps' shares. */
float shares_total(const float *shares, Span steps);
