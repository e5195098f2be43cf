/* Published weights that a model of photos can start from. */
#pragma once

#include "init/draft.h"

/* Sets problem.trunk to the block that request.weights is for. The data must be known. */
bool pretrained_identify(Draft *draft, Error *error);

/* Says how to start from such weights, if the data is photos. */
void pretrained_offer(Draft *draft);
