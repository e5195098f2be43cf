/* Keras's `adapt`: chooses a vocabulary, or takes the one that the options give. */
#pragma once

#include "base/text/json.h"
#include "features/text/text_options.h"
#include "features/text/token_counts.h"

/* Returns what vocabulary_fields reads, or null. */
json_t *vocabulary_fit(const TextOptions *options, const TokenCounts *counts, Error *error);
