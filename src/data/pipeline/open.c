#include "data/pipeline/open.h"

#include "data/pipeline/chronology.h"
#include "data/pipeline/footprint.h"
#include "data/pipeline/steps.h"
#include "data/pipeline/windows.h"
#include "data/sources/feed_features.h"
#include "data/sources/feed_window.h"
#include "data/sources/image_log.h"
#include "data/sources/inherit.h"
#include "data/sources/pixel_survey.h"

#define MAX_ROWS ((size_t)UINT32_MAX)

static bool look_swapped(const SampleStore *store)
{
    const PortFeed *x = &store->feeds[0], *y = &store->feeds[store->feed_count - 1];
    return y->port.is_target && x->content == CONTENT_NUMBERS && y->content == CONTENT_NUMBERS &&
           !shape_fits(x->stored, x->port.shape) && shape_fits(x->stored, y->port.shape) &&
           shape_fits(y->stored, x->port.shape);
}

/* The source of `y: x` is opened in the input's name, so that its format chooses the same array,
 * feature or columns. */
static bool open_source(DataSource *source, Error *error)
{
    PortFeed *feed = source->feeds[0];
    Port own = feed->port;
    if (feed->copied) {
        feed->port = feed->copied->port;
        feed->is_alone = true;
    }
    bool ok = source->format->open(source, error);
    feed->port = own;
    return ok;
}

static bool open_formats(SampleStore *store, Error *error)
{
    for (size_t i = 0; i < store->source_count; i++)
        if (!open_source(store->sources[i], error))
            return false;
    return true;
}

static bool open_sources(SampleStore *store, Error *error)
{
    if (!open_formats(store, error))
        return false;
    if (look_swapped(store))
        return fail(
            error, STATUS_DATA,
            "x and y look swapped: %s has the shape of the targets, and %s that of the inputs",
            store->feeds[0].source->path, store->feeds[store->feed_count - 1].source->path);
    for (size_t i = 0; i < store->feed_count; i++)
        if (!feed_prepare(&store->feeds[i], error))
            return false;
    return true;
}

/* Sources are paired whole. One with `rows` is cut after that, and only then looked at for classes.
 */
static bool scan_sources(SampleStore *store, const DataRequest *data, Error *error)
{
    for (size_t i = 0; i < store->source_count; i++) {
        DataSource *source = store->sources[i];
        bool will_be_cut = source->feeds[0]->options.rows != NULL;
        if (!(will_be_cut ? scan_rows : scan_source)(source, store->feed_count, error))
            return false;
    }
    if (!store_join(store, data, error))
        return false;
    for (size_t i = 0; i < store->source_count; i++) {
        DataSource *source = store->sources[i];
        const SourceSpec *options = &source->feeds[0]->options;
        if (options->rows && !source_cut(source, options, error))
            return false;
        if (options->rows && !scan_source(source, store->feed_count, error))
            return false;
        source->notices = NULL;
    }
    return true;
}

static bool count_rows(SampleStore *store, const DataRequest *data, Error *error)
{
    if (!scan_sources(store, data, error))
        return false;
    for (size_t i = 0; i < store->source_count; i++) {
        DataSource *source = store->sources[i], *first = store->sources[0];
        if (source->rows != first->rows)
            return fail(error, STATUS_DATA,
                        "%s has %zu samples, but %s has %zu; they must be from the same split%s",
                        first->path, first->rows, source->path, source->rows,
                        first->is_cut || source->is_cut ? ", and each needs its own rows" : "");
        if (source->rows > MAX_ROWS)
            return fail(error, STATUS_DATA, "%s has %zu samples, and the limit is %zu",
                        source->path, source->rows, MAX_ROWS);
        store->rows = source->rows;
    }
    store->first_row = store->sources[0]->first_row;
    store->valid = row_set_all(store->rows);
    return true;
}

/* Predictions need the names. Reports look up a few, where all would make a stream grow. */
static bool name_samples(SampleStore *store, Error *error)
{
    bool needed = !store->streams || !store->feeds[store->feed_count - 1].port.is_target;
    if (needed && !scan_row_names(store->sources[0], store->feed_count, error))
        return false;
    store->names = store->sources[0]->names;
    return true;
}

static bool read_samples(SampleStore *store, const StoreRequest *request, Error *error)
{
    Notices *notices = request->data->notices;
    const char *cache = store->pipeline.cache;
    bool caches_in_memory = cache && text_equal(cache, "memory");
    const PortFeed *feeds = store->feeds; /* those of the files, which a cache replaces */
    if (!store_choose_to_stream(store, request->data, error))
        return false;
    if (!name_samples(store, error))
        return false;
    for (size_t i = 0; i < store->feed_count; i++)
        store->feeds[i].image_log = image_log_new(&store->pool, &feeds[i], notices);
    if (cache && !caches_in_memory && !store_use_cache(store, request, error))
        return false;
    store->labels = labels_begin(&store->pool, store->feeds, store->feed_count,
                                 request->stratify ? store->rows : 0);
    bool in_memory = store_holds_samples(store);
    bool ok = in_memory ? store_load(store, notices, error) : store_check(store, notices, error);
    if (!ok)
        return false;
    for (size_t i = 0; i < store->feed_count; i++)
        image_log_report(feeds[i].image_log);
    store_enter_in_budget(store, request->data->budget);
    if (store->valid.count < store->rows)
        notice_warn(notices, "skipped %zu corrupt of the %zu samples in %s",
                    store->rows - store->valid.count, store->rows, feeds[0].source->path);
    return true;
}

static SampleStore *store_new(SampleStore content, const StoreRequest *request)
{
    SampleStore *store = memory_new(1, sizeof *store);
    *store = content;
    store->pool = (MemoryPool){0};
    store->users = 1;
    store->seed = request->data->seed;
    store->pipeline = request->pipeline;
    if (store->pipeline.threads <= 0)
        store->pipeline.threads = (long)size_max(request->data->threads, 1);
    return store;
}

SampleStore *store_borrow(SampleStore *owner, const StoreRequest *request)
{
    SampleStore *store = store_new(*owner, request);
    store->owner = owner;
    owner->users++;
    store->buffer_size = store_buffer_size(store);
    return store;
}

/* `feeds` are those of the files, which a cache replaces in the store. */
static void record_training(SampleStore *store, const PortFeed *feeds, const DataRequest *data)
{
    for (size_t i = 0; i < data->port_count; i++) {
        PortDecoding entry = feed_decoding(&feeds[i]);
        entry.pixels = pixel_survey(&store->pool, &feeds[i]);
        decoding_add(data->decoding, &entry);
    }
}

/* The spec does not show these options where they apply, and the file may not need them. */
static void tell_inherited(SampleStore *store, const PortFeed *feeds, const DataRequest *data)
{
    for (size_t i = 0; i < data->port_count; i++) {
        const char *changes = feed_inherited_changes(&store->pool, &feeds[i]);
        if (*changes)
            notice_note(data->notices, "reading %s with %s, as %s", feeds[i].source->path, changes,
                        feeds[i].source->learns ? "for the initial weights" : "in training");
    }
}

/* A sample that does not fit may be the fault of an option that the spec does not show. */
static void explain_refusal(SampleStore *store, const PortFeed *feeds, Error *error)
{
    for (size_t i = 0; error->status == STATUS_DATA && i < store->feed_count; i++) {
        const PortFeed *feed = &feeds[i];
        if (!strstr(error->message, feed_port_name(feed).text))
            continue;
        scan_advise_on_labels(feed, store->feed_count, error);
        const char *changes = feed_inherited_changes(&store->pool, feed);
        if (*changes)
            error_append(error, "; it is read as in training, with %s, unless it sets its own",
                         changes);
    }
}

static bool read_sources(SampleStore *store, const StoreRequest *request, Error *error)
{
    if (!open_sources(store, error))
        return false;
    if (!feeds_check_windows(store->feeds, store->feed_count, request->data->notices, error))
        return false;
    if (!count_rows(store, request->data, error))
        return false;
    for (size_t i = 0; i < store->feed_count; i++)
        if (!feed_sniff_features(&store->feeds[i], store->feed_count, error))
            return false;
    const PortFeed *feeds = store->feeds;
    if (!read_samples(store, request, error)) {
        explain_refusal(store, feeds, error);
        return false;
    }
    if (!windows_cut(store, request->data->notices, error))
        return false;
    if (store_has_windows(store))
        chronology_check(store->sources[0], request->data->notices);
    if (!request->from_command_line)
        tell_inherited(store, feeds, request->data);
    if (feeds[0].source->learns && request->split == SPLIT_TRAIN && request->data->decoding)
        record_training(store, feeds, request->data);
    return true;
}

static bool fill_store(SampleStore *store, const StoreRequest *request, Error *error)
{
    if (!store_bind(store, request, error))
        return false;
    for (size_t i = 0; i < store->source_count; i++)
        watch_add(&store->pool, &store->watch, store->sources[i]);
    bool ok = read_sources(store, request, error);
    /* A change explains any other failure, so it is looked for even after one. */
    if (!watch_check(&store->watch, error) || !ok)
        return false;
    if (store->columns || store->cached) {
        store->watch = (FileWatch){0};
        return true;
    }
    for (size_t i = 0; request->split != SPLIT_TEST && i < store->source_count; i++)
        if (!watch_images(store->sources[i], store->feed_count, error))
            return false;
    return true;
}

SampleStore *store_peek(const StoreRequest *request, Error *error)
{
    SampleStore *store = store_new((SampleStore){0}, request);
    if (store_bind(store, request, error) && open_formats(store, error))
        return store;
    store_release(store);
    return NULL;
}

static SampleStore *try_open(const StoreRequest *request, Error *error)
{
    SampleStore *store = store_new((SampleStore){0}, request);
    if (fill_store(store, request, error))
        return store;
    store_release(store);
    return NULL;
}

/* Weights may be tuned on data of quite another kind, which is then read on its own terms. */
static SampleStore *open_afresh(const StoreRequest *request, Error *error)
{
    Error refusal = *error;
    DataRequest data = *request->data;
    data.initial_decoding = NULL;
    StoreRequest afresh = *request;
    afresh.data = &data;
    SampleStore *store = try_open(&afresh, error);
    if (store)
        notice_warn(data.notices,
                    "the data is read by its own options alone, since it cannot be read as it was "
                    "for the initial weights: %s",
                    refusal.message);
    return store;
}

SampleStore *store_open(const StoreRequest *request, Error *error)
{
    const Decoding *initial = request->data->initial_decoding;
    bool follows_initial = initial && initial->count && request->split == SPLIT_TRAIN;
    SampleStore *store = try_open(request, error);
    if (!store && follows_initial && error->status == STATUS_DATA)
        return open_afresh(request, error);
    return store;
}
