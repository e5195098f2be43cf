/* Labels that are one class, spelt in several ways. */
#pragma once

#include "init/target.h"

/* The source's option `classes` that reads them as training's, after a comma; or null if there are
 * none. A note says what was matched, and a warning what could not be. */
const char *spellings_reconcile(Draft *draft, const TargetValues *train, const TargetValues *test);

/* Warns of two classes of one target that may be the same. `what` names the target. */
void spellings_warn_of_twins(Draft *draft, const TargetValues *values, const char *what);
