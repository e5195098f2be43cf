/* Labels of the test data that are training's classes, spelt another way. */
#pragma once

#include "init/target.h"

/* The source's option `classes` that reads them as training's, after a comma; or null if there are
 * none. A note says what was matched, and a warning what could not be. */
const char *spellings_reconcile(Draft *draft, const TargetValues *train, const TargetValues *test);
