/* Private to model/blocks: a model as a tree of the uses of blocks, with layers as its leaves. */
#pragma once

#include "model/blocks/blocks.h"

enum {
    MAX_INSTANCES = 20000, /* layers that are left out and empty repeats take time too */
};

typedef enum InstanceKind {
    INSTANCE_LAYER,
    INSTANCE_BLOCK,
    INSTANCE_REPEAT, /* its children are called 0, 1 and so on */
    INSTANCE_ABSENT, /* `if: false`; it stands for its first input */
} InstanceKind;

typedef struct Instance {
    InstanceKind kind;
    const char *name; /* among its siblings; empty if it adds nothing to the names below it */
    const char *type; /* as written */
    Place place;
    List from;         /* of the names of siblings and of the parent's inputs */
    const Tree *layer; /* LAYER: its map, for layer_family to read */
    List inputs;       /* BLOCK: what the children call its inputs */
    struct Instance *children;
    size_t child_count;
} Instance;

/* "a.b", or the one of the two that is not empty. */
const char *instance_join_names(MemoryPool *pool, const char *outer, const char *inner);

/* Fills `root` with a child for each item of the model's `layers`. */
bool instantiate(MemoryPool *pool, const Tree *model, Instance *root, Error *error);
