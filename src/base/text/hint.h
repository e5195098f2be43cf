/* Finding the name that was meant, for "did you mean" in an error. */
#pragma once

#include "base/text/text.h"

/* Collects the valid names in order to answer an invalid one:
 *
 *     Hint hint = {.given = name};
 *     for (...) hint_offer(&hint, valid[i]);
 *     hint_explain(&hint, error);
 */
typedef struct Hint {
    const char *given;
    const char *nearest;
    size_t distance;
    Text all;
} Hint;

void hint_offer(Hint *hint, const char *name);

/* Whether the nearest name so far is likely to be the one that was meant. */
bool hint_is_close(const Hint *hint);

/* For a hint that is not needed after all. */
void hint_free(Hint *hint);

/* Appends "; did you mean 'x'?" if one name is close, or else the names. Frees the hint. */
void hint_explain(Hint *hint, Error *error);

/* The same, but always with the names. */
void hint_explain_fully(Hint *hint, Error *error);
