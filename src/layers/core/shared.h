#pragma once

#include "layers/layer.h"

typedef struct SharedOptions {
    const char *layer;
} SharedOptions;

extern const LayerType layer_shared;
