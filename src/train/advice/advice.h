/* Things in a spec that are allowed, but are probably mistakes. */
#pragma once

#include "train/spec.h"

/* Warns of each, with its place and its fix. The weights must be those that training starts from.
 * It may begin a pass over `train`, and changes nothing else. */
void advice_give(const Spec *spec, const Network *network, Dataset *train, Notices *notices);
