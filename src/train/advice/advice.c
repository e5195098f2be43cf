#include "train/advice/advice.h"

#include "base/float_text.h"
#include "ops/loss/score.h"

enum { DWARFS = 10, NAMES_SHOWN = 8 };

typedef struct Review {
    MemoryPool pool;
    const Network *network;
    const Model *model;
    size_t batch_size;
    Notices *notices;
} Review;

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
static const Layer **find_linear_sources(Review *review)
{
    const Model *model = review->model;
    const Layer **sources = pool_alloc(&review->pool, model->layer_count, sizeof *sources);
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

static void warn_of_chain(Review *review, const Layer *last, const Layer **sources)
{
    const char *names = "";
    const Layer *first = last;
    size_t count = 0;
    for (const Layer *layer; (layer = sources[first->inputs[0]->index]); first = layer, count++)
        if (count <= NAMES_SHOWN)
            names = count == NAMES_SHOWN ? pool_printf(&review->pool, "..., %s", names)
                                         : pool_printf(&review->pool, "'%s'%s%s", layer->name,
                                                       count ? ", " : "", names);
    notice_warn(review->notices,
                "%s: %s and '%s' have nothing non-linear between them, so they are one linear map; "
                "give %s an activation such as relu, or remove %s",
                place_text(&review->pool, first->place), names, last->name,
                count > 1 ? "all but the last" : pool_printf(&review->pool, "'%s'", first->name),
                count > 1 ? "them" : "it");
}

static void review_linear_chains(Review *review)
{
    const Model *model = review->model;
    const Layer **sources = find_linear_sources(review);
    bool *continued = pool_alloc(&review->pool, model->layer_count, sizeof *continued);
    const Layer **ends = NULL;
    size_t count = 0;
    for (size_t i = model->layer_count; i-- > model->input_count;) {
        const Layer *layer = model->layers[i], *before = sources[layer->inputs[0]->index];
        if (!layer->used || !layer->projects || !before)
            continue;
        continued[before->index] = true;
        if (!continued[i])
            POOL_PUSH(&review->pool, ends, count, layer);
    }
    while (count)
        warn_of_chain(review, ends[--count], sources);
}

/* Back through layers that only move or scale values. */
static const Layer *look_behind(const Layer *layer)
{
    while (layer->affine && layer->input_count == 1 && !layer->weight_count)
        layer = layer->inputs[0];
    return layer;
}

static void review_softmax(Review *review, const Layer *layer)
{
    if (layer->activation != ACTIVATION_SOFTMAX || layer->weight_count)
        return;
    const Layer *before = look_behind(layer->inputs[0]);
    if (before->activation == ACTIVATION_SOFTMAX)
        notice_warn(review->notices,
                    "%s: softmax is applied twice, by '%s' and by '%s', which flattens the "
                    "probabilities and stalls training; remove one of them",
                    place_text(&review->pool, layer->place), before->name, layer->name);
}

static bool is_all(const Weight *weight, float value)
{
    for (size_t i = 0; weight && i < shape_size(weight->shape); i++)
        if (weight->data[i] != value)
            return false;
    return weight;
}

static void review_statistics(Review *review, const Layer *layer)
{
    if (!layer->trainable && is_all(layer_weight(layer, "moving_mean"), 0) &&
        is_all(layer_weight(layer, "moving_variance"), 1))
        notice_warn(review->notices,
                    "%s: '%s' is frozen with its initial statistics (mean 0, variance 1), so it "
                    "normalizes nothing; load trained ones with --init-weights, or remove "
                    "trainable: false",
                    place_text(&review->pool, layer->place), layer->name);
}

static void review_layer(Review *review, const Layer *layer)
{
    if (!layer->used) {
        notice_warn(review->notices,
                    "%s: %s '%s' reaches no output, so it has no effect; read it with 'from'%s, or "
                    "remove it",
                    place_text(&review->pool, layer->place), layer->type ? "layer" : "input",
                    layer->name, layer->type ? ", add it to model.outputs" : "");
    } else if (layer->type) {
        review_softmax(review, layer);
        review_statistics(review, layer);
    }
}

static void review_logits(Review *review, const Component *loss, const Layer *output)
{
    const Layer *last = look_behind(output);
    bool softmax = last->activation == ACTIVATION_SOFTMAX;
    if (tree_flag(loss->resolved, "from_logits") &&
        (softmax || last->activation == ACTIVATION_SIGMOID))
        notice_warn(review->notices,
                    "%s: %s is asked for twice, by '%s' and by from_logits; remove from_logits, or "
                    "the layer's activation",
                    place_text(&review->pool, tree_place(loss->written, "from_logits")),
                    softmax ? "softmax" : "sigmoid", last->name);
}

static void review_sum(Review *review, const Component *loss, const Layer *output)
{
    if (!loss_is_summed(loss))
        return;
    /* The one loss that sums by default is half of a sum over the last axis too. */
    bool halves = ((const LossType *)loss->type)->summed;
    double width = (double)shape_last(output->shape);
    double factor =
        (double)review->batch_size * (double)shape_size(output->shape) / (halves ? 2 : width);
    if (factor > 1)
        notice_warn(review->notices,
                    "%s: the loss of '%s' is a sum, so its gradient grows with the batch: at batch "
                    "size %zu it is %s times that of the mean; %s, or allow for that in the "
                    "learning rate",
                    place_text(&review->pool, loss->written->place), output->name,
                    review->batch_size, format_number(factor).text,
                    halves ? "use mse" : "remove reduction: sum");
}

/* NaN if the batch cannot be had, which training will then report itself. */
static double first_data_loss(Review *review, Dataset *train)
{
    const Network *network = review->network;
    Error error;
    Step step = {0};
    const Program *program =
        program_new(&review->pool, review->model, &network->objective, &network->engine,
                    (ProgramRequest){MODE_SCORE, .batch_size = review->batch_size}, &error);
    if (!program || !dataset_begin(train, (Pass){.batch_size = review->batch_size}, &error) ||
        !dataset_next(train, &step.batch, &error))
        return NAN;
    step.total_rows = step.batch.rows;
    plan_run(program->plan, &step);
    Tally tally = tally_new(&review->pool, &network->objective);
    tally_add(&tally, program->scores, (Span){0, step.total_rows}, step.total_rows, 0);
    return tally_result(&tally, 0);
}

static void review_penalty(Review *review, Dataset *train)
{
    const Model *model = review->model;
    const Weight *first = NULL;
    for (size_t i = model->weight_count; i-- > 0;)
        if (model->weights[i]->layer->used && (model->weights[i]->l1 || model->weights[i]->l2))
            first = model->weights[i];
    if (!first)
        return;
    double penalty = model_penalty(model, review->network->engine.kernels, false);
    double loss = first_data_loss(review, train);
    if (loss > 0 && penalty > DWARFS * loss)
        notice_note(review->notices,
                    "%s: at the start the penalty (%.3g) is %.0f times the data loss (%.3g), so "
                    "'loss' mostly shows the weights shrinking; lower the regularizers if that is "
                    "not meant",
                    place_text(&review->pool, first->options.regularizer.written->place), penalty,
                    penalty / loss, loss);
}

void advice_give(const Network *network, Dataset *train, Notices *notices)
{
    const Model *model = &network->model;
    size_t batch_size = size_min((size_t)network->spec.fit.batch_size, dataset_count(train));
    Review review = {{0}, network, model, batch_size, notices};
    review_linear_chains(&review);
    for (size_t i = 0; i < model->layer_count; i++)
        review_layer(&review, model->layers[i]);
    for (size_t i = 0; i < model->output_count; i++) {
        review_logits(&review, network->objective.scores[i].spec, model->outputs[i]);
        review_sum(&review, network->objective.scores[i].spec, model->outputs[i]);
    }
    review_penalty(&review, train);
    pool_free(&review.pool);
}
