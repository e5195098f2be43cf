/* Private to model/blocks: putting the options of one use into a block's text. */
#pragma once

#include "spec/tree.h"

typedef struct Substitution {
    MemoryPool *pool;
    const Tree *options; /* a map from each name to its value */
    const char *within;  /* for the places of the copy */
    size_t *nodes;       /* how many all substitutions have made */
    Error *error;
} Substitution;

/* A copy of `tree` with values in place of `$name` and of products such as `$filters * 4`. Null
 * after an error, which it is to take `nodes` past TREE_MAX_NODES. */
const Tree *substitute(const Substitution *substitution, const Tree *tree);
