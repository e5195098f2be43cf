/* Things in a spec that are allowed, but are probably mistakes. */
#pragma once

#include "runtime/network.h"

/* Warns of each, with its place and its fix. The weights must be those that training starts from.
 * It may begin a pass over `train`, and changes nothing else. */
void advice_give(const Network *network, Dataset *train, Notices *notices);
