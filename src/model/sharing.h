/* Private to model/: how a Shared becomes a further call of its original.
 *
 * It is built as a layer of the original's type and options would be, so it has a shape, a mask and
 * random numbers of its own. It lists no weights, so whatever counts, saves or penalizes those of
 * each layer meets each once; layer_weight finds the original's. */
#pragma once

#include "layers/port.h"
#include "model/model.h"

/* If `layer` is a Shared, sets its original and its type. The layers are in the spec's order, and
 * those before it have had their turn. */
bool sharing_link(const Model *model, Layer *layer, Error *error);

/* Does what LayerType.build does, once the original is built. */
bool sharing_build(Layer *layer, Error *error);

/* Sets the `twin_set` of the ports of the model's inputs. */
void sharing_mark_twins(const Model *model, Port *ports);
