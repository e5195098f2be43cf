#include "train/optimizers/optimizer.h"

#include "train/optimizers/lr_schedule.h"
#include "train/optimizers/nadam.h"

/* Shared by the whole family; what a member does not read stays zero. */
typedef struct OptimizerOptions {
    Component learning_rate;
    double beta_1, beta_2, epsilon, momentum, rho, weight_decay;
    double initial_accumulator_value;
    bool amsgrad, nesterov, centered;
} OptimizerOptions;

typedef struct OptimizerCommon {
    Clipping clipping; /* first, so that its members' offsets hold for the whole */
    Averaging averaging;
    const char *name;
} OptimizerCommon;

typedef struct OptimizerType {
    ComponentType component;
    UpdateRule rule;
    const char *slots[RULE_SLOTS]; /* those that it always keeps, by their names in a checkpoint */
} OptimizerType;

/* clang-format off */
#define RATE_FIELD(value)                                                                     \
    {FIELD(OptimizerOptions, learning_rate, COMPONENT), .fallback = (value),                  \
     .family = &lr_schedule_family, .help = "a number, or a schedule"}
#define DECAY_FIELD(value)                                                                    \
    {FIELD(OptimizerOptions, weight_decay, NUMBER), .fallback = (value), .range = AT_LEAST(0), \
     .help = "each step first shrinks every weight by this times the rate"}
#define EPSILON_FIELD                                                                         \
    {FIELD(OptimizerOptions, epsilon, NUMBER), .fallback = "1e-07", .range = AT_LEAST(1e-30), \
     .help = "keeps the divisor from zero"}
#define MOMENTUM_FIELD                                                                        \
    {FIELD(OptimizerOptions, momentum, NUMBER), .fallback = "0", .range = BETWEEN(0, 1),      \
     .help = "how much of the last step carries over"}
#define RHO_FIELD(value)                                                                      \
    {FIELD(OptimizerOptions, rho, NUMBER), .fallback = (value), .range = BETWEEN(0, 1),       \
     .help = "how much of the gradient's mean square a step keeps"}
#define NADAM_FIELDS                                                                          \
    RATE_FIELD("0.001"),                                                                      \
    {FIELD(OptimizerOptions, beta_1, NUMBER), .fallback = "0.9", .range = FROM_UP_TO(0, 1),   \
     .help = "how much of the gradient's running mean a step keeps"},                         \
    {FIELD(OptimizerOptions, beta_2, NUMBER), .fallback = "0.999", .range = FROM_UP_TO(0, 1), \
     .help = "the same for its square"},                                                      \
    EPSILON_FIELD
#define ADAM_FIELDS                                                                           \
    NADAM_FIELDS,                                                                             \
    {FIELD(OptimizerOptions, amsgrad, BOOL), .fallback = "false",                             \
     .help = "divide by the largest mean square so far"}
/* clang-format on */

static const Field adam_fields[] = {ADAM_FIELDS, DECAY_FIELD("null"), {0}};
static const Field adamw_fields[] = {ADAM_FIELDS, DECAY_FIELD("0.004"), {0}};

static const Field sgd_fields[] = {
    RATE_FIELD("0.01"),
    MOMENTUM_FIELD,
    {FIELD(OptimizerOptions, nesterov, BOOL), .fallback = "false", .help = "look one step ahead"},
    DECAY_FIELD("null"),
    {0},
};

static const Field rmsprop_fields[] = {
    RATE_FIELD("0.001"),
    RHO_FIELD("0.9"),
    MOMENTUM_FIELD,
    EPSILON_FIELD,
    {FIELD(OptimizerOptions, centered, BOOL), .fallback = "false",
     .help = "divide by the standard deviation rather than the root mean square"},
    DECAY_FIELD("null"),
    {0},
};

static const Field nadam_fields[] = {NADAM_FIELDS, DECAY_FIELD("null"), {0}};

static const Field adagrad_fields[] = {
    RATE_FIELD("0.001"),
    {FIELD(OptimizerOptions, initial_accumulator_value, NUMBER), .fallback = "0.1",
     .range = AT_LEAST(0), .help = "what the sum of the gradient's squares starts from"},
    EPSILON_FIELD,
    DECAY_FIELD("null"),
    {0},
};

static const Field adadelta_fields[] = {
    RATE_FIELD("0.001"), RHO_FIELD("0.95"), EPSILON_FIELD, DECAY_FIELD("null"), {0}};

static const Field lion_fields[] = {
    RATE_FIELD("0.0001"),
    {FIELD(OptimizerOptions, beta_1, NUMBER), .fallback = "0.9", .range = BETWEEN(0, 1),
     .help = "the running mean's share, against the gradient's, in a step's direction"},
    {FIELD(OptimizerOptions, beta_2, NUMBER), .fallback = "0.99", .range = BETWEEN(0, 1),
     .help = "how much of the gradient's running mean a step keeps"},
    DECAY_FIELD("null"),
    {0},
};

#define AVERAGING_FIELD(member, KIND) \
    .name = #member, .offset = offsetof(OptimizerCommon, averaging.member), .kind = FIELD_##KIND

static const Field common_fields[] = {
    {FIELD(Clipping, clipnorm, NUMBER), .fallback = "null", .range = ABOVE(0),
     .help = "the largest norm of each weight's gradient"},
    {FIELD(Clipping, global_clipnorm, NUMBER), .fallback = "null", .range = ABOVE(0),
     .help = "the largest norm of all gradients together"},
    {FIELD(Clipping, clipvalue, NUMBER), .fallback = "null", .range = ABOVE(0),
     .help = "the largest magnitude of each element; either norm overrides it"},
    {AVERAGING_FIELD(use_ema, BOOL), .fallback = "false",
     .help = "keep a moving average of each weight, which replaces it when training ends"},
    {AVERAGING_FIELD(ema_momentum, NUMBER), .fallback = "0.99", .range = BETWEEN(0, 1),
     .help = "how much of that average a step keeps"},
    {AVERAGING_FIELD(ema_overwrite_frequency, INT), .fallback = "null", .range = AT_LEAST(1),
     .help = "also replace the weights by their averages every so many steps"},
    {FIELD(OptimizerCommon, name, TEXT), .fallback = "null", .help = "a label, as in Keras"},
    {0},
};

static bool check_clipping(void *record, const Tree *written, Error *error)
{
    const Clipping *clipping = record;
    if (!isnan(clipping->clipnorm) && !isnan(clipping->global_clipnorm))
        return fail_at(error, tree_place(written, "global_clipnorm"),
                       "clipnorm and global_clipnorm exclude each other; set one to null");
    return true;
}

static const OptimizerType adam = {
    .component = {.name = "Adam",
                  .aliases = "adam",
                  .help = "Steps along the gradient's mean over its root mean square.",
                  .options = {.size = sizeof(OptimizerOptions), .fields = adam_fields}},
    .rule = RULE_ADAM,
    .slots = {"momentum", "velocity"},
};

static const OptimizerType adamw = {
    .component = {.name = "AdamW",
                  .aliases = "adamw",
                  .help = "Adam with weight decay by default.",
                  .options = {.size = sizeof(OptimizerOptions), .fields = adamw_fields}},
    .rule = RULE_ADAM,
    .slots = {"momentum", "velocity"},
};

static const OptimizerType sgd = {
    .component = {.name = "SGD",
                  .aliases = "sgd",
                  .help = "Gradient descent, with momentum if asked.",
                  .options = {.size = sizeof(OptimizerOptions), .fields = sgd_fields}},
    .rule = RULE_SGD,
};

static const OptimizerType rmsprop = {
    .component = {.name = "RMSprop",
                  .aliases = "rmsprop",
                  .help = "Steps along the gradient over its root mean square.",
                  .options = {.size = sizeof(OptimizerOptions), .fields = rmsprop_fields}},
    .rule = RULE_RMSPROP,
    .slots = {NULL, "velocity"},
};

static const OptimizerType nadam = {
    .component = {.name = "Nadam",
                  .aliases = "nadam",
                  .help = "Adam with Nesterov momentum.",
                  .options = {.size = sizeof(OptimizerOptions), .fields = nadam_fields}},
    .rule = RULE_NADAM,
    .slots = {"momentum", "velocity"},
};

static const OptimizerType adagrad = {
    .component = {.name = "Adagrad",
                  .aliases = "adagrad",
                  .help =
                      "Steps along the gradient over the root of the sum of its squares so far.",
                  .options = {.size = sizeof(OptimizerOptions), .fields = adagrad_fields}},
    .rule = RULE_ADAGRAD,
    .slots = {NULL, "accumulator"},
};

static const OptimizerType adadelta = {
    .component =
        {.name = "Adadelta",
         .aliases = "adadelta",
         .help = "RMSprop, times the root mean square of its own steps. It wants a rate near 1.",
         .options = {.size = sizeof(OptimizerOptions), .fields = adadelta_fields}},
    .rule = RULE_ADADELTA,
    .slots = {"squared_steps", "velocity"},
};

static const OptimizerType lion = {
    .component = {.name = "Lion",
                  .aliases = "lion",
                  .help = "Steps of one size, by the sign of the gradient's running mean.",
                  .options = {.size = sizeof(OptimizerOptions), .fields = lion_fields}},
    .rule = RULE_LION,
    .slots = {"momentum"},
};

const Family optimizer_family = {
    .noun = "optimizer",
    .types =
        (const ComponentType *const[]){&adam.component, &adamw.component, &sgd.component,
                                       &rmsprop.component, &nadam.component, &adagrad.component,
                                       &adadelta.component, &lion.component, NULL},
    .common = {.size = sizeof(OptimizerCommon), .fields = common_fields, .check = check_clipping},
};

const Component *optimizer_lr_schedule(const Component *optimizer)
{
    return &((const OptimizerOptions *)optimizer->options)->learning_rate;
}

const Clipping *optimizer_clipping(const Component *optimizer)
{
    return &((const OptimizerCommon *)optimizer->common)->clipping;
}

const Averaging *optimizer_averaging(const Component *optimizer)
{
    return &((const OptimizerCommon *)optimizer->common)->averaging;
}

const char *optimizer_slot_name(const Component *optimizer, size_t slot)
{
    const OptimizerOptions *options = optimizer->options;
    if (slot == AVERAGE_SLOT)
        return optimizer_averaging(optimizer)->use_ema ? "average" : NULL;
    if (slot == 0 && options->momentum > 0)
        return "momentum";
    if (slot == 2 && options->amsgrad)
        return "largest_velocity";
    if (slot == 2 && options->centered)
        return "mean_gradient";
    return ((const OptimizerType *)optimizer->type)->slots[slot];
}

unsigned optimizer_slots(const Component *optimizer)
{
    unsigned slots = 0;
    for (size_t slot = 0; slot < MAX_SLOTS; slot++)
        if (optimizer_slot_name(optimizer, slot))
            slots |= 1U << slot;
    return slots;
}

/* Corrects the running means for having started at zero. As in Keras, it leaves epsilon alone. */
static void correct_adam(Update *update, const OptimizerOptions *options, size_t step)
{
    float t = (float)step;
    update->rate *=
        sqrtf(1 - powf((float)options->beta_2, t)) / (1 - powf((float)options->beta_1, t));
}

static Update common_update(const Component *optimizer, float rate, size_t iteration)
{
    const OptimizerOptions *options = optimizer->options;
    Update update = {
        .rule = ((const OptimizerType *)optimizer->type)->rule,
        .rate = rate,
        .shrink = isnan(options->weight_decay) ? 0 : (float)options->weight_decay * rate,
        .gain_1 = (float)(1 - options->beta_1),
        .gain_2 = (float)(1 - fmax(options->beta_2, options->rho)), /* none has both */
        /* Adagrad's slot starts at zero like any other, so its initial value is added here. */
        .epsilon = (float)(options->epsilon + options->initial_accumulator_value),
        .momentum = (float)options->momentum,
        .nesterov = options->nesterov,
    };
    if (update.rule == RULE_ADAM)
        correct_adam(&update, options, iteration + 1);
    return update;
}

void optimizer_step(const Component *optimizer, float rate, const UpdateOrder *order, Step *step)
{
    const OptimizerOptions *options = optimizer->options;
    step->update = common_update(optimizer, rate, step->iteration);
    if (step->update.rule != RULE_NADAM)
        return;
    Nadam numbers = {.beta_1 = options->beta_1, .beta_2 = options->beta_2};
    nadam_correct(numbers, step->update, step->iteration + 1, order);
    step->updates = order->updates;
}
