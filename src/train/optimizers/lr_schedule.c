#include "train/optimizers/lr_schedule.h"

typedef struct LrScheduleType {
    ComponentType component;
    double (*rate)(const void *options, double step);
} LrScheduleType;

typedef struct ConstantRateOptions {
    double learning_rate;
} ConstantRateOptions;

static double constant_rate(const void *options, double step)
{
    (void)step;
    return ((const ConstantRateOptions *)options)->learning_rate;
}

static const Field constant_fields[] = {
    {FIELD(ConstantRateOptions, learning_rate, NUMBER), .range = AT_LEAST(0), .help = "the rate"},
    {0},
};

static const LrScheduleType constant = {
    .component = {.name = "Constant",
                  .help = "The same rate throughout; a number means the same.",
                  .options = {.size = sizeof(ConstantRateOptions),
                              .fields = constant_fields,
                              .shorthand = "learning_rate"}},
    .rate = constant_rate,
};

/* Shared by the rest; what a schedule does not read stays zero. */
typedef struct DecayOptions {
    double initial_learning_rate, decay_steps, decay_rate, alpha, warmup_target, warmup_steps;
    bool staircase;
    List boundaries, values; /* of double */
    const char *name;
} DecayOptions;

/* clang-format off */
#define INITIAL_FIELD                                                          \
    {FIELD(DecayOptions, initial_learning_rate, NUMBER), .range = AT_LEAST(0), \
     .help = "the rate of the first step"}
#define NAME_FIELD \
    {FIELD(DecayOptions, name, TEXT), .fallback = "null", .help = "a label, as in Keras"}
/* clang-format on */

static const Field exponential_fields[] = {
    INITIAL_FIELD,
    {FIELD(DecayOptions, decay_steps, NUMBER), .range = ABOVE(0),
     .help = "the steps (batches, not epochs) in which the rate falls by decay_rate"},
    {FIELD(DecayOptions, decay_rate, NUMBER), .range = AT_LEAST(0), .help = "the factor"},
    {FIELD(DecayOptions, staircase, BOOL), .fallback = "false",
     .help = "fall all at once after each decay_steps"},
    NAME_FIELD,
    {0},
};

static double exponential_rate(const void *options, double step)
{
    const DecayOptions *decay = options;
    double periods = step / decay->decay_steps;
    return decay->initial_learning_rate *
           pow(decay->decay_rate, decay->staircase ? floor(periods) : periods);
}

static const LrScheduleType exponential = {
    .component = {.name = "ExponentialDecay",
                  .help = "initial_learning_rate * decay_rate ^ (step / decay_steps).",
                  .options = {.size = sizeof(DecayOptions), .fields = exponential_fields}},
    .rate = exponential_rate,
};

static const Field cosine_fields[] = {
    INITIAL_FIELD,
    {FIELD(DecayOptions, decay_steps, NUMBER), .range = ABOVE(0),
     .help = "the steps (batches, not epochs) that the fall takes, after any warm-up"},
    {FIELD(DecayOptions, alpha, NUMBER), .fallback = "0", .range = AT_LEAST(0),
     .help = "the final rate, as a share of the one that the fall began with"},
    {FIELD(DecayOptions, warmup_target, NUMBER), .fallback = "null", .range = AT_LEAST(0),
     .help = "the rate to climb to first"},
    {FIELD(DecayOptions, warmup_steps, NUMBER), .fallback = "0", .range = AT_LEAST(0),
     .help = "the steps that the climb takes"},
    NAME_FIELD,
    {0},
};

static bool check_warmup(void *record, const Tree *written, Error *error)
{
    const DecayOptions *decay = record;
    if (decay->warmup_steps != 0 && isnan(decay->warmup_target))
        return fail_at(error, tree_place(written, "warmup_steps"),
                       "warmup_steps does nothing alone; add warmup_target, the rate to climb to");
    return true;
}

static double cosine_rate(const void *options, double step)
{
    const DecayOptions *decay = options;
    double start = decay->initial_learning_rate;
    double peak = isnan(decay->warmup_target) ? start : decay->warmup_target;
    if (step < decay->warmup_steps)
        return start + (peak - start) * step / decay->warmup_steps;
    double done = fmin((step - decay->warmup_steps) / decay->decay_steps, 1);
    return peak * (decay->alpha + (1 - decay->alpha) * (1 + cos(M_PI * done)) / 2);
}

static const LrScheduleType cosine = {
    .component = {.name = "CosineDecay",
                  .help = "Falls along half a cosine, after a linear warm-up if asked.",
                  .options = {.size = sizeof(DecayOptions),
                              .fields = cosine_fields,
                              .check = check_warmup}},
    .rate = cosine_rate,
};

static const Field not_negative = {.kind = FIELD_NUMBER, .range = AT_LEAST(0)};

static const Field piecewise_fields[] = {
    {FIELD(DecayOptions, boundaries, LIST), .item = &not_negative,
     .help = "the last step of each rate but the final one, counted from 0"},
    {FIELD(DecayOptions, values, LIST), .item = &not_negative, .help = "the rates"},
    NAME_FIELD,
    {0},
};

static bool check_pieces(void *record, const Tree *written, Error *error)
{
    const DecayOptions *decay = record;
    const List *ends = &decay->boundaries;
    for (size_t i = 1; i < ends->count; i++)
        if (LIST_AT(*ends, double, i) <= LIST_AT(*ends, double, i - 1))
            return fail_at(error, ends->places[i], "each boundary must be above the one before");
    if (decay->values.count != ends->count + 1)
        return fail_at(error, tree_place(written, "values"),
                       "give one value more than there are boundaries: %zu, not %zu",
                       ends->count + 1, decay->values.count);
    return true;
}

static double piecewise_rate(const void *options, double step)
{
    const DecayOptions *decay = options;
    size_t piece = 0;
    while (piece < decay->boundaries.count && step > LIST_AT(decay->boundaries, double, piece))
        piece++;
    return LIST_AT(decay->values, double, piece);
}

static const LrScheduleType piecewise = {
    .component = {.name = "PiecewiseConstantDecay",
                  .help = "One rate after another.",
                  .options = {.size = sizeof(DecayOptions),
                              .fields = piecewise_fields,
                              .check = check_pieces}},
    .rate = piecewise_rate,
};

const Family lr_schedule_family = {
    .noun = "learning-rate schedule",
    .types = (const ComponentType *const[]){&constant.component, &exponential.component,
                                            &cosine.component, &piecewise.component, NULL},
    .number = &constant.component,
};

float lr_schedule_rate(const Component *schedule, size_t step)
{
    return (float)((const LrScheduleType *)schedule->type)->rate(schedule->options, (double)step);
}

bool lr_schedule_is_constant(const Component *schedule)
{
    return schedule->type == &constant.component;
}
