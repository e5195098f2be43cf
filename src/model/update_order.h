/* The order in which Keras hands a model's weights to its optimizer. Nadam's steps depend on it. */
#pragma once

#include "model/model.h"

typedef struct UpdateOrder {
    const Weight **weights;
    size_t count;
    Update *updates; /* room for Step.updates */
} UpdateOrder;

/* Of those weights that have a gradient in `graph`, which must be differentiated. */
UpdateOrder update_order_of(const Model *model, const Graph *graph);
