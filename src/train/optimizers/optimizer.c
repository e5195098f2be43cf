#include "train/optimizers/optimizer.h"

#include "train/optimizers/lr_schedule.h"

/* Shared by the whole family; what a member does not read stays zero. */
typedef struct Options {
    Component learning_rate;
    double beta_1, beta_2, epsilon, momentum, rho, weight_decay;
    bool amsgrad, nesterov, centered;
} Options;

typedef struct Common {
    Clipping clipping; /* first, so that its members' offsets hold for the whole */
    const char *name;
} Common;

typedef struct OptimizerType {
    ComponentType component;
    UpdateRule rule;
} OptimizerType;

#define RATE_FIELD(value)                                                                          \
    {                                                                                              \
        FIELD(Options, learning_rate, COMPONENT), .fallback = (value), .family = &schedule_family, \
                                                  .help = "a number, or a schedule"                \
    }
#define DECAY_FIELD(value)                                                        \
    {                                                                             \
        FIELD(Options, weight_decay, NUMBER),                                     \
            .fallback = (value), .range = AT_LEAST(0),                            \
            .help = "each step first shrinks every weight by this times the rate" \
    }
#define EPSILON_FIELD                                                                   \
    {                                                                                   \
        FIELD(Options, epsilon, NUMBER), .fallback = "1e-07", .range = AT_LEAST(1e-30), \
                                         .help = "keeps the divisor from zero"          \
    }
#define MOMENTUM_FIELD                                                                     \
    {                                                                                      \
        FIELD(Options, momentum, NUMBER), .fallback = "0", .range = BETWEEN(0, 1),         \
                                          .help = "how much of the last step carries over" \
    }
#define ADAM_FIELDS                                                                       \
    RATE_FIELD("0.001"),                                                                  \
        {FIELD(Options, beta_1, NUMBER), .fallback = "0.9", .range = FROM_UP_TO(0, 1),    \
         .help = "how much of the gradient's running mean a step keeps"},                 \
        {FIELD(Options, beta_2, NUMBER), .fallback = "0.999", .range = FROM_UP_TO(0, 1),  \
         .help = "the same for its square"},                                              \
        EPSILON_FIELD,                                                                    \
    {                                                                                     \
        FIELD(Options, amsgrad, BOOL), .fallback = "false",                               \
                                       .help = "divide by the largest mean square so far" \
    }

static const Field adam_fields[] = {ADAM_FIELDS, DECAY_FIELD("null"), {0}};
static const Field adamw_fields[] = {ADAM_FIELDS, DECAY_FIELD("0.004"), {0}};

static const Field sgd_fields[] = {
    RATE_FIELD("0.01"),
    MOMENTUM_FIELD,
    {FIELD(Options, nesterov, BOOL), .fallback = "false", .help = "look one step ahead"},
    DECAY_FIELD("null"),
    {0},
};

static const Field rmsprop_fields[] = {
    RATE_FIELD("0.001"),
    {FIELD(Options, rho, NUMBER), .fallback = "0.9", .range = BETWEEN(0, 1),
     .help = "how much of the gradient's mean square a step keeps"},
    MOMENTUM_FIELD,
    EPSILON_FIELD,
    {FIELD(Options, centered, BOOL), .fallback = "false",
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
    {FIELD(Common, name, TEXT), .fallback = "null", .help = "a label, as in Keras"},
    {0},
};

static bool check_clipping(void *record, const Tree *written, Error *error)
{
    const Clipping *clipping = record;
    return isnan(clipping->clipnorm) || isnan(clipping->global_clipnorm) ||
           fail_at(error, tree_place(written, "global_clipnorm"),
                   "clipnorm and global_clipnorm exclude each other; set one to null");
}

#define OPTIMIZER(name, alias, help, table, rule)                                           \
    &(const OptimizerType){{name, alias, help, {sizeof(Options), .fields = (table)}}, rule} \
         .component

const Family optimizer_family = {
    "optimizer",
    (const ComponentType *const[]){
        OPTIMIZER("Adam", "adam", "Steps along the gradient's mean over its root mean square.",
                  adam_fields, RULE_ADAM),
        OPTIMIZER("AdamW", "adamw", "Adam with weight decay by default.", adamw_fields, RULE_ADAM),
        OPTIMIZER("SGD", "sgd", "Gradient descent, with momentum if asked.", sgd_fields, RULE_SGD),
        OPTIMIZER("RMSprop", "rmsprop", "Steps along the gradient over its root mean square.",
                  rmsprop_fields, RULE_RMSPROP),
        NULL,
    },
    .common = {sizeof(Common), common_fields, .check = check_clipping},
};

const Component *optimizer_schedule(const Component *optimizer)
{
    return &((const Options *)optimizer->options)->learning_rate;
}

const Clipping *optimizer_clipping(const Component *optimizer)
{
    return &((const Common *)optimizer->common)->clipping;
}

static UpdateRule rule_of(const Component *optimizer)
{
    return ((const OptimizerType *)optimizer->type)->rule;
}

const char *optimizer_slot_name(const Component *optimizer, size_t slot)
{
    const Options *options = optimizer->options;
    UpdateRule rule = rule_of(optimizer);
    const char *names[MAX_SLOTS] = {
        rule == RULE_ADAM || options->momentum > 0 ? "momentum" : NULL,
        rule != RULE_SGD ? "velocity" : NULL,
        options->amsgrad    ? "largest_velocity"
        : options->centered ? "mean_gradient"
                            : NULL,
    };
    return names[slot];
}

unsigned optimizer_slots(const Component *optimizer)
{
    unsigned slots = 0;
    for (size_t slot = 0; slot < MAX_SLOTS; slot++)
        slots |= optimizer_slot_name(optimizer, slot) ? 1U << slot : 0;
    return slots;
}

Update optimizer_step(const Component *optimizer, float rate, size_t iteration)
{
    const Options *options = optimizer->options;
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
        float t = (float)iteration + 1;
        update.rate *=
            sqrtf(1 - powf((float)options->beta_2, t)) / (1 - powf((float)options->beta_1, t));
    }
    return update;
}
