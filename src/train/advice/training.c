#include "base/text/float_text.h"
#include "train/advice/reviews.h"
#include "train/callbacks/monitor.h"

enum { LARGE_PENALTY_RATIO = 10 }; /* of the penalty to the data loss */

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
        review_warn(review, output->name, loss->written->place,
                    "the loss of '%s' is a sum, so its gradient grows with the batch: at batch "
                    "size %zu it is %s times that of the mean; %s, or allow for that in the "
                    "learning rate",
                    output->name, review->batch_size, format_number(factor).text,
                    halves ? "use mse" : "remove reduction: sum");
}

static void review_penalty(Review *review)
{
    const Model *model = review->model;
    const Weight *first = NULL;
    for (size_t i = model->weight_count; i-- > 0;)
        if (model->weights[i]->layer->used && (model->weights[i]->l1 || model->weights[i]->l2))
            first = model->weights[i];
    if (!first)
        return;
    FirstBatch batch = review_first_batch(review);
    if (!batch.program)
        return;
    Tally tally = tally_new(&review->pool, &review->network->objective);
    tally_add(&tally, batch.program->scores, (Span){0, batch.rows}, batch.rows, 0);
    double loss = tally_loss(&tally);
    double penalty = model_penalty(model, review->network->engine.kernels, false);
    if (loss > 0 && penalty > LARGE_PENALTY_RATIO * loss)
        review_note(
            review, first->layer->name, first->options.regularizer.written->place,
            "at the start the penalty (%.3g) is %.0f times the data loss (%.3g), so 'loss' "
            "mostly shows the weights shrinking; lower the regularizers if that is not meant",
            penalty, penalty / loss, loss);
}

/* Warns of layers whose moving statistics will not have moved halfway by the end. */
static void review_few_steps(Review *review)
{
    const FitSpec *fit = &review->spec->fit;
    size_t epoch_steps = divide_up(dataset_count(review->train), (size_t)fit->batch_size);
    size_t steps = size_mul(epoch_steps, (size_t)fit->epochs);
    for (size_t i = 0; i < review->model->layer_count; i++) {
        const Layer *layer = review->model->layers[i];
        double left = pow(layer->state_momentum, (double)steps);
        if (layer->trainable && layer->used && layer->state_momentum > 0 && left > 0.5)
            review_warn(
                review, layer->name, layer->place,
                "after only %zu step%s with momentum %g, the moving statistics of '%s' will "
                "still be mostly (%.0f%%) their initial values, and evaluation will "
                "suffer; train for longer or lower the momentum",
                steps, steps == 1 ? "" : "s", layer->state_momentum, layer->name, 100 * left);
    }
}

static void review_monitor(Review *review, const Component *callback)
{
    const Monitor *monitor = callback->options;
    bool maximizes = objective_maximizes(&review->network->objective, monitor->monitor);
    if (monitor->mode == (maximizes ? DIRECTION_MIN : DIRECTION_MAX))
        review_warn(review, callback->type->name, tree_place(callback->written, "mode"),
                    "a %s %s is better, so with this mode %s takes the worst epoch for the best; "
                    "remove mode, or monitor another result",
                    maximizes ? "higher" : "lower", monitor->monitor, callback->type->name);
}

void review_training(Review *review)
{
    for (size_t i = 0; i < review->model->output_count; i++)
        review_sum(review, review->network->objective.scores[i].spec, review->model->outputs[i]);
    review_penalty(review);
    review_few_steps(review);
    for (size_t i = 0; i < review->spec->callbacks.count; i++) {
        const Component *callback = &LIST_AT(review->spec->callbacks, Component, i);
        if (((const CallbackType *)callback->type)->has_monitor)
            review_monitor(review, callback);
    }
}
