/* Private to spec/: telling a name that Keras has, and cnet lacks, from a slip of the pen. */
#pragma once

#include "base/text/hint.h"

/* In place of hint_explain, for a hint that was offered every `noun` ("layer") that cnet has. */
void keras_names_explain(const char *noun, Hint *hint, Error *error);
