/* The `data` section for a table. */
#pragma once

#include "init/draft.h"

bool table_draft(Draft *draft, const char *path, Error *error);
