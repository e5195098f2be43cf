#include "data/sources/feed_features.h"

#include "data/sources/source.h"

bool feed_follow_features(PortFeed *feed, Error *error)
{
    SourceSpec *options = &feed->options;
    MemoryPool *pool = feed->source->pool;
    const List *trained = &feed->trained->options.features;
    bool is_stated = source_spec_has(options, "features");
    if (is_stated && features_are_alike(&options->features, trained)) {
        source_spec_set(pool, options, "features",
                        features_follow(pool, &options->features, trained));
        return true;
    }
    if (feed->source->learns) {
        if (!is_stated && source_spec_has(options, "columns"))
            source_spec_set(pool, options, "features", NULL);
        return true;
    }
    if (is_stated)
        return fail_at(error, tree_place(options->written, "features"),
                       "these are not the features that %s was trained with; leave them out, and "
                       "%s is read as the training data was",
                       feed_port_name(feed).text, feed->source->path);
    if (trained->count && !options->features.count)
        return fail(error, STATUS_DATA,
                    "%s is in the format %s, but %s was trained on the features of a table; give "
                    "it a table with the same columns",
                    feed->source->path, feed->source->format->name, feed_port_name(feed).text);
    return true;
}

/* The keys name the columns, so they count as written. */
static void choose_own_columns(PortFeed *feed)
{
    SourceSpec *options = &feed->options;
    MemoryPool *pool = feed->source->pool;
    Tree *names = tree_new(pool, TREE_LIST, options->written->place);
    for (size_t i = 0; i < options->features.count; i++)
        tree_add(pool, names, NULL, tree_text(pool, options->features.keys[i], names->place));
    source_spec_set(pool, options, "columns", names);
    options->written = tree_with(pool, options->written, "columns", names);
}

bool feed_bind_features(PortFeed *feed, Error *error)
{
    SourceSpec *options = &feed->options;
    if (feed->trained && !feed_follow_features(feed, error))
        return false;
    if (!options->features.count) {
        if (!source_spec_has(options, "missing"))
            return true;
        return fail_at(error, tree_place(options->written, "missing"),
                       "missing needs features, which give gaps a place");
    }
    if (feed->port.is_target)
        return fail_at(error, tree_place(options->written, "features"),
                       "features are for inputs; choose a target with columns");
    const char *clash = source_spec_clash_with_features(options);
    if (clash)
        return fail_at(error, tree_place(options->written, clash),
                       "%s does not go with features, which decide how each column is read", clash);
    if (source_spec_has(options, "features"))
        choose_own_columns(feed);
    feed->port = (Port){.name = feed->port.name, .shape = SHAPE(options->features.count)};
    return true;
}

FeatureReader feed_feature_reader(const PortFeed *feed)
{
    return feature_reader(&feed->options, feed->traits.grouped);
}

bool feed_prepare_features(PortFeed *feed, Error *error)
{
    feed->dtype = DTYPE_F64;
    size_t columns = shape_size(feed->stored), features = feed->options.features.count;
    if (columns == features)
        return true;
    return fail(error, STATUS_DATA,
                "%s: %s has %zu features, but %zu columns are chosen for them; name one column for "
                "each",
                feed->source->path, feed_port_name(feed).text, features, columns);
}

bool feed_convert_features(const PortFeed *feed, RawValue value, MemoryPool *scratch, double *out,
                           Error *error)
{
    if (feed->content != CONTENT_CELLS) { /* a cache has the values themselves */
        memcpy(out, value.bytes.data, feed_sample_bytes(feed));
        return true;
    }
    FeatureReader reader = feed_feature_reader(feed);
    return features_read(&reader, value.bytes.data, scratch, out, error);
}

bool feed_visit_cells(const PortFeed *feed, size_t column_count, CellVisitor *visit, void *context,
                      Error *error)
{
    const DataSource *source = feed->source;
    MemoryPool pool = {0};
    bool *wanted = pool_alloc(&pool, column_count, sizeof *wanted);
    RawValue *values = pool_alloc(&pool, column_count, sizeof *values);
    wanted[feed->column] = true;
    SourceCursor cursor = {0};
    bool ok = true, done = false;
    while (ok && !done) {
        RawRecord record;
        ok = source_next(source, &cursor, &record, error);
        if (!ok || cursor.ended)
            break;
        MemoryPool scratch = {0};
        Error ignored; /* it is reported, or the sample skipped, when the record is decoded */
        if (source->format->pick(source, &record, wanted, &scratch, values, &ignored))
            ok =
                visit(context, record.row, values[feed->column].bytes.data, &scratch, &done, error);
        if (!ok)
            source_locate_error(source, &record, error);
        pool_free(&scratch);
    }
    stream_close(cursor.stream);
    pool_free(&pool);
    return ok;
}

typedef struct FeatureSniffer {
    MemoryPool *pool;
    FeatureReader reader;
    Tree *option; /* `features`, with what has been found */
    bool *is_settled;
} FeatureSniffer;

static bool sniff_row(void *context, size_t row, const Bytes *cells, MemoryPool *scratch,
                      bool *done, Error *error)
{
    (void)row, (void)error;
    FeatureSniffer *sniffer = context;
    const List *features = &sniffer->reader.source->features;
    *done = true;
    for (size_t i = 0; i < features->count; i++) {
        const Component *feature = &LIST_AT(*features, Component, i);
        const FeatureType *type = feature_type_of(feature);
        if (!type->sniff || sniffer->is_settled[i])
            continue;
        FeatureCell cell = feature_cell(&sniffer->reader, i, cells[i], scratch);
        if (cell.text)
            sniffer->is_settled[i] = type->sniff(sniffer->pool, feature->options, cell,
                                                 &sniffer->option->entries[i].value);
        *done &= sniffer->is_settled[i];
    }
    return true;
}

bool feed_sniff_features(PortFeed *feed, size_t column_count, Error *error)
{
    MemoryPool *pool = feed->source->pool;
    const List *features = &feed->options.features;
    if (feed->content != CONTENT_CELLS)
        return true;
    FeatureSniffer sniffer = {
        .pool = pool,
        .reader = feed_feature_reader(feed),
        .option = tree_new(pool, TREE_MAP, features->places[0]),
        .is_settled = pool_alloc(pool, features->count, sizeof(bool)),
    };
    for (size_t i = 0; i < features->count; i++)
        tree_add(pool, sniffer.option, features->keys[i],
                 LIST_AT(*features, Component, i).resolved);
    if (!feed_visit_cells(feed, column_count, sniff_row, &sniffer, error))
        return false;
    source_spec_set(pool, &feed->options, "features", sniffer.option);
    return true;
}
