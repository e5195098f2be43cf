/* What the training rows showed of one column. */
#pragma once

#include "base/random.h"
#include "base/text/json.h"
#include "features/text/token_counts.h"

enum {
    TALLY_MAX_SAMPLE = 1 << 15, /* numbers that are kept for quantiles */
    TALLY_MAX_TOKENS = 1000000, /* different texts */
};

/* Zero is an empty one. It depends only on the values and their order. */
typedef struct ColumnTally {
    size_t gaps;

    size_t count;         /* of numbers */
    double mean, squares; /* the second sums the squared distances from the first */
    double least, most;
    double *sample; /* all the numbers, or a uniform draw of them; sorted by tally_finish */
    size_t sample_count;
    Random random;

    json_t *tokens; /* how often each text came; null if none did */

    TokenCounts text; /* of a column whose texts are cut into tokens */
} ColumnTally;

void tally_add_number(ColumnTally *tally, double number);

/* False if the text is one too many. */
bool tally_add_token(ColumnTally *tally, const char *token);

/* Must follow the last number. */
void tally_finish(ColumnTally *tally);

void tally_free(ColumnTally *tally);

/* Both are 0 if there were no numbers. */
double tally_deviation(const ColumnTally *tally);
double tally_median(const ColumnTally *tally);

/* Sorts the numbers and drops their repeats; returns how many are left. */
size_t numbers_make_distinct(double *numbers, size_t count);
