/* Nadam divides by 1 less the product of its momentums so far. tf.keras means to advance that
 * product once a step, and keeps a Python counter to tell when it has. But fit() traces the step
 * twice, and the second trace holds the counter as the constants n + 1 to 2n, for n weights. So
 * each weight advances the product in its turn, but for weight s - n in step s. People compare with
 * fit(), so that is what is computed here, from the step's number alone. */
#include "train/optimizers/nadam.h"

enum { RISING_STEPS = 512 }; /* after these, every momentum rounds to beta_1 */
#define NEGLIGIBLE 1e-10

/* It rises from half of beta_1 towards all of it. */
static double momentum_at(Nadam nadam, size_t step)
{
    return nadam.beta_1 * (1 - 0.5 * pow(0.96, (double)step));
}

/* The turn that leaves the product alone, or `weights` if none does. A lone weight would skip the
 * first step, where Keras then divides by zero. */
static size_t skipped_turn(size_t step, size_t weights)
{
    return weights > 1 && step >= weights ? size_min(step - weights, weights) : weights;
}

static double product_after(Nadam nadam, size_t steps, size_t weights)
{
    size_t rising = size_min(steps, RISING_STEPS);
    double product = pow(nadam.beta_1, (double)(steps - rising) * (double)weights);
    for (size_t step = 1; step <= rising && product > NEGLIGIBLE; step++) {
        size_t advances = weights - (skipped_turn(step, weights) < weights);
        product *= pow(momentum_at(nadam, step), (double)advances);
    }
    return product;
}

void nadam_correct(Nadam nadam, Update plain, size_t step, const UpdateOrder *order)
{
    double momentum = momentum_at(nadam, step), next_momentum = momentum_at(nadam, step + 1);
    double product = product_after(nadam, step - 1, order->count);
    /* The correction of the mean square is taken out of the root, and so applies to epsilon too. */
    double root = sqrt(1 - pow((float)nadam.beta_2, (double)step)), rate = plain.rate * root;
    plain.epsilon *= (float)root;
    for (size_t turn = 0; turn < order->count; turn++) {
        if (turn != skipped_turn(step, order->count))
            product *= momentum;
        Update *update = &order->updates[order->weights[turn]->index];
        *update = plain;
        update->rate = (float)(rate * next_momentum / (1 - product * next_momentum));
        update->gradient_rate = (float)(rate * (1 - momentum) / (1 - product));
    }
}
