/* Blocks: named lists of layers, which a model uses as if they were one layer.
 *
 * Nothing but this folder knows of them. It rewrites the tree of a spec's `model` section into one
 * that lists plain layers, and that is what a model is built from and what a run stores:
 *
 *     import.c       copies the blocks of other files into the section
 *     instantiate.c  makes an Instance of each use, with its options (substitute.c) and with what
 *                    --set changes (edits.c)
 *     flatten.c      names and connects the layers of those instances
 */
#pragma once

#include "spec/field.h"

/* An entry of model.blocks. */
typedef struct BlockSpec {
    List options;       /* of Tree *, by name: the defaults */
    List inputs;        /* of names */
    const Tree *layers; /* can be read only once the options are known */
} BlockSpec;

extern const Record block_record;

/* The model section with the blocks of its `import` in `blocks`, so that it needs no other file.
 * `spec_path` is the file that it is part of. Null after an error. */
const Tree *blocks_import(MemoryPool *pool, const Tree *model, const char *spec_path, Error *error);

/* The model section with only plain layers, no `blocks` and no `set`. Null after an error. */
const Tree *blocks_expand(MemoryPool *pool, const Tree *model, Error *error);

/* Whether an item of `layers` takes this key whatever its type, besides those of LayerCommon. */
bool blocks_is_control_key(const char *key);
