/* Keras's TensorBoard callback, which is shorthand for parts of the `logs` section. */
#pragma once

#include "train/callbacks/callback.h"

extern const CallbackType callback_tensorboard;

/* The spec's TensorBoard callback; null if it has none. */
const Component *tensorboard_find(const Spec *spec);

/* Null if the spec has no such callback, or that names no directory. */
const char *tensorboard_log_dir(const Spec *spec);

bool tensorboard_writes_graph(const Spec *spec);

/* The spec's collections, and after them those that the callback stands for: a List of
 * CollectionSpec. */
List tensorboard_add_collections(MemoryPool *pool, const Spec *spec, const Objective *objective);
