#include "train/advice/advice.h"

#include "base/text/float_text.h"
#include "layers/losses/loss.h"
#include "layers/metrics/metric.h"

enum {
    LARGE_PENALTY_RATIO = 10, /* of the penalty to the data loss */
    NAMES_SHOWN = 8,          /* of the layers in a linear chain */
};

typedef struct AdviceContext {
    MemoryPool pool;
    const Network *network;
    const Model *model;
    size_t batch_size;
    Notices *notices;
} AdviceContext;

static bool is_output(const Model *model, const Layer *layer)
{
    for (size_t i = 0; i < model->output_count; i++)
        if (model->outputs[i] == layer)
            return true;
    return false;
}

/* By Layer.index: the product that a layer's output is an affine function of, if there is one. A
 * product that is an output has a loss of its own, and a merge with anything non-linear (a residual
 * connection) cannot be folded away, so neither counts. */
static const Layer **find_linear_sources(AdviceContext *context)
{
    const Model *model = context->model;
    const Layer **sources = pool_alloc(&context->pool, model->layer_count, sizeof *sources);
    for (size_t i = model->input_count; i < model->layer_count; i++) {
        const Layer *layer = model->layers[i];
        if (!layer->affine || is_output(model, layer))
            continue;
        sources[i] = layer->projects ? layer : sources[layer->inputs[0]->index];
        for (size_t j = 1; j < layer->input_count; j++)
            if (!sources[layer->inputs[j]->index])
                sources[i] = NULL;
    }
    return sources;
}

static void warn_of_chain(AdviceContext *context, const Layer *last, const Layer **sources)
{
    const char *names = "";
    const Layer *first = last;
    size_t count = 0;
    while (sources[first->inputs[0]->index]) {
        first = sources[first->inputs[0]->index];
        if (count < NAMES_SHOWN)
            names = pool_printf(&context->pool, "'%s'%s%s", first->name, count ? ", " : "", names);
        else if (count == NAMES_SHOWN)
            names = pool_printf(&context->pool, "..., %s", names);
        count++;
    }
    notice_warn(context->notices,
                "%s: %s and '%s' have nothing non-linear between them, so they are one linear map; "
                "give %s an activation such as relu, or remove %s",
                place_text(&context->pool, first->place), names, last->name,
                count > 1 ? "all but the last" : pool_printf(&context->pool, "'%s'", first->name),
                count > 1 ? "them" : "it");
}

static void review_linear_chains(AdviceContext *context)
{
    const Model *model = context->model;
    const Layer **sources = find_linear_sources(context);
    bool *continued = pool_alloc(&context->pool, model->layer_count, sizeof *continued);
    const Layer **ends = NULL;
    size_t count = 0;
    for (size_t i = model->layer_count; i-- > model->input_count;) {
        const Layer *layer = model->layers[i];
        const Layer *before = sources[layer->inputs[0]->index];
        if (!layer->used || !layer->projects || !before)
            continue;
        continued[before->index] = true;
        if (!continued[i])
            POOL_PUSH(&context->pool, ends, count, layer);
    }
    while (count)
        warn_of_chain(context, ends[--count], sources);
}

/* Back through layers that only move or scale values. */
static const Layer *skip_affine_layers(const Layer *layer)
{
    while (layer->affine && layer->input_count == 1 && !layer->weight_count)
        layer = layer->inputs[0];
    return layer;
}

static void review_softmax(AdviceContext *context, const Layer *layer)
{
    if (layer->activation != ACTIVATION_SOFTMAX || layer->weight_count)
        return;
    const Layer *before = skip_affine_layers(layer->inputs[0]);
    if (before->activation == ACTIVATION_SOFTMAX)
        notice_warn(context->notices,
                    "%s: softmax is applied twice, by '%s' and by '%s', which flattens the "
                    "probabilities and stalls training; remove one of them",
                    place_text(&context->pool, layer->place), before->name, layer->name);
}

static bool is_all(const Weight *weight, float value)
{
    if (!weight)
        return false;
    for (size_t i = 0; i < shape_size(weight->shape); i++)
        if (weight->data[i] != value)
            return false;
    return true;
}

static void review_statistics(AdviceContext *context, const Layer *layer)
{
    if (!layer->trainable && is_all(layer_weight(layer, "moving_mean"), 0) &&
        is_all(layer_weight(layer, "moving_variance"), 1))
        notice_warn(context->notices,
                    "%s: '%s' is frozen with its initial statistics (mean 0, variance 1), so it "
                    "normalizes nothing; load trained ones with --init-weights, or remove "
                    "trainable: false",
                    place_text(&context->pool, layer->place), layer->name);
}

static void review_layer(AdviceContext *context, const Layer *layer)
{
    if (!layer->used) {
        notice_warn(context->notices,
                    "%s: %s '%s' reaches no output, so it has no effect; read it with 'from'%s, or "
                    "remove it",
                    place_text(&context->pool, layer->place), layer->type ? "layer" : "input",
                    layer->name, layer->type ? ", add it to model.outputs" : "");
    } else if (layer->type) {
        review_softmax(context, layer);
        review_statistics(context, layer);
    }
}

static void review_logits(AdviceContext *context, const Component *loss, const Layer *output)
{
    const Layer *last = skip_affine_layers(output);
    bool softmax = last->activation == ACTIVATION_SOFTMAX;
    if (tree_flag(loss->resolved, "from_logits") &&
        (softmax || last->activation == ACTIVATION_SIGMOID))
        notice_warn(context->notices,
                    "%s: %s is asked for twice, by '%s' and by from_logits; remove from_logits, or "
                    "the layer's activation",
                    place_text(&context->pool, tree_place(loss->written, "from_logits")),
                    softmax ? "softmax" : "sigmoid", last->name);
}

static void review_sum(AdviceContext *context, const Component *loss, const Layer *output)
{
    if (!loss_is_summed(loss))
        return;
    /* The one loss that sums by default is half of a sum over the last axis too. */
    bool halves = ((const LossType *)loss->type)->summed;
    double width = (double)shape_last(output->shape);
    double factor =
        (double)context->batch_size * (double)shape_size(output->shape) / (halves ? 2 : width);
    if (factor > 1)
        notice_warn(context->notices,
                    "%s: the loss of '%s' is a sum, so its gradient grows with the batch: at batch "
                    "size %zu it is %s times that of the mean; %s, or allow for that in the "
                    "learning rate",
                    place_text(&context->pool, loss->written->place), output->name,
                    context->batch_size, format_number(factor).text,
                    halves ? "use mse" : "remove reduction: sum");
}

/* NaN if the batch cannot be had, which training will then report itself. */
static double first_data_loss(AdviceContext *context, Dataset *train)
{
    const Network *network = context->network;
    Error error;
    ProgramRequest request = {.mode = MODE_SCORE, .batch_size = context->batch_size};
    const Program *program = program_new(&context->pool, context->model, &network->objective,
                                         &network->engine, request, &error);
    if (!program)
        return NAN;
    if (!dataset_begin(train, (DataPass){.batch_size = context->batch_size}, &error))
        return NAN;
    Batch batch;
    if (!dataset_next(train, &batch, &error))
        return NAN;
    plan_run(program->plan, &(Step){.batch = batch, .total_rows = batch.rows});
    Tally tally = tally_new(&context->pool, &network->objective);
    tally_add(&tally, program->scores, (Span){0, batch.rows}, batch.rows, 0);
    return tally_loss(&tally);
}

static void review_penalty(AdviceContext *context, Dataset *train)
{
    const Model *model = context->model;
    const Weight *first = NULL;
    for (size_t i = model->weight_count; i-- > 0;)
        if (model->weights[i]->layer->used && (model->weights[i]->l1 || model->weights[i]->l2))
            first = model->weights[i];
    if (!first)
        return;
    double penalty = model_penalty(model, context->network->engine.kernels, false);
    double loss = first_data_loss(context, train);
    if (loss > 0 && penalty > LARGE_PENALTY_RATIO * loss)
        notice_note(context->notices,
                    "%s: at the start the penalty (%.3g) is %.0f times the data loss (%.3g), so "
                    "'loss' mostly shows the weights shrinking; lower the regularizers if that is "
                    "not meant",
                    place_text(&context->pool, first->options.regularizer.written->place), penalty,
                    penalty / loss, loss);
}

/* Warns of the first layer whose moving statistics will not have moved halfway by the end. */
static void review_few_steps(AdviceContext *context, size_t steps)
{
    for (size_t i = 0; i < context->model->layer_count; i++) {
        const Layer *layer = context->model->layers[i];
        double left = pow(layer->state_momentum, (double)steps);
        if (layer->trainable && layer->used && left > 0.5) {
            notice_warn(
                context->notices,
                "after only %zu step%s with momentum %g, the moving statistics of '%s' will "
                "still be mostly (%.0f%%) their initial values, and evaluation will "
                "suffer; train for longer or lower the momentum",
                steps, steps == 1 ? "" : "s", layer->state_momentum, layer->name, 100 * left);
            return;
        }
    }
}

void advice_give(const Spec *spec, const Network *network, Dataset *train, Notices *notices)
{
    const Model *model = &network->model;
    AdviceContext context = {
        .network = network,
        .model = model,
        .batch_size = size_min((size_t)spec->fit.batch_size, dataset_count(train)),
        .notices = notices,
    };
    review_linear_chains(&context);
    for (size_t i = 0; i < model->layer_count; i++)
        review_layer(&context, model->layers[i]);
    for (size_t i = 0; i < model->output_count; i++) {
        review_logits(&context, network->objective.scores[i].spec, model->outputs[i]);
        review_sum(&context, network->objective.scores[i].spec, model->outputs[i]);
    }
    review_penalty(&context, train);
    size_t epoch_steps = divide_up(dataset_count(train), (size_t)spec->fit.batch_size);
    review_few_steps(&context, size_mul(epoch_steps, (size_t)spec->fit.epochs));
    pool_free(&context.pool);
}
