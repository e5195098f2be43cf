/* Reading the JSON of a checkpoint. Its strings become scalars that are text, and its numbers,
 * `true` and `false` scalars that are not. */
#pragma once

#include "spec/tree.h"

/* A zero must follow `json`. Every node gets `place`. A failure is STATUS_DATA, and does not name
 * the file. */
const Tree *tree_parse_json(MemoryPool *pool, Bytes json, Place place, Error *error);

/* Each of these takes any tree, or null. */
double tree_json_number(const Tree *tree);             /* or else NaN */
bool tree_json_count(const Tree *tree, size_t *count); /* a whole number from 0; or else 0 */
const char *tree_json_string(const Tree *tree, const char *fallback);
