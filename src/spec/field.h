/* Tables that say what a spec may hold. One table gives a struct its parser, its defaults, its
 * error messages and its form in a run's spec.yaml. */
#pragma once

#include <math.h>
#include <stddef.h>

#include "base/shape.h"
#include "spec/tree.h"

typedef struct Field Field;

/* A name of Keras's that a spec says in another way. Tables of them end with no name. */
typedef struct Misnomer {
    const char *name, *fix;
} Misnomer;

/* A map with fixed keys, read into a struct of `size` bytes. */
typedef struct Record {
    size_t size;
    const Field *fields;   /* up to one with no name; may be null */
    const char *shorthand; /* if set, a lone value stands for {shorthand: value} */
    /* Optional: refuses combinations of fields, and may derive members from them. `written` is the
     * map as the spec has it. */
    bool (*check)(void *record, const Tree *written, Error *error);
    bool is_terse; /* most of its options do not apply at once: those not in use are not written */
    const Misnomer *misnomers; /* may be null */
} Record;

/* The first member of every layer, loss, optimizer, ... descriptor. */
typedef struct ComponentType {
    const char *name;
    const char *aliases; /* Keras's short names, separated by spaces; may be null */
    const char *help;
    Record options;
} ComponentType;

/* The components that may stand in one place. */
typedef struct Family {
    const char *noun;                  /* "layer" */
    const ComponentType *const *types; /* up to a null */
    Record common;                     /* options that every member takes besides its own */
    const ComponentType *number;       /* if set, a number stands for this type's shorthand */
    const ComponentType *implied;      /* if set, the type of a map that names none */
    const Misnomer *misnomers;         /* may be null */
} Family;

/* `Name` or `{type: Name, option: value}`. */
typedef struct Component {
    const ComponentType *type; /* null for None */
    const void *options;
    const void *common;
    const char *spelling; /* of the type, as written */
    const Tree *written;  /* for the places of its options */
    Tree *resolved;       /* with every default filled in */
} Component;

typedef struct List {
    const void *items; /* an array of the item field's C type */
    size_t count;
    const char *const *keys; /* of a map; null for a list, or for one value that stands alone */
    const Place *places;     /* of each key, or else of each item */
} List;

#define LIST_AT(list, Type, index) (((Type const *)(list).items)[index])

typedef enum FieldKind {
    /*                  C type          when null */
    FIELD_BOOL,      /* bool            false */
    FIELD_INT,       /* long            FIELD_NO_INT */
    FIELD_NUMBER,    /* double          NaN */
    FIELD_TEXT,      /* const char *    null */
    FIELD_CHOICE,    /* an enum         0; the index into `choices` */
    FIELD_SHAPE,     /* Shape           rank 0 */
    FIELD_PAIR,      /* size_t[2]       zeros; one number stands for both */
    FIELD_SINGLE,    /* size_t[2]       zeros; one number n, read as the pair [1, n] */
    FIELD_RECORD,    /* the struct      zeros */
    FIELD_COMPONENT, /* Component       no type */
    FIELD_LIST,      /* List of `item`  empty; one value stands for a list of one */
    FIELD_MAP,       /* List of `item`  empty; the keys are the user's */
    FIELD_EACH,      /* List of `item`  empty; a map by name, or one value for all (no keys) */
    FIELD_TREE,      /* const Tree *    null; left for its owner to read */
} FieldKind;

#define FIELD_NO_INT (-__LONG_MAX__ - 1)

/* Zero allows any finite number. */
typedef struct Range {
    bool bounded, above_min, below_max;
    double min, max;
} Range;

/* clang-format off */
#define AT_LEAST(low) {.bounded = true, .min = (low), .max = INFINITY}
#define ABOVE(low) {.bounded = true, .above_min = true, .min = (low), .max = INFINITY}
#define BETWEEN(low, high) {.bounded = true, .min = (low), .max = (high)}
#define FROM_UP_TO(low, high) {.bounded = true, .below_max = true, .min = (low), .max = (high)}
/* clang-format on */

/* There are hundreds of these, so the members are in the order that needs least padding. */
struct Field {
    const char *name;
    const char *fallback; /* the default, as YAML; "null" also allows null; null if required */
    const char *help;     /* a phrase in lower case, with no full stop */
    unsigned offset;
    FieldKind kind : 8;
    bool null_is_default; /* as where Keras's signature says None but means a value */
    bool null_is_first;   /* CHOICE: null means the first choice, though the default is another */
    bool is_path;         /* TEXT: a ~ at its start is the home folder */
    Range range;          /* INT, NUMBER, PAIR, SINGLE */
    union {
        const char *const *choices; /* CHOICE, up to a null */
        const Record *record;       /* RECORD */
        const Family *family;       /* COMPONENT */
        const Field *item;          /* LIST, MAP, EACH: its name and offset are unused */
    };
};

static inline bool field_has_items(const Field *field)
{
    return field->kind == FIELD_LIST || field->kind == FIELD_MAP || field->kind == FIELD_EACH;
}

/* Null unless the field is a record that has one. */
static inline const char *field_shorthand(const Field *field)
{
    return field->kind == FIELD_RECORD ? field->record->shorthand : NULL;
}

/* The start of a table's row: {FIELD(Dense, units, INT), .range = AT_LEAST(1), .help = "..."}. */
#define FIELD(Struct, member, KIND) \
    .name = #member, .offset = offsetof(Struct, member), .kind = FIELD_##KIND

/* Reads `tree` into the zeroed struct `out`. Returns the tree as it was understood, with every
 * default filled in, or null. `what` names the record in errors ("the spec"). */
Tree *record_read(MemoryPool *pool, const Record *record, const char *what, const Tree *tree,
                  void *out, Error *error);

/* The same for one value, read into `out` itself rather than at the field's offset. */
const Tree *field_read(MemoryPool *pool, const Field *field, const Tree *tree, void *out,
                       Error *error);

/* Whether a spec may give the field as null. */
bool field_takes_null(const Field *field);

/* The type's aliases, up to a null. */
const char **component_aliases(MemoryPool *pool, const ComponentType *type);

/* The item of a FIELD_MAP or FIELD_EACH that applies to `key`, as an index; -1 if none does. */
long list_find(const List *list, const char *key);

/* Numbers as specs spell them: 0.5, 1e-07, 1/255, 60_000, .inf. */
bool number_parse(const char *text, double *number);
