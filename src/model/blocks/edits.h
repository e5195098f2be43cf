/* Private to model/blocks: model.set, where `--set model.layers.PATTERN.KEY=VALUE` ends up.
 *
 * Names have dots, as paths do, so a path is split wherever its start matches the name of a layer
 * or a use that takes the key which follows. A name also stands for all that lies below it. */
#pragma once

#include "model/blocks/blocks.h"

typedef struct LayerEdit {
    const char *path;
    Place place;
    const Tree *value;
    bool was_applied;
    bool found_name;      /* all of the path but its last key matched something */
    const char *taken_by; /* the latest name that it was applied to */
} LayerEdit;

typedef struct LayerEdits {
    MemoryPool *pool;
    LayerEdit *items;
    size_t count;
    const char **names; /* all that were offered */
    size_t name_count;
} LayerEdits;

/* An item of `layers`, and what decides which keys it takes: one of `layer` and `block`, or
 * neither if its type is unknown. */
typedef struct EditTarget {
    const char *name; /* in full */
    const Tree *map;
    const ComponentType *layer;
    const BlockSpec *block;
} EditTarget;

/* `set` may be null. */
bool edits_read(MemoryPool *pool, const Tree *set, LayerEdits *edits, Error *error);

/* The target's map after the edits that are meant for it; null after an error. A use must be
 * offered just before what is inside it. */
const Tree *edits_apply(LayerEdits *edits, EditTarget target, Error *error);

/* Fails if an edit has changed nothing. */
bool edits_check_applied(const LayerEdits *edits, Error *error);
