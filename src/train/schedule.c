#include "train/schedule.h"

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

const Family schedule_family = {"learning-rate schedule",
                                (const ComponentType *const[]){&constant.component, NULL},
                                .number = &constant.component};

float schedule_rate(const Component *schedule, size_t step)
{
    return (float)((const ScheduleType *)schedule->type)->rate(schedule->options, (double)step);
}

bool schedule_is_constant(const Component *schedule)
{
    return schedule->type == &constant.component;
}
