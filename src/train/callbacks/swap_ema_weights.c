#include "train/callbacks/swap_ema_weights.h"

#include "train/optimizers/optimizer.h"

typedef struct SwapOptions {
    bool swap_on_epoch;
} SwapOptions;

static const Field fields[] = {
    {FIELD(SwapOptions, swap_on_epoch, BOOL), .fallback = "false",
     .help = "the weights that an epoch saves or keeps as its best are the averages too"},
    {0},
};

static bool check(const Component *callback, const Spec *spec, const Objective *objective,
                  Error *error)
{
    (void)objective;
    if (optimizer_averaging(&spec->optimizer)->use_ema)
        return true;
    return fail_at(error, callback->written->place,
                   "SwapEMAWeights needs the weights' averages; set optimizer.use_ema: true");
}

const CallbackType callback_swap_ema_weights = {
    .component = {.name = "SwapEMAWeights",
                  .help = "Validates with the weights' moving averages (optimizer.use_ema).",
                  .options = {.size = sizeof(SwapOptions), .fields = fields}},
    .check = check,
};

AverageUse swap_ema_weights_use(List callbacks)
{
    for (size_t i = 0; i < callbacks.count; i++) {
        const Component *callback = &LIST_AT(callbacks, Component, i);
        if (callback->type != &callback_swap_ema_weights.component)
            continue;
        const SwapOptions *options = callback->options;
        return (AverageUse){.validation = true, .callbacks = options->swap_on_epoch};
    }
    return (AverageUse){0};
}
