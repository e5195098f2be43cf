/* Private to spec/: libyaml's complaints, with their place and their likely fix. */
#pragma once

#include <yaml.h>

#include "spec/tree.h"

/* libyaml counts from 0. */
static inline Place place_of_mark(const char *file, yaml_mark_t mark)
{
    return (Place){.file = file, .line = (int)mark.line + 1, .column = (int)mark.column + 1};
}

/* Sets `error` after `yaml` has failed on `source`, the content of `file`. */
void syntax_error_explain(const yaml_parser_t *yaml, Bytes source, const char *file, Error *error);
