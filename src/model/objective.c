#include "model/objective.h"

#include "ops/score.h"

static bool names_outputs(const List *by_output, const char *section, const Model *model,
                          Error *error)
{
    for (size_t i = 0; by_output->keys && i < by_output->count; i++) {
        const char *key = by_output->keys[i];
        size_t output = 0;
        while (output < model->output_count && !text_equal(model->outputs[output]->name, key))
            output++;
        if (output < model->output_count)
            continue;
        Hint hint = {.given = key};
        for (output = 0; output < model->output_count; output++)
            hint_offer(&hint, model->outputs[output]->name);
        error_set_at(error, by_output->places[i], "%s: the model has no output '%s'", section, key);
        hint_explain(&hint, error);
        return false;
    }
    return true;
}

static bool target_port(const Layer *output, const Component *loss, Port *port, Error *error)
{
    static const PortKind kinds[] = {[TARGET_VALUES] = PORT_VALUES,
                                     [TARGET_CLASS] = PORT_INDICES,
                                     [TARGET_ONE_HOT] = PORT_ONE_HOT,
                                     [TARGET_BINARY] = PORT_BINARY};
    TargetKind kind = ((const LossType *)loss->type)->target;
    *port = (Port){output->name, true, output->shape, kinds[kind], shape_last(output->shape)};
    if (kind == TARGET_CLASS)
        port->shape = shape_without_last(output->shape);
    if (port->classes > 1 || (kind != TARGET_CLASS && kind != TARGET_ONE_HOT))
        return true;
    return fail_at(error, loss->written->place,
                   "%s needs a unit for each class, but output '%s' has only one; give it more, or "
                   "use binary_crossentropy",
                   loss->spelling, output->name);
}

static bool add_score(Pool *pool, Objective *objective, Score score, Error *error)
{
    static const char *const reserved[] = {"loss", "lr", "penalty", "seconds", "samples", "epoch"};
    bool taken = !score.is_loss && (!*score.name || text_starts_with(score.name, "val_"));
    for (size_t i = 0; score.name && i < COUNT_OF(reserved); i++)
        taken |= text_equal(score.name, reserved[i]);
    for (size_t i = 0; score.name && i < objective->score_count; i++)
        taken |= objective->scores[i].name && text_equal(score.name, objective->scores[i].name);
    if (taken)
        return fail_at(error, score.spec->written->place,
                       "the name '%s' is taken; remove this metric, or give it another 'name'",
                       score.name);
    POOL_PUSH(pool, objective->scores, objective->score_count, score);
    return true;
}

static bool add_loss(Pool *pool, const ObjectiveSpec *spec, const Model *model, size_t output,
                     Objective *objective, Error *error)
{
    const Layer *layer = model->outputs[output];
    long loss = list_find(&spec->loss, layer->name);
    long weight = list_find(&spec->loss_weights, layer->name);
    if (loss < 0)
        return fail_at(error, spec->loss.count ? spec->loss.places[0] : layer->place,
                       "output '%s' has no loss; add it under 'loss', or remove it from "
                       "model.outputs",
                       layer->name);
    Score score = {
        .name = model->output_count > 1 ? pool_printf(pool, "%s_loss", layer->name) : NULL,
        .output = output,
        .spec = &LIST_AT(spec->loss, Component, loss),
        .is_loss = true,
        .weight = weight < 0 ? 1 : LIST_AT(spec->loss_weights, double, weight),
    };
    return target_port(layer, score.spec, &objective->ports[model->input_count + output], error) &&
           add_score(pool, objective, score, error);
}

/* A short name is reported as it was written, and a class by its usual short name. */
static const char *metric_name(Pool *pool, const Component *metric)
{
    const char *given = ((const MetricCommon *)metric->common)->name;
    const char *aliases = metric->type->aliases;
    if (given || !aliases || *metric->spelling >= 'a')
        return given ? given : metric->spelling;
    return pool_printf(pool, "%.*s", (int)strcspn(aliases, " "), aliases);
}

static bool add_metrics(Pool *pool, const ObjectiveSpec *spec, const Model *model, size_t output,
                        Objective *objective, Error *error)
{
    const Layer *layer = model->outputs[output];
    long found = list_find(&spec->metrics, layer->name);
    List metrics = found < 0 ? (List){0} : LIST_AT(spec->metrics, List, found);
    for (size_t i = 0; i < metrics.count; i++) {
        Score score = {.output = output, .spec = &LIST_AT(metrics, Component, i)};
        score.name = metric_name(pool, score.spec);
        if (model->output_count > 1)
            score.name = pool_printf(pool, "%s_%s", layer->name, score.name);
        if (!add_score(pool, objective, score, error))
            return false;
    }
    return true;
}

bool objective_build(Pool *pool, const ObjectiveSpec *spec, const Model *model,
                     Objective *objective, Error *error)
{
    *objective = (Objective){.port_count = model->input_count + model->output_count};
    objective->ports = pool_alloc(pool, objective->port_count, sizeof(Port));
    for (size_t i = 0; i < model->input_count; i++)
        objective->ports[i] = (Port){model->layers[i]->name, .shape = model->layers[i]->shape};
    bool ok = names_outputs(&spec->loss, "loss", model, error) &&
              names_outputs(&spec->loss_weights, "loss_weights", model, error) &&
              names_outputs(&spec->metrics, "metrics", model, error);
    for (size_t i = 0; ok && i < model->output_count; i++)
        ok = add_loss(pool, spec, model, i, objective, error);
    for (size_t i = 0; ok && i < model->output_count; i++)
        ok = add_metrics(pool, spec, model, i, objective, error);
    return ok;
}
