/* Choosing what to leave out of a line that is too wide. */
#pragma once

#include "base/memory.h"

typedef struct FitColumn {
    size_t width; /* with the gap before it */
    int importance;
    bool hidden;
} FitColumn;

/* Of those that are not hidden. */
size_t fit_width(const FitColumn *columns, size_t count);

/* Hides the least important one that is still shown; of equals, the last. */
void fit_hide_one(FitColumn *columns, size_t count);
