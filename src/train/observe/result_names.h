/* What the loss and the metrics are called where cnet has names of its own beside them. Each
 * function gives one name for each of the objective's results; see distinct_names. */
#pragma once

#include "model/objective.h"

const char **result_names(MemoryPool *pool, const Objective *objective, const char *const *own);

/* In the tags of events, after "epoch_" or "batch_". */
const char **result_names_in_tags(MemoryPool *pool, const Objective *objective);

/* In the history, beside the validation's. An output called `val` has a `val_loss` of its own. */
const char **result_names_beside_validation(MemoryPool *pool, const Objective *objective);
