#include "train/optimizers/optimizer.h"

#include "train/optimizers/lr_schedule.h"

/* Shared by the whole family; what a member does not read stays zero. */
typedef struct OptimizerOptions {
    Component learning_rate;
    double beta_1, beta_2, epsilon, momentum, rho, weight_decay;
    bool amsgrad, nesterov, centered;
} OptimizerOptions;

typedef struct OptimizerCommon {
    Clipping clipping; /* first, so that its members' offsets hold for the whole */
    const char *name;
} OptimizerCommon;

typedef struct OptimizerType {
    ComponentType component;
    UpdateRule rule;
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
#define ADAM_FIELDS                                                                           \
    RATE_FIELD("0.001"),                                                                      \
    {FIELD(OptimizerOptions, beta_1, NUMBER), .fallback = "0.9", .range = FROM_UP_TO(0, 1),   \
     .help = "how much of the gradient's running mean a step keeps"},                         \
    {FIELD(OptimizerOptions, beta_2, NUMBER), .fallback = "0.999", .range = FROM_UP_TO(0, 1), \
     .help = "the same for its square"},                                                      \
    EPSILON_FIELD,                                                                            \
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
    {FIELD(OptimizerOptions, rho, NUMBER), .fallback = "0.9", .range = BETWEEN(0, 1),
     .help = "how much of the gradient's mean square a step keeps"},
    MOMENTUM_FIELD,
    EPSILON_FIELD,
    {FIELD(OptimizerOptions, centered, BOOL), .fallback = "false",
     .help = "divide by the standard deviation rather than the root mean square"},
    DECAY_FIELD("null"),
    {0},
};

static const Field common_fields[] = {
    {FIELD(Clipping, clipnorm, NUMBER), .fallback = "null", .range = ABOVE(0),
     .help = "the largest norm of each weight's gradient"},
    {FIELD(Clipping, global_clipnorm, NUMBER), .fallback = "null", .range = ABOVE(0),
     .help = "the largest norm of all gradients together"},
    {FIELD(Clipping, clipvalue, NUMBER), .fallback = "null", .range = ABOVE(0),
     .help = "the largest magnitude of each element; either norm overrides it"},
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
};

static const OptimizerType adamw = {
    .component = {.name = "AdamW",
                  .aliases = "adamw",
                  .help = "Adam with weight decay by default.",
                  .options = {.size = sizeof(OptimizerOptions), .fields = adamw_fields}},
    .rule = RULE_ADAM,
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
};

const Family optimizer_family = {
    .noun = "optimizer",
    .types = (const ComponentType *const[]){&adam.component, &adamw.component, &sgd.component,
                                            &rmsprop.component, NULL},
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

static UpdateRule rule_of(const Component *optimizer)
{
    return ((const OptimizerType *)optimizer->type)->rule;
}

const char *optimizer_slot_name(const Component *optimizer, size_t slot)
{
    const OptimizerOptions *options = optimizer->options;
    UpdateRule rule = rule_of(optimizer);
    const char *third = NULL;
    if (options->amsgrad)
        third = "largest_velocity";
    else if (options->centered)
        third = "mean_gradient";
    const char *names[MAX_SLOTS] = {
        rule == RULE_ADAM || options->momentum > 0 ? "momentum" : NULL,
        rule != RULE_SGD ? "velocity" : NULL,
        third,
    };
    return names[slot];
}

unsigned optimizer_slots(const Component *optimizer)
{
    unsigned slots = 0;
    for (size_t slot = 0; slot < MAX_SLOTS; slot++)
        if (optimizer_slot_name(optimizer, slot))
            slots |= 1U << slot;
    return slots;
}

Update optimizer_step(const Component *optimizer, float rate, size_t iteration)
{
    const OptimizerOptions *options = optimizer->options;
    Update update = {
        .rule = rule_of(optimizer),
        .rate = rate,
        .shrink = isnan(options->weight_decay) ? 0 : (float)options->weight_decay * rate,
        .gain_1 = (float)(1 - options->beta_1),
        .gain_2 = (float)(1 - (rule_of(optimizer) == RULE_ADAM ? options->beta_2 : options->rho)),
        .epsilon = (float)options->epsilon,
        .momentum = (float)options->momentum,
        .nesterov = options->nesterov,
    };
    if (update.rule == RULE_ADAM) {
        /* Corrects both running means for having started at zero. */
        float t = (float)iteration + 1;
        update.rate *=
            sqrtf(1 - powf((float)options->beta_2, t)) / (1 - powf((float)options->beta_1, t));
    }
    return update;
}
