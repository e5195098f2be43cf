#include "data/split.h"

#include "base/text/float_text.h"

void split_warn_of_small_buffer(const SampleStore *store, size_t rows, Notices *notices)
{
    if (labels_are_sorted(&store->labels, store->valid.count) && 2 * store->buffer_size < rows)
        notice_warn(
            notices,
            "%s is sorted by class, and a shuffle buffer of %zu cannot mix %zu such samples; "
            "set data.pipeline.shuffle_buffer to %zu, or shuffle the files once",
            store->labels.feed->source->path, store->buffer_size, rows, rows);
}

static void split_tail(const RowSet *all, size_t kept, RowSet *train, RowSet *validation)
{
    size_t row = all->bits ? 0 : kept;
    for (size_t seen = row; seen < kept; row++)
        seen += row_set_has(all, row);
    *train = (RowSet){.end = row, .count = kept, .bits = all->bits};
    *validation =
        (RowSet){.first = row, .end = all->end, .count = all->count - kept, .bits = all->bits};
}

/* Each class gives its share of the `held` rows, rounded so that the shares add up. Within a class,
 * selection sampling makes every subset of that size equally likely. */
static void split_stratified(SampleStore *store, size_t held, RowSet *train, RowSet *validation)
{
    const LabelStats *labels = &store->labels;
    size_t *left = pool_copy(&store->pool, labels->sizes, labels->class_count * sizeof *left);
    size_t *owed = pool_alloc(&store->pool, labels->class_count, sizeof *owed);
    size_t rows = 0, given = 0, total = store->valid.count;
    for (size_t i = 0; i < labels->class_count; i++) {
        rows += left[i];
        owed[i] = (rows * held + total / 2) / total - given;
        given += owed[i];
    }
    *train = row_set_all(store->rows);
    *validation = row_set_all(store->rows);
    Random random = {.key = random_key(store->seed, "stratify")};
    for (size_t row = 0; row < store->rows; row++) {
        if (!row_set_has(&store->valid, row)) {
            row_set_remove(&store->pool, train, row);
            row_set_remove(&store->pool, validation, row);
            continue;
        }
        uint32_t class = labels->of_row[row];
        bool is_held = random_below(&random, left[class]) < owed[class];
        left[class]--;
        owed[class] -= is_held;
        row_set_remove(&store->pool, is_held ? train : validation, row);
    }
}

bool split_for_validation(SampleStore *store, const DataSpec *spec, Notices *notices, RowSet *train,
                          RowSet *validation, Error *error)
{
    size_t total = store->valid.count;
    size_t kept = (size_t)((double)total * (1.0 - spec->validation_split)); /* as Keras rounds */
    if (!kept || kept == total)
        return fail(error, STATUS_DATA,
                    "%s: validation_split: %s leaves none of its %zu samples for %s",
                    store->sources[0]->path, format_number(spec->validation_split).text, total,
                    kept ? "validation" : "training");
    if (spec->stratify && !store->labels.feed)
        return fail_at(error, spec->train.x.places[0],
                       "stratify needs an output whose target is one class a sample");
    if (spec->stratify) {
        split_stratified(store, total - kept, train, validation);
        return true;
    }
    if (labels_are_sorted(&store->labels, store->valid.count))
        notice_warn(
            notices,
            "%s is sorted by class, and validation_split takes the last rows, as Keras does: "
            "training and validation see different classes; set data.stratify to true",
            store->labels.feed->source->path);
    split_tail(&store->valid, kept, train, validation);
    return true;
}
