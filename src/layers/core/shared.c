/* A Shared has nothing of its own to build or lower: model/sharing.c gives it the type, the options
 * and the weights of the layer that it names. */
#include "layers/core/shared.h"

#include "layers/registry.h"

static const Field fields[] = {
    {FIELD(SharedOptions, layer, TEXT), .help = "the name of an earlier layer, or use of a block"},
    {0},
};

const LayerType layer_shared = {
    .component = {.name = LAYER_SHARED,
                  .help = "Calls an earlier layer or block again, with the same weights.",
                  .options = {.size = sizeof(SharedOptions), .fields = fields}},
    .prefix = "shared",
};
