/* Keras's TensorBoard callback, which is shorthand for parts of the `logs` section. */
#pragma once

#include "runtime/network.h"

/* Makes its log_dir the spec's logs.dir, unless the command line gave one. The resolved spec then
 * has the same directory in both places. */
bool tensorboard_settle_dir(MemoryPool *pool, Spec *spec, Error *error);

/* The spec's collections, and after them those that the callback stands for. */
List tensorboard_add_collections(Network *network);

bool tensorboard_writes_graph(const Spec *spec);
