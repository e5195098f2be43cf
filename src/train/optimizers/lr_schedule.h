/* A learning rate: a number, or a function of the step. */
#pragma once

#include "spec/field.h"

extern const Family lr_schedule_family;

/* `step` counts from 0. */
float lr_schedule_rate(const Component *schedule, size_t step);

bool lr_schedule_is_constant(const Component *schedule);
