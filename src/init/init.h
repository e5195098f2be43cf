/* Guesses what some data means, and writes the guesses as a spec that trains as it stands.
 *
 * table.c, images.c and arrays.c each look at one kind of data, write the spec's `data` section and
 * state the Problem. recipe.c writes the rest from the Problem alone. */
#pragma once

#include "init/draft.h"

/* Fills draft->yaml and draft->problem. */
bool init_draft(Draft *draft, Error *error);
