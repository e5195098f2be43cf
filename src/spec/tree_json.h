/* Trees as JSON, for the parts of a spec that a checkpoint keeps in that form. */
#pragma once

#include "base/text/json.h"
#include "spec/tree.h"

/* Give it a resolved tree, whose scalars know whether they are text. */
json_t *tree_to_json(const Tree *tree);

/* Every node gets `place`. The tree does not refer to `json`. */
const Tree *tree_from_json(MemoryPool *pool, const json_t *json, Place place);
