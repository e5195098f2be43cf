/* A spec's `logs` section. */
#pragma once

#include "spec/field.h"

typedef struct LogsSpec {
    const char *dir;
} LogsSpec;

extern const Record logs_record;
