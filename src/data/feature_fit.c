#include "data/feature_fit.h"

#include "data/pipeline/windows.h"
#include "data/sources/feed_features.h"
#include "data/sources/long_text.h"
#include "spec/tree_json.h"

typedef struct FeatureFit {
    FeatureReader reader;
    const RowSet *rows;
    ColumnTally *tallies; /* one a feature */
} FeatureFit;

static bool tally_cell(const Component *feature, FeatureCell cell, ColumnTally *tally, Error *error)
{
    const FeatureType *type = feature_type_of(feature);
    if (!cell.text) {
        tally->gaps++;
        return true;
    }
    if (type->is_text) {
        const TextOptions *options = feature->options;
        return token_counts_add(&tally->text, &options->tokenizer, bytes_of_text(cell.text), error);
    }
    if (type->counts_tokens) {
        if (tally_add_token(tally, cell.text))
            return true;
        return fail(error, STATUS_DATA,
                    "it has over %s different values, which is the limit; leave it out, or group "
                    "its values",
                    format_count(TALLY_MAX_TOKENS).text);
    }
    double value;
    if (!type->read(feature->options, cell, &value, error))
        return false;
    tally_add_number(tally, value);
    return true;
}

static bool tally_row(void *context, size_t row, const Bytes *cells, MemoryPool *scratch,
                      bool *done, Error *error)
{
    const FeatureFit *fit = context;
    const List *features = &fit->reader.source->features;
    *done = row + 1 >= fit->rows->end;
    if (!row_set_has(fit->rows, row))
        return true;
    for (size_t i = 0; i < features->count; i++) {
        FeatureCell cell = feature_cell(&fit->reader, i, cells[i], scratch);
        if (!tally_cell(&LIST_AT(*features, Component, i), cell, &fit->tallies[i], error)) {
            error_prepend(error, "column '%s': ", features->keys[i]);
            return false;
        }
    }
    return true;
}

static bool add_states(const PortFeed *feed, ColumnTally *tallies, json_t *states, Notices *notices,
                       Error *error)
{
    const List *features = &feed->options.features;
    for (size_t i = 0; i < features->count; i++) {
        const Component *feature = &LIST_AT(*features, Component, i);
        tally_finish(&tallies[i]);
        if (!tallies[i].count && !tallies[i].tokens && !tallies[i].text.texts)
            notice_warn(notices,
                        "%s: column '%s' has only gaps in the training rows; leave it out of the "
                        "features",
                        feed->source->path, features->keys[i]);
        json_t *state = feature_fit_state(feature, &tallies[i], error);
        if (!state) {
            error_prepend(error, "%s: column '%s': ", feed->source->path, features->keys[i]);
            return false;
        }
        json_array_append_new(states, state);
    }
    return true;
}

/* The store has only the values, so the texts of the cells are read again. */
static bool tally_feed(const SampleStore *store, const PortFeed *feed, FeatureFit fit, Error *error)
{
    if (feed_reads_tokens(feed)) {
        long_text_count(feed->source, fit.rows, &fit.tallies[0].text);
        return true;
    }
    fit.reader = feed_feature_reader(feed);
    return feed_visit_cells(feed, store->feed_count, tally_row, &fit, error);
}

static bool features_pair_up(const PortFeed *a, const PortFeed *b)
{
    const List *left = &a->options.features, *right = &b->options.features;
    if (left->count != right->count || feed_reads_tokens(a) || feed_reads_tokens(b))
        return false;
    for (size_t i = 0; i < left->count; i++)
        if (LIST_AT(*left, Component, i).type != LIST_AT(*right, Component, i).type)
            return false;
    return true;
}

/* A shared layer has one row of weights for an index, so that index must stand for the same token
 * in all the inputs that go into it. They are therefore fitted on each other's cells too. */
static bool is_fitted_on(const PortFeed *feed, const PortFeed *other, const DataRequest *request)
{
    size_t set = request->ports[feed->column].twin_set;
    if (other == feed || !set || request->ports[other->column].twin_set != set)
        return other == feed;
    if (features_pair_up(feed, other))
        return true;
    if (feed < other || !other->options.features.count)
        notice_warn(request->notices,
                    "%s and %s go into one shared layer, but are encoded differently; give them "
                    "features of the same types, in the same order",
                    feed_port_name(feed).text, feed_port_name(other).text);
    return false;
}

static bool fit_to_rows(const SampleStore *store, const PortFeed *feed, const RowSet *samples,
                        const DataRequest *request, json_t *states, Error *error)
{
    MemoryPool pool = {0};
    size_t count = feed->options.features.count;
    RowSet rows = windows_rows(&pool, store, samples);
    FeatureFit fit = {.rows = &rows, .tallies = pool_alloc(&pool, count, sizeof(ColumnTally))};
    bool ok = true;
    for (size_t i = 0; ok && i < store->feed_count; i++)
        if (is_fitted_on(feed, &store->file_feeds[i], request))
            ok = tally_feed(store, &store->file_feeds[i], fit, error);
    if (ok)
        ok = add_states(feed, fit.tallies, states, request->notices, error);
    for (size_t i = 0; i < count; i++)
        tally_free(&fit.tallies[i]);
    pool_free(&pool);
    return ok;
}

static bool fit_feed(const SampleStore *store, const PortFeed *feed, const RowSet *rows,
                     const DataRequest *request, Error *error)
{
    const PortDecoding *initial = feed->trained;
    bool had_features = initial && initial->features;
    bool keeps_initial =
        had_features && features_are_alike(&feed->options.features, &initial->options.features);
    if (had_features && !keeps_initial)
        notice_warn(request->notices,
                    "the features of %s are not those of the initial weights, so they are fitted "
                    "afresh; to keep their vocabularies and scales, list the same features",
                    feed_port_name(feed).text);
    json_t *states = keeps_initial ? tree_to_json(initial->features->states) : json_array();
    bool ok = keeps_initial || fit_to_rows(store, feed, rows, request, states, error);
    if (ok)
        ok = decoding_set_fitted(request->decoding, &feed->port, states, error);
    json_decref(states);
    return ok;
}

bool features_fit(const SampleStore *store, const RowSet *rows, const DataRequest *request,
                  Error *error)
{
    for (size_t i = 0; i < store->feed_count; i++) {
        const PortFeed *feed = &store->file_feeds[i];
        const PortDecoding *entry = decoding_find(request->decoding, &feed->port);
        bool is_due = feed->options.features.count && entry && !entry->features;
        if (is_due && !fit_feed(store, feed, rows, request, error))
            return false;
    }
    return true;
}
