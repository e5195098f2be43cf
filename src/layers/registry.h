/* Every layer, loss and metric that there is. */
#pragma once

#include "spec/field.h"

/* What every layer takes. */
typedef struct LayerCommon {
    const char *name;
    List from;
    bool trainable;
    Shape input_shape;
} LayerCommon;

/* The type that calls an earlier layer again. */
#define LAYER_SHARED "Shared"

extern const Family layer_family, loss_family, metric_family;
