#include "model/objective.h"

#include "layers/losses/loss.h"
#include "layers/metrics/metric.h"
#include "model/sharing.h"
#include "model/targets.h"

/* Whether the keys of a section that may be a map by output are all outputs. */
static bool check_keys(const List *by_output, const char *section, const Model *model, Error *error)
{
    for (size_t i = 0; by_output->keys && i < by_output->count; i++)
        if (!model_check_output(model, by_output->keys[i], section, by_output->places[i], error))
            return false;
    return true;
}

static bool target_port(const Model *model, const Layer *output, const Component *loss, Port *port,
                        Error *error)
{
    static const PortKind kinds[] = {[TARGET_VALUES] = PORT_VALUES,
                                     [TARGET_CLASS] = PORT_INDICES,
                                     [TARGET_ONE_HOT] = PORT_ONE_HOT,
                                     [TARGET_BINARY] = PORT_BINARY};
    TargetKind kind = ((const LossType *)loss->type)->target;
    *port = (Port){.name = output->name,
                   .is_target = true,
                   .shape = target_source_shape(model, output),
                   .kind = kinds[kind],
                   .classes = shape_last(output->shape)};
    if (kind == TARGET_CLASS)
        port->shape = shape_without_last(port->shape);
    if (port->classes > 1 || (kind != TARGET_CLASS && kind != TARGET_ONE_HOT))
        return true;
    return fail_at(error, loss->written->place,
                   "%s needs a unit for each class, but output '%s' has only one; give it more, or "
                   "use binary_crossentropy",
                   loss->spelling, output->name);
}

static bool is_taken(const Objective *objective, const Score *score)
{
    static const char *const reserved[] = {"loss", "lr", "penalty", "seconds", "samples", "epoch"};
    const char *name = score->name;
    if (!name)
        return false;
    if (!score->is_loss && (!*name || text_starts_with(name, "val_")))
        return true;
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (text_equal(name, reserved[i]))
            return true;
    for (size_t i = 0; i < objective->score_count; i++)
        if (objective->scores[i].name && text_equal(name, objective->scores[i].name))
            return true;
    return false;
}

static bool add_score(MemoryPool *pool, Objective *objective, Score score, Error *error)
{
    if (is_taken(objective, &score))
        return fail_at(error, score.spec->written->place,
                       "the name '%s' is taken; remove this metric, or give it another 'name'",
                       score.name);
    POOL_PUSH(pool, objective->scores, objective->score_count, score);
    return true;
}

static bool add_loss(MemoryPool *pool, const ObjectiveSpec *spec, const Model *model, size_t output,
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
        .width = shape_last(layer->shape),
        .spec = &LIST_AT(spec->loss, Component, loss),
        .is_loss = true,
        .masked = layer->masked,
        .weight = weight < 0 ? 1 : LIST_AT(spec->loss_weights, double, weight),
    };
    score.form = loss_output_form(score.spec, layer);
    Port *port = &objective->ports[model->input_count + output];
    if (!target_port(model, layer, score.spec, port, error))
        return false;
    const LossType *type = (const LossType *)score.spec->type;
    if (type->check && !type->check(score.spec, port, error))
        return false;
    return add_score(pool, objective, score, error);
}

/* A short name is reported as it was written, and a class by its usual short name. */
static const char *metric_name(MemoryPool *pool, const Component *metric)
{
    const char *given = ((const MetricCommon *)metric->common)->name;
    const char *aliases = metric->type->aliases;
    if (given)
        return given;
    bool is_class_name =
        *metric->spelling < 'a' && text_equal(metric->spelling, metric->type->name);
    if (!aliases || !is_class_name)
        return metric->spelling;
    return pool_printf(pool, "%.*s", (int)strcspn(aliases, " "), aliases);
}

static bool check_metric(const Component *metric, const Port *target, Error *error)
{
    const MetricType *type = (const MetricType *)metric->type;
    if (type->elementwise && target->kind == PORT_INDICES)
        return fail_at(error, metric->written->place,
                       "%s needs a target for each unit, but the loss of output '%s' takes class "
                       "numbers; use accuracy, or list the metrics by output",
                       metric->spelling, target->name);
    return !type->check || type->check(metric, target, error);
}

/* Gives a metric that counts its counters, and a score for each of its results. */
static bool add_counted_scores(MemoryPool *pool, Objective *objective, Score score, Error *error)
{
    enum { MAX_PARTS = 1000, MAX_COUNTERS = 1 << 22 };
    const MetricCounter *counter = &((const MetricType *)score.spec->type)->counter;
    size_t parts = counter->parts ? counter->parts(score.spec->options, score.width) : 1;
    size_t counters = counter->counters(score.spec->options, score.width);
    if (parts > MAX_PARTS)
        return fail_at(error, score.spec->written->place,
                       "%s would have %zu results, and the limit is %d; ask for their average",
                       score.spec->spelling, parts, MAX_PARTS);
    if (counters > MAX_COUNTERS - objective->counter_count)
        return fail_at(error, score.spec->written->place,
                       "with %s, the metrics would keep more than %d counts; use fewer thresholds",
                       score.spec->spelling, MAX_COUNTERS);
    score.counters = (Span){.first = objective->counter_count, .count = counters};
    objective->counter_count += counters;

    const char *name = score.name;
    for (score.part = 0; score.part < parts; score.part++) {
        if (parts > 1)
            score.name = pool_printf(pool, "%s_%zu", name, score.part);
        if (!add_score(pool, objective, score, error))
            return false;
    }
    return true;
}

static bool add_metrics(MemoryPool *pool, const ObjectiveSpec *spec, const Model *model,
                        size_t output, Objective *objective, Error *error)
{
    const Layer *layer = model->outputs[output];
    long found = list_find(&spec->metrics, layer->name);
    List metrics = found < 0 ? (List){0} : LIST_AT(spec->metrics, List, found);
    for (size_t i = 0; i < metrics.count; i++) {
        const Component *metric = &LIST_AT(metrics, Component, i);
        if (!check_metric(metric, &objective->ports[model->input_count + output], error))
            return false;
        Score score = {.name = metric_name(pool, metric),
                       .output = output,
                       .width = shape_last(layer->shape),
                       .spec = metric,
                       .masked = layer->masked,
                       .form = objective->scores[output].form};
        if (model->output_count > 1)
            score.name = pool_printf(pool, "%s_%s", layer->name, score.name);
        bool counts = ((const MetricType *)metric->type)->counter.count != NULL;
        if (score.masked && !counts)
            score.steps = objective->counter_count++;
        if (!(counts ? add_counted_scores : add_score)(pool, objective, score, error))
            return false;
    }
    return true;
}

static Port input_port(const Layer *input)
{
    return (Port){.name = input->name,
                  .shape = input->shape,
                  .kind = input->index_limit ? PORT_INDICES : PORT_VALUES,
                  .classes = input->index_limit};
}

bool objective_build(MemoryPool *pool, const ObjectiveSpec *spec, const Model *model,
                     Objective *objective, Error *error)
{
    *objective = (Objective){.port_count = model->input_count + model->output_count};
    objective->ports = pool_alloc(pool, objective->port_count, sizeof(Port));
    for (size_t i = 0; i < model->input_count; i++)
        objective->ports[i] = input_port(model->layers[i]);
    sharing_mark_twins(model, objective->ports);
    if (!check_keys(&spec->loss, "loss", model, error))
        return false;
    if (!check_keys(&spec->loss_weights, "loss_weights", model, error))
        return false;
    if (!check_keys(&spec->metrics, "metrics", model, error))
        return false;
    for (size_t i = 0; i < model->output_count; i++)
        if (!add_loss(pool, spec, model, i, objective, error))
            return false;
    for (size_t i = 0; i < model->output_count; i++)
        if (!add_metrics(pool, spec, model, i, objective, error))
            return false;
    return true;
}

bool objective_maximizes(const Objective *objective, const char *name)
{
    if (text_starts_with(name, "val_"))
        name += strlen("val_");
    for (size_t i = 0; i < objective->score_count; i++) {
        const Score *score = &objective->scores[i];
        if (!score->is_loss && text_equal(score->name, name))
            return ((const MetricType *)score->spec->type)->higher_is_better;
    }
    return false;
}
