/* A quick reader for the YAML that tree_write usually gives. libyaml would take half of the time
 * that a small model needs to load. */
#pragma once

#include "spec/tree.h"

/* The very tree that tree_parse makes of `yaml`, with its places; or null if the text is not that
 * simple, and must be left to tree_parse. `file` is borrowed. */
const Tree *simple_yaml_parse(MemoryPool *pool, const char *yaml, const char *file);

/* Whether a scalar without quotes stands for null. */
bool simple_yaml_is_null(const char *text);
