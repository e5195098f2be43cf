/* JSON does not keep how a number or a truth was spelled, but a column's categories and its marks
 * for gaps are known by their spelling: 2.5 may have been 2.50, and true may have been TRUE. */
#pragma once

#include "base/text/json.h"
#include "base/text/name_table.h"
#include "predict/lines/form.h"

/* Those of one column. */
typedef struct Spellings {
    const char **tokens;
    size_t count;
    NameTable by_value; /* from a value, spelled plainly, to its place among those */
} Spellings;

/* One for each column of the form's encoder. */
const Spellings *spellings_of_columns(MemoryPool *pool, const SampleForm *form);

/* The cell that the training table would have for a value. */
const char *spellings_number(MemoryPool *pool, const Spellings *spellings, const json_t *value,
                             char decimal);
const char *spellings_truth(const Spellings *spellings, bool truth);
