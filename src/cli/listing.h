/* A model's layers, or a program's ops, as a table added to `text` and as members of `json`.
 * `width` is as for table_write. */
#pragma once

#include "base/text/json.h"
#include "model/program.h"

void listing_add_layers(MemoryPool *pool, const Model *model, size_t width, Text *text,
                        json_t *json);

/* With a column of `flops`, which is by Layer.index. */
void listing_add_layers_with_flops(MemoryPool *pool, const Model *model, const double *flops,
                                   size_t width, Text *text, json_t *json);

/* "1.25 G" */
ShortText format_flops(double flops);

void listing_add_ops(MemoryPool *pool, const Program *program, size_t width, Text *text,
                     json_t *json);
