/* Keras 3's SwapEMAWeights. The loop does the swapping, since validation lies between callbacks. */
#pragma once

#include "train/callbacks/callback.h"

extern const CallbackType callback_swap_ema_weights;

/* What sees the weights' moving averages in their place. */
typedef struct AverageUse {
    bool validation, callbacks;
} AverageUse;

AverageUse swap_ema_weights_use(List callbacks);
