/* The values that a target takes, and the output that suits them. */
#pragma once

#include "base/text/format.h"
#include "base/text/json.h"
#include "init/draft.h"

enum { MAX_GUESSED_CLASSES = 10000 };

/* Zero is an empty one. */
typedef struct TargetValues {
    json_t *counts; /* of each value, until there are more than MAX_GUESSED_CLASSES */
    size_t numbers, words;
    double least, greatest;
    bool has_fractions;
    ShortText first_word;
} TargetValues;

void target_values_add_number(TargetValues *values, double number);
void target_values_add_word(TargetValues *values, const char *word);
void target_values_free(TargetValues *values);

size_t target_values_distinct(const TargetValues *values);
bool target_values_are_flags(const TargetValues *values);

typedef struct TargetChoice {
    ModelHead head;
    const char *option; /* that the source needs, after a comma; or "" */
    const char *comment;
} TargetChoice;

/* For one value a sample. `is_label` says that whole numbers are likely to be classes even if there
 * are many. `what` names the target in errors. */
bool target_choose(const Draft *draft, const TargetValues *values, const char *what, bool is_label,
                   TargetChoice *choice, Error *error);
