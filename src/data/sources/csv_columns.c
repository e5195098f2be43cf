#include "data/sources/csv_columns.h"

#include "base/text/hint.h"
#include "base/text/unicode.h"

typedef struct ColumnChooser {
    DataSource *source;
    const CsvLayout *layout;
    bool *taken; /* by some feed */
} ColumnChooser;

static ColumnList one_column(MemoryPool *pool, size_t column)
{
    return (ColumnList){.indices = pool_copy(pool, &column, sizeof column), .count = 1};
}

static ColumnList column_named(const ColumnChooser *chooser, const char *name)
{
    for (size_t i = 0; chooser->layout->names && i < chooser->layout->width; i++)
        if (!chooser->taken[i] && unicode_compare_caseless(chooser->layout->names[i], name) == 0)
            return one_column(chooser->source->pool, i);
    return (ColumnList){0};
}

/* What no feed has taken, but for the row numbers that pandas and R put first. */
static ColumnList other_columns(const ColumnChooser *chooser, const PortFeed *feed)
{
    const CsvLayout *layout = chooser->layout;
    ColumnList rest = {0};
    size_t images = 0, image = 0;
    for (size_t i = 0; i < layout->width; i++) {
        bool has_name = layout->names && *layout->names[i];
        if (chooser->taken[i] || (layout->kinds[i] == CSV_EMPTY && !has_name))
            continue;
        POOL_PUSH(chooser->source->pool, rest.indices, rest.count, i);
        if (layout->kinds[i] == CSV_IMAGE) {
            images++;
            image = i;
        }
    }
    if (images == 1 && feed->port.shape.rank >= 2)
        return one_column(chooser->source->pool, image);
    const char *first = rest.count > 1 && layout->names ? layout->names[rest.indices[0]] : NULL;
    if (first && (!*first || text_equal(first, "Unnamed: 0")))
        rest = (ColumnList){.indices = rest.indices + 1, .count = rest.count - 1};
    if (feed->options.folder) /* ids come first */
        rest.count = size_min(rest.count, 1);
    return rest;
}

static bool has_enough(const ColumnChooser *chooser, const PortFeed *feed, ColumnList columns)
{
    return columns.count == shape_size(feed->port.shape) ||
           (columns.count == 1 && chooser->layout->kinds[columns.indices[0]] != CSV_NUMBER);
}

/* The column that is named after the port, or as targets usually are; or none. */
static ColumnList by_name(const ColumnChooser *chooser, const PortFeed *feed)
{
    static const char *const usual[] = {"label", "target", "class", "y"};
    const ColumnList none = {0};
    if (chooser->source->feed_count == 1 && has_enough(chooser, feed, other_columns(chooser, feed)))
        return none;
    ColumnList columns = column_named(chooser, feed->port.name);
    if (!feed->port.is_target)
        return has_enough(chooser, feed, columns) ? columns : none;
    for (size_t i = 0; feed->is_alone && !columns.count && i < COUNT_OF(usual); i++)
        columns = column_named(chooser, usual[i]);
    return columns;
}

/* Whether the columns of the initial weights' table are here, and fit the model as it now is. */
static bool has_initial_columns(const ColumnChooser *chooser, const PortFeed *feed)
{
    const CsvLayout *layout = chooser->layout;
    const PortDecoding *trained = feed->trained;
    const List *columns = &trained->options.columns;
    if (columns_are_positions(columns))
        return layout->width == trained->traits.width;
    if (!layout->names || !columns_are_named(columns, layout->names, layout->width))
        return false;
    bool is_one_cell = trained->traits.images || feed_takes_label(feed) || feed->options.separator;
    return columns->count == shape_size(feed->port.shape) || (is_one_cell && columns->count == 1);
}

/* A file of nothing but what the feed needs, with no names to check, is what it seems, unless
 * training's was just the same and had its columns put in another order. */
static bool keeps_inherited_columns(const ColumnChooser *chooser, const PortFeed *feed)
{
    const CsvLayout *layout = chooser->layout;
    const PortDecoding *trained = feed->trained;
    if (chooser->source->learns)
        return has_initial_columns(chooser, feed);
    if (layout->names || chooser->source->feed_count > 1)
        return true;
    bool is_like_training = layout->width == trained->traits.width && !trained->options.header;
    return is_like_training || layout->width != shape_size(feed->port.shape);
}

static void warn_of_extra_columns(const ColumnChooser *chooser, const PortFeed *feed)
{
    size_t width = chooser->layout->width, trained_width = feed->trained->traits.width;
    if (trained_width && width > trained_width && columns_are_positions(&feed->options.columns))
        notice_warn(chooser->source->notices,
                    "%s has %zu columns where the training table had %zu, and %s takes its own by "
                    "position; say which they are with {path: ..., columns: ...}",
                    chooser->source->path, width, trained_width, feed_port_name(feed).text);
}

static bool by_option(const ColumnChooser *chooser, PortFeed *feed, ColumnList *columns,
                      Error *error)
{
    const CsvLayout *layout = chooser->layout;
    MemoryPool *pool = chooser->source->pool;
    bool inherits = source_spec_inherits(&feed->options, "columns");
    if (inherits && !keeps_inherited_columns(chooser, feed))
        source_spec_set(pool, &feed->options, "columns", NULL);
    else if (inherits)
        warn_of_extra_columns(chooser, feed);
    if (columns_choose(pool, &feed->options.columns, layout->names, layout->width, columns, error))
        return true;
    if (layout->width == 1)
        error_append(error, "; if its rows have several cells, set delimiter");
    else if (!layout->names)
        error_append(error, "; if the first row names them, set header: true");
    error_prepend(error, "%s: %s", chooser->source->path,
                  inherits ? "unlike in the training data, " : "");
    return false;
}

static bool ask_for_columns(const ColumnChooser *chooser, const PortFeed *feed, Error *error)
{
    const CsvLayout *layout = chooser->layout;
    const char *side = feed->port.is_target ? "y" : "x";
    error_set(error, STATUS_DATA,
              "%s: say which of its %zu columns are for %s, with %s: {path: ..., columns: ...}",
              chooser->source->path, layout->width, feed_port_name(feed).text,
              feed->is_weight ? feed->port.name : side);
    Hint hint = {.given = ""};
    for (size_t i = 0; layout->names && i < layout->width; i++)
        hint_offer(&hint, layout->names[i]);
    if (layout->names)
        hint_explain_fully(&hint, error);
    return false;
}

static void take(const ColumnChooser *chooser, ColumnList columns)
{
    for (size_t i = 0; i < columns.count; i++)
        chooser->taken[columns.indices[i]] = true;
}

/* By name where that is safe, so that another file may have its columns in another order. */
static void record_columns(const ColumnChooser *chooser, PortFeed *feed, ColumnList columns,
                           bool has_names)
{
    MemoryPool *pool = chooser->source->pool;
    Place place = feed->options.written->place;
    Tree *words = tree_new(pool, TREE_LIST, place);
    for (size_t i = 0; i < columns.count; i++) {
        size_t first = columns.indices[i];
        while (!has_names && i + 1 < columns.count &&
               columns.indices[i + 1] == columns.indices[i] + 1)
            i++;
        const char *word = has_names ? chooser->layout->names[first]
                                     : pool_printf(pool, "%zu..%zu", first, columns.indices[i]);
        tree_add(pool, words, NULL, tree_text(pool, word, place));
    }
    source_spec_set(pool, &feed->options, "columns", words);
}

static bool has_distinct_names(const CsvLayout *layout)
{
    json_t *seen = json_object();
    for (size_t i = 0; layout->names && i < layout->width; i++)
        json_object_set_new_nocheck(seen, layout->names[i], json_null());
    bool distinct = json_object_size(seen) == layout->width;
    json_decref(seen);
    return distinct;
}

static void describe(const ColumnChooser *chooser, PortFeed *feed, ColumnList columns)
{
    if (feed->options.features.count) {
        feed->content = CONTENT_CELLS;
        feed->stored = SHAPE(columns.count);
        return;
    }
    CsvCellKind kind = chooser->layout->kinds[columns.indices[0]];
    bool is_single = shape_size(feed->port.shape) == 1;
    bool is_text = kind != CSV_NUMBER;
    bool is_label = feed_takes_label(feed) && !feed->options.folder &&
                    (is_single || is_text || feed->classes.count || feed->classes.by_value);
    if (columns.count == 1 && (is_label || feed->options.separator))
        feed->content = CONTENT_LABEL;
    else if (columns.count == 1 && (feed->options.folder || (is_text && !is_single)))
        feed->content = CONTENT_IMAGE_PATH;
    else
        feed->stored = SHAPE(columns.count);
}

static void warn_of_leak(const DataSource *source, const ColumnList *chosen, size_t target)
{
    size_t labels = chosen[target].indices[0];
    for (size_t input = 0; input < target; input++) {
        /* Numbers that are their own target may be meant, and are judged by their values. */
        bool is_suspect =
            source->feeds[target]->content == CONTENT_LABEL ||
            (source->feeds[input]->content == CONTENT_CELLS && chosen[target].count == 1);
        if (source->feeds[input]->port.is_target || !is_suspect)
            continue;
        for (size_t i = 0; i < chosen[input].count; i++)
            if (chosen[input].indices[i] == labels)
                notice_warn(source->notices,
                            "%s: the labels' column (index %zu) is also an input; leave it out "
                            "of x's columns",
                            source->path, labels);
    }
}

bool csv_columns_choose(DataSource *source, const CsvLayout *layout, ColumnList *chosen,
                        Error *error)
{
    ColumnChooser chooser = {.source = source,
                             .layout = layout,
                             .taken = pool_alloc(source->pool, layout->width, sizeof(bool))};
    for (size_t i = 0; i < source->feed_count; i++) {
        if (!by_option(&chooser, source->feeds[i], &chosen[i], error))
            return false;
        take(&chooser, chosen[i]);
    }
    size_t undecided = 0;
    for (size_t i = 0; i < source->feed_count; i++) {
        if (!chosen[i].count)
            chosen[i] = by_name(&chooser, source->feeds[i]);
        take(&chooser, chosen[i]);
        undecided += !chosen[i].count;
    }
    bool has_names = has_distinct_names(layout);
    /* Targets first, because theirs is the better message. */
    for (size_t i = source->feed_count; i-- > 0;) {
        PortFeed *feed = source->feeds[i];
        if (!chosen[i].count && undecided == 1)
            chosen[i] = other_columns(&chooser, feed);
        if (!chosen[i].count)
            return ask_for_columns(&chooser, feed, error);
        record_columns(&chooser, feed, chosen[i], has_names);
        describe(&chooser, feed, chosen[i]);
    }
    for (size_t i = 0; i < source->feed_count; i++)
        if (source->feeds[i]->port.is_target && !source->feeds[i]->is_weight &&
            !source->feeds[i]->options.window.length) /* whose rows may be later ones */
            warn_of_leak(source, chosen, i);
    return true;
}
