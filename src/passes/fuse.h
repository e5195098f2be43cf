#pragma once

#include "graph/autodiff.h"

/* Every fusion, in the order in which they apply, up to a null. */
extern const Fusion *const fusions[];
