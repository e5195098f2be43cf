/* The names of a port's classes, and which of them a label means. */
#pragma once

#include "base/text/name_table.h"
#include "spec/tree.h"

/* A label as a file has it. */
typedef struct Label {
    const char *text; /* in UTF-8 */
    double number;    /* what it spells, or NaN */
} Label;

/* Another way to write the label `name`. */
typedef struct ClassSpelling {
    const char *text, *name;
} ClassSpelling;

/* Zero means that labels are class numbers. */
typedef struct ClassSet {
    const char **names; /* by class number */
    size_t count;
    ClassSpelling *spellings;
    size_t spelling_count;
    bool by_value; /* numbers are names, and 3 is the same name as 3.0 */

    NameTable exact_names, name_keys, spelling_keys; /* see class_set_index */
} ClassSet;

/* Whether `option` is what a source's `classes` may be: true or false, a list of names, or a map
 * from each spelling to its name or from each name to a list of its spellings. */
bool class_option_check(const Tree *option, Error *error);

/* Whether a checked option, which may be null, is anything but false. */
bool class_option_is_on(const Tree *option);

/* Gives `set` the names of a list. A map's spellings come before those that it had. */
void class_set_apply(MemoryPool *pool, ClassSet *set, const Tree *option);

/* Prepares the two searches below, and must follow every change to the set. */
void class_set_index(MemoryPool *pool, ClassSet *set);

/* The label that `label` is a spelling of, or else itself. */
Label class_set_respell(const ClassSet *set, MemoryPool *scratch, Label label);

/* The class of that name, or NAME_ABSENT. */
size_t class_set_find(const ClassSet *set, MemoryPool *scratch, Label label);

/* A text that two labels share if they are the same name. */
const char *class_set_key(const ClassSet *set, MemoryPool *pool, Label label);

Label label_of_name(const char *name);
