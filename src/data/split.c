/* validation_split, and what goes wrong with data that is sorted by class. */
#include <stdlib.h>

#include "base/float_text.h"
#include "data/pipeline/store.h"
#include "data/sources/feed.h"

void labels_begin(Store *store, bool stratify)
{
    Labels *labels = &store->labels;
    for (size_t i = 0; i < store->feed_count && !labels->feed; i++)
        if (store->feeds[i].port.is_target && port_takes_label(&store->feeds[i].port))
            labels->feed = &store->feeds[i];
    if (!labels->feed)
        return;
    const Port *port = &labels->feed->port;
    labels->class_count = size_max(size_max(port->classes, shape_last(port->shape)), 2);
    labels->sizes = pool_alloc(&store->pool, labels->class_count, sizeof *labels->sizes);
    if (stratify)
        labels->of_row = pool_alloc(&store->pool, store->rows, sizeof *labels->of_row);
}

void labels_add(Labels *labels, size_t row, const void *sample)
{
    uint32_t class = feed_class(labels->feed, sample);
    labels->runs += !labels->runs || class != labels->latest;
    labels->latest = class;
    labels->sizes[class]++;
    if (labels->of_row)
        labels->of_row[row] = class;
}

/* Whether each class is one run of rows, or classes change far more rarely than by chance, as they
 * do in shards that are each sorted. */
static bool is_sorted(const Store *store)
{
    const Labels *labels = &store->labels;
    size_t present = 0;
    double rows = (double)store->sound.count, changes_by_chance = rows;
    for (size_t i = 0; i < labels->class_count; i++) {
        present += labels->sizes[i] > 0;
        changes_by_chance -= (double)labels->sizes[i] * (double)labels->sizes[i] / rows;
    }
    return present > 1 && ((labels->runs == present && store->sound.count >= 2 * present) ||
                           20 * (double)labels->runs < changes_by_chance);
}

void store_warn_of_small_window(const Store *store, size_t rows, Notices *notices)
{
    if (is_sorted(store) && 2 * store->window < rows)
        notice_warn(
            notices,
            "%s is sorted by class, and a shuffle buffer of %zu cannot mix %zu such samples; "
            "set data.pipeline.shuffle_buffer to %zu, or shuffle the files once",
            store->labels.feed->source->path, store->window, rows, rows);
}

static void split_tail(const Selection *all, size_t kept, Selection *train, Selection *validation)
{
    size_t row = all->bits ? 0 : kept;
    for (size_t seen = row; seen < kept; row++)
        seen += selection_has(all, row);
    *train = (Selection){0, row, kept, all->bits};
    *validation = (Selection){row, all->end, all->count - kept, all->bits};
}

/* Each class gives its share of the `held` rows, rounded so that the shares add up. Within a class,
 * selection sampling makes every subset of that size equally likely. */
static void split_stratified(Store *store, size_t held, Selection *train, Selection *validation)
{
    const Labels *labels = &store->labels;
    size_t *left = pool_copy(&store->pool, labels->sizes, labels->class_count * sizeof *left);
    size_t *owed = pool_alloc(&store->pool, labels->class_count, sizeof *owed);
    for (size_t i = 0, rows = 0, given = 0, total = store->sound.count; i < labels->class_count;
         i++) {
        rows += left[i];
        owed[i] = (rows * held + total / 2) / total - given;
        given += owed[i];
    }
    *train = *validation = (Selection){0, store->rows, store->rows, NULL};
    Random random = {.key = random_key(store->seed, "stratify")};
    for (size_t row = 0; row < store->rows; row++) {
        uint32_t class = labels->of_row[row];
        bool sound = selection_has(&store->sound, row);
        bool is_held = sound && random_below(&random, left[class]--) < owed[class];
        owed[class] -= is_held;
        if (!sound || is_held)
            selection_remove(&store->pool, train, row);
        if (!is_held)
            selection_remove(&store->pool, validation, row);
    }
}

bool store_split(Store *store, const DataSpec *spec, Notices *notices, Selection *train,
                 Selection *validation, Error *error)
{
    size_t total = store->sound.count;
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
    if (is_sorted(store))
        notice_warn(
            notices,
            "%s is sorted by class, and validation_split takes the last rows, as Keras does: "
            "training and validation see different classes; set data.stratify to true",
            store->labels.feed->source->path);
    split_tail(&store->sound, kept, train, validation);
    return true;
}
