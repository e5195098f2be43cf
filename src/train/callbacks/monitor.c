#include "train/callbacks/monitor.h"

#include "base/text/hint.h"

/* Offers the results, with `prefix` before each, to the hint. Returns whether its word is one. */
static bool offer_results(MemoryPool *pool, Hint *hint, const Objective *objective,
                          const char *prefix)
{
    bool found = false;
    for (size_t i = 0; i < objective_results(objective); i++) {
        const char *name = pool_printf(pool, "%s%s", prefix, objective_result_name(objective, i));
        found |= text_equal(name, hint->given);
        hint_offer(hint, name);
    }
    return found;
}

bool monitor_check_result(const Spec *spec, const Objective *objective, const char *name,
                          bool within_epoch, Place place, Error *error)
{
    bool validates = !within_epoch && data_has(&spec->data, SPLIT_VALIDATION);
    MemoryPool pool = {0};
    Hint hint = {.given = name};
    bool found = offer_results(&pool, &hint, objective, "");
    if (validates)
        found |= offer_results(&pool, &hint, objective, "val_");
    if (!found) {
        error_set_at(error, place, "training has no result '%s'", name);
        if (!validates && text_starts_with(name, "val_"))
            error_append(error, within_epoch
                                    ? " in the middle of an epoch"
                                    : " without validation data (set data.validation_split)");
        hint_explain_fully(&hint, error);
    }
    hint_free(&hint);
    pool_free(&pool);
    return found;
}

bool monitor_check(const Component *callback, const Spec *spec, const Objective *objective,
                   Error *error)
{
    const Monitor *monitor = callback->options;
    return monitor_check_result(spec, objective, monitor->monitor, false,
                                tree_place(callback->written, "monitor"), error);
}

double monitor_value(const CallbackContext *context, const char *name)
{
    const double *values = history_find(context->results, name);
    return values ? values[context->results->epochs - 1] : NAN;
}

bool monitor_improves(const Monitor *monitor, const Objective *objective, double value, double best,
                      double delta)
{
    bool maximizes = monitor->mode == DIRECTION_AUTO
                         ? objective_maximizes(objective, monitor->monitor)
                         : monitor->mode == DIRECTION_MAX;
    if (isnan(best))
        return isfinite(value);
    return maximizes ? value > best + delta : value < best - delta;
}
