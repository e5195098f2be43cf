#include "features/tally.h"

#include <math.h>
#include <stdlib.h>

/* Reservoir sampling: each number so far is equally likely to be in the sample. */
static void add_to_sample(ColumnTally *tally, double number)
{
    size_t held = tally->sample_count;
    if (held == TALLY_MAX_SAMPLE) {
        size_t place = random_below(&tally->random, tally->count);
        if (place < held)
            tally->sample[place] = number;
        return;
    }
    bool is_full = (held & (held - 1)) == 0; /* its room is a power of two */
    if (is_full)
        tally->sample = memory_resize(tally->sample, size_max(2 * held, 1), sizeof number);
    tally->sample[tally->sample_count++] = number;
}

/* By Welford's update, which does not cancel when the numbers lie far from zero. */
void tally_add_number(ColumnTally *tally, double number)
{
    tally->least = tally->count ? fmin(tally->least, number) : number;
    tally->most = tally->count ? fmax(tally->most, number) : number;
    tally->count++;
    double distance = number - tally->mean;
    tally->mean += distance / (double)tally->count;
    tally->squares += distance * (number - tally->mean);
    add_to_sample(tally, number);
}

bool tally_add_token(ColumnTally *tally, const char *token)
{
    if (!tally->tokens)
        tally->tokens = json_object();
    json_t *count = json_object_get(tally->tokens, token);
    if (count)
        json_integer_set(count, json_integer_value(count) + 1);
    else
        json_object_set_new_nocheck(tally->tokens, token, json_integer(1));
    return json_object_size(tally->tokens) <= TALLY_MAX_TOKENS;
}

static int compare_numbers(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

void tally_finish(ColumnTally *tally)
{
    if (!tally->count)
        return;
    qsort(tally->sample, tally->sample_count, sizeof *tally->sample, compare_numbers);
    /* A draw may have missed the extremes. */
    tally->sample[0] = tally->least;
    tally->sample[tally->sample_count - 1] = tally->most;
}

void tally_free(ColumnTally *tally)
{
    free(tally->sample);
    json_decref(tally->tokens);
    pool_free(&tally->text.pool);
    *tally = (ColumnTally){0};
}

double tally_deviation(const ColumnTally *tally)
{
    return tally->count ? sqrt(tally->squares / (double)tally->count) : 0;
}

double tally_median(const ColumnTally *tally)
{
    size_t count = tally->sample_count;
    return count ? (tally->sample[(count - 1) / 2] + tally->sample[count / 2]) / 2 : 0;
}

size_t numbers_make_distinct(double *numbers, size_t count)
{
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!kept || numbers[i] != numbers[kept - 1])
            numbers[kept++] = numbers[i];
    return kept;
}
