#pragma once

#include "graph/passes.h"

/* Every fusion, in the order in which they apply, up to a null. */
extern const Fusion *const fusions[];
