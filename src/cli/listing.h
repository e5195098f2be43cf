/* A model's layers, or a program's ops, as a table added to `text` and as members of `json`. */
#pragma once

#include "base/json.h"
#include "model/program.h"

void list_layers(Pool *pool, const Model *model, Text *text, json_t *json);
void list_ops(Pool *pool, const Program *program, Text *text, json_t *json);
