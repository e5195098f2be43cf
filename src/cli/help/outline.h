/* Everything that a spec may hold, found by walking spec_record: help, the reference and the schema
 * follow from it, so a component that is registered appears in all three. */
#pragma once

#include "spec/field.h"

/* A map with fixed keys that is no component. */
typedef struct OutlineSection {
    const char *path; /* "data.train"; "spec" for the top; "Name.option" within a component */
    const char *help;
    const Record *record;
    size_t first; /* the index of the first section with the same record, often its own */
} OutlineSection;

typedef struct Outline {
    MemoryPool *pool;
    OutlineSection *sections;
    size_t section_count;
    const Family **families;
    size_t family_count;
} Outline;

Outline outline_make(MemoryPool *pool);

/* The path of the first section that has `record`. */
const char *outline_path(const Outline *outline, const Record *record);

/* The first family that has `type`. A later one only picks from it, as a wrapper's does. */
const Family *outline_home(const Outline *outline, const ComponentType *type);

/* "losses" */
ShortText outline_plural(const Family *family);

/* What the field takes and its default: "a number above 0; default 0.001". Names and values are put
 * between `quote`s. */
const char *outline_describe_field(const Outline *outline, const Field *field, const char *quote);

/* Adds the page cnet-components(5), in Markdown (reference.c). */
void outline_write_reference(const Outline *outline, Text *text);
