/* Each target of a language model but the last is also its next input. A model that can see it
 * there reaches a loss near zero, in validation too, and has learnt nothing. Rather than know each
 * layer, this changes the future of the first step, and sees whether its output follows. */
#include "train/advice/reviews.h"

#define ROUNDING 1e-4F /* of the largest output */

/* The first of the input's steps that the first target must not depend on. */
static size_t first_future_step(const WindowSpec *input, const WindowSpec *target)
{
    size_t step = 0;
    while (step < window_steps(input) && window_row(input, step) < window_row(target, 0))
        step++;
    return step;
}

/* The first `count` outputs for a text that has `future` from that step on. */
static const float *first_outputs(Review *review, const Program *program, size_t step, float future,
                                  size_t count)
{
    size_t steps = shape_size(review->model->layers[0]->shape);
    float *tokens = pool_alloc(&review->pool, steps, sizeof *tokens);
    for (size_t i = 0; i < steps; i++)
        tokens[i] = i < step ? 1 : future;
    Column column = {.data = tokens, .dtype = DTYPE_F32, .size = steps};
    Batch batch = {.rows = 1, .columns = &column, .index = &(uint32_t){0}};
    plan_run(program->plan, &(Step){.batch = batch, .total_rows = 1, .samples_apart = true});
    return pool_copy(&review->pool, value_sample(program->fetched[0], 0), count * sizeof(float));
}

static bool sees_from(Review *review, size_t step, size_t classes)
{
    ProgramRequest request = {
        .mode = MODE_PREDICT, .batch_size = 1, .fetches = {review->model->outputs, 1}};
    Error ignored; /* training will meet it too */
    const Program *program = program_new(&review->pool, review->model, NULL,
                                         &review->network->engine, request, &ignored);
    if (!program)
        return false;
    /* Every vocabulary has these two indices: [UNK], and its commonest token. */
    const float *before = first_outputs(review, program, step, 1, classes);
    const float *after = first_outputs(review, program, step, 2, classes);
    float largest = 0, change = 0;
    for (size_t i = 0; i < classes; i++) {
        largest = fmaxf(largest, fabsf(before[i]));
        change = fmaxf(change, fabsf(after[i] - before[i]));
    }
    return change > ROUNDING * largest;
}

void review_look_ahead(Review *review)
{
    const Decoding *decoding = review->network->decoding;
    const Port *ports = review->network->objective.ports;
    if (review->model->input_count > 1)
        return;
    const PortDecoding *input = decoding_find(decoding, &ports[0]);
    const PortDecoding *target = decoding_find(decoding, &ports[1]);
    if (!input || !decoding_vocabulary(decoding, target))
        return;
    size_t step = first_future_step(&input->options.window, &target->options.window);
    bool is_autoencoder = step == 0;
    if (is_autoencoder || step == window_steps(&input->options.window))
        return;
    const Layer *output = review->model->outputs[0];
    if (sees_from(review, step, ports[1].classes))
        review_warn(review, output->name, output->place,
                    "each step of '%s' sees the token that it is to predict, so its scores will "
                    "mean nothing; use use_causal_mask: true, padding: causal and recurrent layers "
                    "that run forwards, or put out only the last step",
                    output->name);
}
