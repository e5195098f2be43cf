/* A spec as a flat list, for comparing runs. */
#pragma once

#include "spec/tree.h"

typedef struct Setting {
    const char *path;  /* as --set takes it: "model.layers.3.units" */
    const Tree *value; /* a scalar, null, or a list of those */
    const char *text;  /* the value on one line */
} Setting;

typedef struct Settings {
    Setting *items; /* in the spec's order */
    size_t count;
} Settings;

/* A null tree has none. */
Settings settings_flatten(MemoryPool *pool, const Tree *spec);
