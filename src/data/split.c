#include "data/split.h"

#include <stdlib.h>

#include "base/text/float_text.h"
#include "data/pipeline/windows.h"
#include "data/sources/long_text.h"

void split_warn_of_small_buffer(const SampleStore *store, size_t rows, Notices *notices)
{
    if (labels_are_sorted(&store->labels, store->samples.count) && 2 * store->buffer_size < rows)
        notice_warn(
            notices,
            "%s is sorted by class, and a shuffle buffer of %zu cannot mix %zu such samples; "
            "set data.pipeline.shuffle_buffer to %zu, or shuffle the files once",
            store->labels.feed->source->path, store->buffer_size, rows, rows);
}

bool split_is_carved(const DataSpec *spec, SplitName split)
{
    bool carves_validation = spec->validation_split > 0 || spec->fold.of;
    bool carves_test = spec->test_split > 0;
    if (split == SPLIT_TRAIN)
        return carves_validation || carves_test;
    return split == SPLIT_TEST ? carves_test : carves_validation;
}

bool split_needs_classes(const DataSpec *spec)
{
    return spec->stratify || spec->fold.of;
}

/* Takes one split after another out of the rows that are left to train on. */
typedef struct Splitter {
    SampleStore *store;
    const DataSpec *spec;
    RowSet rest;
} Splitter;

/* Groups of rows that each give their share to a split: the classes, or one group of all. */
typedef struct Strata {
    const uint32_t *of_row; /* null if there is one */
    size_t *sizes, count;
} Strata;

static size_t stratum_of(const Strata *strata, size_t row)
{
    return strata->of_row ? strata->of_row[row] : 0;
}

static Strata find_strata(const Splitter *splitter, bool by_class)
{
    SampleStore *store = splitter->store;
    Strata strata = {.count = 1};
    if (by_class)
        strata = (Strata){.of_row = store->labels.of_row, .count = store->labels.class_count};
    strata.sizes = pool_alloc(&store->pool, strata.count, sizeof *strata.sizes);
    for (size_t row = 0; row < store->rows; row++)
        if (row_set_has(&splitter->rest, row))
            strata.sizes[stratum_of(&strata, row)]++;
    return strata;
}

/* Stored runs rely on a stratified validation_split, on its own, following the spec's seed. */
static Random draws_for(const Splitter *splitter, const char *purpose)
{
    const DataSpec *spec = splitter->spec;
    uint64_t seed = (uint64_t)spec->split_seed;
    if (spec->split_seed == FIELD_NO_INT) {
        bool only_stratifies = !spec->random_split && spec->test_split == 0 && !spec->fold.of;
        seed = only_stratifies ? splitter->store->seed : 0;
    }
    return (Random){.key = random_key(seed, purpose)};
}

/* A set with the rows of `set`, from which rows may be removed. */
static RowSet copy_rows(SampleStore *store, const RowSet *set)
{
    RowSet copy = row_set_all(store->rows);
    for (size_t row = 0; row < store->rows; row++)
        if (!row_set_has(set, row))
            row_set_remove(&store->pool, &copy, row);
    return copy;
}

static RowSet take_tail(Splitter *splitter, size_t count)
{
    RowSet all = splitter->rest;
    size_t kept = all.count - count, row = all.first;
    for (size_t seen = 0; seen < kept; row++)
        seen += row_set_has(&all, row);
    splitter->rest = (RowSet){.first = all.first, .end = row, .count = kept, .bits = all.bits};
    return (RowSet){.first = row, .end = all.end, .count = count, .bits = all.bits};
}

/* Each stratum gives its share of the `count` rows, rounded so that the shares add up. Within it,
 * selection sampling makes every subset of that size equally likely. */
static RowSet take_at_random(Splitter *splitter, size_t count, Random random)
{
    SampleStore *store = splitter->store;
    Strata strata = find_strata(splitter, splitter->spec->stratify);
    size_t *left = strata.sizes;
    size_t *owed = pool_alloc(&store->pool, strata.count, sizeof *owed);
    size_t rows = 0, given = 0, total = splitter->rest.count;
    for (size_t i = 0; i < strata.count; i++) {
        rows += left[i];
        owed[i] = (rows * count + total / 2) / total - given;
        given += owed[i];
    }
    RowSet taken = copy_rows(store, &splitter->rest);
    splitter->rest = copy_rows(store, &splitter->rest);
    for (size_t row = 0; row < store->rows; row++) {
        if (!row_set_has(&taken, row))
            continue;
        size_t stratum = stratum_of(&strata, row);
        bool is_taken = random_below(&random, left[stratum]) < owed[stratum];
        left[stratum]--;
        owed[stratum] -= is_taken;
        row_set_remove(&store->pool, is_taken ? &splitter->rest : &taken, row);
    }
    return taken;
}

/* Windows that reach into the targets of those taken must not train. */
static bool keep_apart(Splitter *splitter, const RowSet *taken, Error *error)
{
    windows_keep_apart(splitter->store, &splitter->rest, taken);
    if (splitter->rest.count)
        return true;
    return fail(error, STATUS_DATA,
                "%s: its %zu rows leave no window to train on beside those that are held out; use "
                "shorter windows, or hold out less",
                splitter->store->sources[0]->path, splitter->store->rows);
}

/* `share` is of all the valid rows, whatever has been taken already. */
static bool take_share(Splitter *splitter, SplitName split, double share, RowSet *taken,
                       Error *error)
{
    const DataSpec *spec = splitter->spec;
    const char *name = split == SPLIT_TEST ? "test" : "validation";
    size_t total = splitter->store->samples.count;
    size_t count = total - (size_t)((double)total * (1.0 - share)); /* as Keras rounds */
    if (!count || count >= splitter->rest.count)
        return fail(error, STATUS_DATA, "%s: %s_split: %s leaves none of its %zu samples for %s",
                    splitter->store->sources[0]->path, name, format_number(share).text, total,
                    count ? "training" : name);
    Random random = draws_for(splitter, split == SPLIT_TEST ? "test_split" : "stratify");
    bool is_random = spec->random_split || spec->stratify;
    *taken = is_random ? take_at_random(splitter, count, random) : take_tail(splitter, count);
    return is_random || keep_apart(splitter, taken, error);
}

/* Neighbouring windows are nearly the same sample, so a fold of them is one stretch of time. */
static bool take_block(Splitter *splitter, RowSet *taken, Error *error)
{
    SampleStore *store = splitter->store;
    size_t index = (size_t)splitter->spec->fold.index, folds = (size_t)splitter->spec->fold.of;
    RowSet all = splitter->rest;
    *taken = copy_rows(store, &all);
    splitter->rest = copy_rows(store, &all);
    for (size_t row = all.first, seen = 0; row < all.end; row++) {
        if (!row_set_has(&all, row))
            continue;
        bool is_taken = seen++ * folds / all.count == index;
        row_set_remove(&store->pool, is_taken ? &splitter->rest : taken, row);
    }
    return keep_apart(splitter, taken, error);
}

/* Deals the shuffled rows to the folds in turn, like cards. Each class begins at the fold where the
 * one before it ends, so folds differ by at most a row, in each class and in all. */
static bool take_fold(Splitter *splitter, RowSet *taken, Error *error)
{
    SampleStore *store = splitter->store;
    size_t index = (size_t)splitter->spec->fold.index, folds = (size_t)splitter->spec->fold.of;
    size_t count = splitter->rest.count;
    if (feed_reads_tokens(store->file_feeds))
        return fail(error, STATUS_USAGE,
                    "%s: the folds of one text would each have a vocabulary of their own; use "
                    "validation_split",
                    store->sources[0]->path);
    if (folds > count)
        return fail(error, STATUS_DATA, "%s: %zu samples are too few for %zu folds",
                    store->sources[0]->path, count, folds);
    if (windows_share_rows(store) || windows_share_targets(store))
        return take_block(splitter, taken, error);
    Strata strata = find_strata(splitter, store->labels.feed != NULL);
    size_t *turns = pool_alloc(&store->pool, strata.count, sizeof *turns);
    for (size_t i = 1; i < strata.count; i++)
        turns[i] = turns[i - 1] + strata.sizes[i - 1];

    SampleOrder order = {
        .rows = splitter->rest, .buffer_size = count, .key = draws_for(splitter, "fold").key};
    uint32_t *shuffled = memory_new(count, sizeof *shuffled);
    order_arrange(&order, shuffled);
    *taken = copy_rows(store, &splitter->rest);
    splitter->rest = copy_rows(store, &splitter->rest);
    for (size_t i = 0; i < count; i++) {
        size_t turn = turns[stratum_of(&strata, shuffled[i])]++;
        row_set_remove(&store->pool, turn % folds == index ? &splitter->rest : taken, shuffled[i]);
    }
    free(shuffled);
    return true;
}

static void warn_of_sorted_tail(const SampleStore *store, const DataSpec *spec, Notices *notices)
{
    if (spec->random_split || spec->stratify ||
        !labels_are_sorted(&store->labels, store->samples.count))
        return;
    const char *path = store->labels.feed->source->path;
    if (spec->validation_split > 0 && !spec->fold.of)
        notice_warn(
            notices,
            "%s is sorted by class, and validation_split takes the last rows, as Keras does: "
            "training and validation see different classes; set data.stratify to true",
            path);
    else if (spec->test_split > 0)
        notice_warn(notices,
                    "%s is sorted by class, and test_split takes the last rows: training and the "
                    "test see different classes; set data.stratify to true",
                    path);
}

static bool check_random_windows(const SampleStore *store, const DataSpec *spec, Notices *notices,
                                 Error *error)
{
    bool draws = spec->test_split > 0 || !spec->fold.of;
    if (!draws || !(spec->random_split || spec->stratify))
        return true;
    const char *option = spec->stratify ? "stratify" : "random_split";
    if (windows_share_targets(store))
        return fail_at(error, spec->train.x.places[0],
                       "%s would make a row a target in two splits, since these windows overlap; "
                       "remove it, and the last rows are held out",
                       option);
    if (windows_share_rows(store))
        notice_warn(notices,
                    "%s: the windows overlap, so with %s the model trains on the rows that it is "
                    "scored on; remove it, and the last rows are held out",
                    store->sources[0]->path, option);
    return true;
}

/* The test rows go first, so that they are the same whatever validates. */
bool split_rows(SampleStore *store, const DataSpec *spec, Notices *notices,
                RowSet sets[SPLIT_COUNT], Error *error)
{
    if (!check_random_windows(store, spec, notices, error))
        return false;
    if (spec->stratify && !store->labels.feed)
        return fail_at(error, spec->train.x.places[0],
                       "stratify needs an output whose target is one class a sample; for other "
                       "targets, set random_split instead");
    Splitter splitter = {.store = store, .spec = spec, .rest = store->samples};
    RowSet *validation = &sets[SPLIT_VALIDATION], *test = &sets[SPLIT_TEST];
    *validation = *test = (RowSet){0};
    bool ok = true;
    if (spec->test_split > 0)
        ok = take_share(&splitter, SPLIT_TEST, spec->test_split, test, error);
    if (ok && spec->fold.of)
        ok = take_fold(&splitter, validation, error);
    else if (ok && spec->validation_split > 0)
        ok = take_share(&splitter, SPLIT_VALIDATION, spec->validation_split, validation, error);
    if (!ok)
        return false;
    warn_of_sorted_tail(store, spec, notices);
    sets[SPLIT_TRAIN] = splitter.rest;
    return true;
}
