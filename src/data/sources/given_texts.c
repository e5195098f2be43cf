/* The values of --text as a source. Its state is a List of them. */
#include "data/sources/registry.h"

static bool given_open(DataSource *source, Error *error)
{
    const List *texts = source->state;
    for (size_t i = 0; i < source->feed_count; i++) {
        PortFeed *feed = source->feeds[i];
        if (!features_are_one_text(&feed->options.features))
            return fail(error, STATUS_USAGE,
                        "--text: %s takes something other than one text; give --x FILE instead",
                        feed_port_name(feed).text);
        feed->content = CONTENT_CELLS;
        feed->stored = SHAPE(1);
    }
    source->rows = texts->count;
    return true;
}

static bool given_pick(const DataSource *source, const RawRecord *record, const bool *wanted,
                       MemoryPool *scratch, RawValue *values, Error *error)
{
    (void)wanted, (void)error;
    const List *texts = source->state;
    Bytes *cell = POOL_NEW(scratch, Bytes);
    *cell = bytes_of_text(LIST_AT(*texts, char *, record->row));
    for (size_t i = 0; i < source->feed_count; i++)
        values[source->feeds[i]->column] = (RawValue){.bytes = {cell, sizeof *cell}};
    return true;
}

const SourceFormat given_texts_format = {
    .name = "text",
    .options = "features",
    .has_fields = true,
    .has_targets = true,
    .open = given_open,
    .pick = given_pick,
};
