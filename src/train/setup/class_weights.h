/* fit.class_weight: `balanced`, or a map from the names or the numbers of classes to weights. */
#pragma once

#include "data/data.h"
#include "runtime/network.h"

/* As far as that takes no data. `option` may be null. */
bool class_weights_check(const Tree *option, Network *network, Error *error);

/* Gives the network's objective the weights of a checked option. Only `balanced` reads `train`. */
bool class_weights_apply(const Tree *option, Network *network, Dataset *train, Error *error);
