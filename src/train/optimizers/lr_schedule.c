#include "train/optimizers/lr_schedule.h"

typedef struct ScheduleType {
    ComponentType component;
    double (*rate)(const void *options, double step);
} ScheduleType;

typedef struct Constant {
    double learning_rate;
} Constant;

static double constant_rate(const void *options, double step)
{
    (void)step;
    return ((const Constant *)options)->learning_rate;
}

static const ScheduleType constant = {
    {"Constant",
     NULL,
     "The same rate throughout; a number means the same.",
     {sizeof(Constant),
      (const Field[]){
          {FIELD(Constant, learning_rate, NUMBER), .range = AT_LEAST(0), .help = "the rate"},
          {0},
      },
      .shorthand = "learning_rate"}},
    constant_rate,
};

/* Shared by the rest; what a schedule does not read stays zero. */
typedef struct Decay {
    double initial_learning_rate, decay_steps, decay_rate, alpha, warmup_target, warmup_steps;
    bool staircase;
    List boundaries, values; /* of double */
    const char *name;
} Decay;

#define INITIAL_FIELD                                                                     \
    {                                                                                     \
        FIELD(Decay, initial_learning_rate, NUMBER), .range = AT_LEAST(0),                \
                                                     .help = "the rate of the first step" \
    }
#define NAME_FIELD                                                                   \
    {                                                                                \
        FIELD(Decay, name, TEXT), .fallback = "null", .help = "a label, as in Keras" \
    }

static const Field exponential_fields[] = {
    INITIAL_FIELD,
    {FIELD(Decay, decay_steps, NUMBER), .range = ABOVE(0),
     .help = "the steps (batches, not epochs) in which the rate falls by decay_rate"},
    {FIELD(Decay, decay_rate, NUMBER), .range = AT_LEAST(0), .help = "the factor"},
    {FIELD(Decay, staircase, BOOL), .fallback = "false",
     .help = "fall all at once after each decay_steps"},
    NAME_FIELD,
    {0},
};

static double exponential_rate(const void *options, double step)
{
    const Decay *decay = options;
    double periods = step / decay->decay_steps;
    return decay->initial_learning_rate *
           pow(decay->decay_rate, decay->staircase ? floor(periods) : periods);
}

static const ScheduleType exponential = {
    {"ExponentialDecay",
     NULL,
     "initial_learning_rate * decay_rate ^ (step / decay_steps).",
     {sizeof(Decay), .fields = exponential_fields}},
    exponential_rate,
};

static const Field cosine_fields[] = {
    INITIAL_FIELD,
    {FIELD(Decay, decay_steps, NUMBER), .range = ABOVE(0),
     .help = "the steps (batches, not epochs) that the fall takes, after any warm-up"},
    {FIELD(Decay, alpha, NUMBER), .fallback = "0", .range = AT_LEAST(0),
     .help = "the final rate, as a share of the one that the fall began with"},
    {FIELD(Decay, warmup_target, NUMBER), .fallback = "null", .range = AT_LEAST(0),
     .help = "the rate to climb to first"},
    {FIELD(Decay, warmup_steps, NUMBER), .fallback = "0", .range = AT_LEAST(0),
     .help = "the steps that the climb takes"},
    NAME_FIELD,
    {0},
};

static bool check_warmup(void *record, const Tree *written, Error *error)
{
    const Decay *decay = record;
    return decay->warmup_steps == 0 || !isnan(decay->warmup_target) ||
           fail_at(error, tree_place(written, "warmup_steps"),
                   "warmup_steps does nothing alone; add warmup_target, the rate to climb to");
}

static double cosine_rate(const void *options, double step)
{
    const Decay *decay = options;
    double start = decay->initial_learning_rate;
    double peak = isnan(decay->warmup_target) ? start : decay->warmup_target;
    if (step < decay->warmup_steps)
        return start + (peak - start) * step / decay->warmup_steps;
    double done = fmin((step - decay->warmup_steps) / decay->decay_steps, 1);
    return peak * (decay->alpha + (1 - decay->alpha) * (1 + cos(M_PI * done)) / 2);
}

static const ScheduleType cosine = {
    {"CosineDecay",
     NULL,
     "Falls along half a cosine, after a linear warm-up if asked.",
     {sizeof(Decay), cosine_fields, .check = check_warmup}},
    cosine_rate,
};

static const Field not_negative = {.kind = FIELD_NUMBER, .range = AT_LEAST(0)};

static const Field piecewise_fields[] = {
    {FIELD(Decay, boundaries, LIST), .item = &not_negative,
     .help = "the last step of each rate but the final one, counted from 0"},
    {FIELD(Decay, values, LIST), .item = &not_negative, .help = "the rates"},
    NAME_FIELD,
    {0},
};

static bool check_pieces(void *record, const Tree *written, Error *error)
{
    const Decay *decay = record;
    const List *ends = &decay->boundaries;
    for (size_t i = 1; i < ends->count; i++)
        if (LIST_AT(*ends, double, i) <= LIST_AT(*ends, double, i - 1))
            return fail_at(error, ends->places[i], "each boundary must be above the one before");
    return decay->values.count == ends->count + 1 ||
           fail_at(error, tree_place(written, "values"),
                   "give one value more than there are boundaries: %zu, not %zu", ends->count + 1,
                   decay->values.count);
}

static double piecewise_rate(const void *options, double step)
{
    const Decay *decay = options;
    size_t piece = 0;
    while (piece < decay->boundaries.count && step > LIST_AT(decay->boundaries, double, piece))
        piece++;
    return LIST_AT(decay->values, double, piece);
}

static const ScheduleType piecewise = {
    {"PiecewiseConstantDecay",
     NULL,
     "One rate after another.",
     {sizeof(Decay), piecewise_fields, .check = check_pieces}},
    piecewise_rate,
};

const Family schedule_family = {
    "learning-rate schedule",
    (const ComponentType *const[]){&constant.component, &exponential.component, &cosine.component,
                                   &piecewise.component, NULL},
    .number = &constant.component,
};

float schedule_rate(const Component *schedule, size_t step)
{
    return (float)((const ScheduleType *)schedule->type)->rate(schedule->options, (double)step);
}

bool schedule_is_constant(const Component *schedule)
{
    return schedule->type == &constant.component;
}
