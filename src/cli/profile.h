/* The result of cnet train --profile. */
#pragma once

#include "base/text/json.h"
#include "model/program.h"

/* What each op took on average over `steps` steps of `samples` samples in all: as a table, and
 * under "profile" in a JSON object. */
void profile_add_listing(MemoryPool *pool, const Program *program, size_t steps, size_t samples,
                         Text *text, json_t *json);
