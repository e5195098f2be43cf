/* What cnet eval --report prints about an output. */
#pragma once

#include "report/assessment/assessment.h"

/* `is_named` if the model has other outputs. */
void assessment_print(MemoryPool *pool, const Assessment *assessment, bool is_named);
