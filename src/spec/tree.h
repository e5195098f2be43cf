/* A YAML document as a tree that remembers where each node was written. Scalars stay text: the
 * field that reads one decides its type. Nodes may be shared, so a finished tree is never changed.
 */
#pragma once

#include "base/os/file.h"
#include "base/text/text.h"

enum {
    TREE_MAX_BYTES = 1 << 20,
    TREE_MAX_DEPTH = 64,
    TREE_MAX_NODES = 1000000, /* counting an alias as all that it stands for */
};

typedef struct Place {
    const char *file;   /* or the command-line option that the node came from */
    int line, column;   /* from 1; line 0 means that `file` says it all */
    const char *within; /* if the text is used many times, which: "in the Residual at a.yaml:9:7" */
} Place;

/* Sets a STATUS_USAGE error that begins with "file:line:column: ". */
void error_set_at(Error *error, Place place, const char *format, ...) PRINTF_LIKE(3);
#define fail_at(error, place, ...) (error_set_at(error, place, __VA_ARGS__), false)

/* "file:line:column" */
char *place_text(MemoryPool *pool, Place place);

typedef enum TreeKind { TREE_NULL, TREE_SCALAR, TREE_LIST, TREE_MAP } TreeKind;

typedef struct Tree Tree;

typedef struct TreeEntry {
    const char *key; /* null in a list */
    Place place;     /* of the key */
    const Tree *value;
} TreeEntry;

struct Tree {
    TreeKind kind;
    Place place;
    const char *text; /* of a scalar */
    bool is_text;     /* it was quoted, or read as text: other YAML readers must not see a number */
    bool was_bare;    /* it stood alone until tree_set made it the `type` of a map */
    bool was_missing; /* tree_set made this map as the parent of a value */
    TreeEntry *entries;
    size_t count;
};

Tree *tree_new(MemoryPool *pool, TreeKind kind, Place place);
Tree *tree_scalar(MemoryPool *pool, const char *text, Place place);
Tree *tree_text(MemoryPool *pool, const char *text, Place place);

/* Appends to a map, or with a null key to a list, that is still being built. */
void tree_add(MemoryPool *pool, Tree *parent, const char *key, const Tree *value);

/* Null if `map` is null, is no map, or lacks the key. */
const Tree *tree_get(const Tree *map, const char *key);

/* Whether a resolved map has `key: true`. */
bool tree_flag(const Tree *map, const char *key);

/* The place of `key`'s value, or of `map` itself if it has none. */
Place tree_place(const Tree *map, const char *key);

/* A copy of `map` in which `key` has `value`, or is gone if that is null. */
Tree *tree_with(MemoryPool *pool, const Tree *map, const char *key, const Tree *value);

/* Reads one document, resolving aliases and `<<`. `file` names it in places and errors. */
const Tree *tree_parse(MemoryPool *pool, Bytes yaml, const char *file, Error *error);
const Tree *tree_load(MemoryPool *pool, const char *path, Error *error);

/* Adds the tree to `text` as a document, or as one line in flow style with no newline. */
void tree_write(Text *text, const Tree *tree);
void tree_write_line(Text *text, const Tree *tree);

/* For people to read: a scalar's own text, never quoted, and anything else as one line. */
const char *tree_spell(MemoryPool *pool, const Tree *tree);

/* A copy of `root` with `value` at the dotted `path`. It makes missing parents and turns a bare
 * `Name` into `{type: Name}`; other uses of an alias on the way keep their value. A path that
 * names layers, as model.layers.head.units does, becomes an entry of model.set. */
const Tree *tree_set(MemoryPool *pool, const Tree *root, const char *path, const Tree *value,
                     Error *error);

/* The same from the text of a --set option: "optimizer.learning_rate=3e-4". */
const Tree *tree_assign(MemoryPool *pool, const Tree *root, const char *assignment, Error *error);
