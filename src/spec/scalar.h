/* The kinds of field that hold no other field. */
#pragma once

#include "spec/field.h"

/* Reads BOOL, INT, NUMBER, TEXT, CHOICE, SHAPE or PAIR; returns the canonical spelling or null. */
const Tree *scalar_read(MemoryPool *pool, const Field *field, const char *name, const Tree *tree,
                        void *out, Error *error);

/* Sets "name must be `expected`, not ..." and returns null. */
Tree *scalar_wrong_value(const char *name, const char *expected, const Tree *tree, Error *error);

/* "a number of at least 0 and below 1" */
ShortText range_describe(Range range, bool whole);
