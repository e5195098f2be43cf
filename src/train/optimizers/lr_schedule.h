/* A learning rate: a number, or a function of the step. */
#pragma once

#include "spec/field.h"

extern const Family schedule_family;

/* `step` counts from 0. */
float schedule_rate(const Component *schedule, size_t step);

bool schedule_is_constant(const Component *schedule);
