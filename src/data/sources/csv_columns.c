/* Which columns of a table each feed takes. */
#include <strings.h>

#include "base/hint.h"
#include "data/sources/feed.h"
#include "formats/csv/csv.h"

typedef struct Choice {
    Source *source;
    const Layout *layout;
    bool *taken; /* by some feed */
} Choice;

static Columns one_column(MemoryPool *pool, size_t column)
{
    return (Columns){pool_copy(pool, &column, sizeof column), 1};
}

static Columns column_named(const Choice *choice, const char *name)
{
    for (size_t i = 0; choice->layout->names && i < choice->layout->width; i++)
        if (!choice->taken[i] && strcasecmp(choice->layout->names[i], name) == 0)
            return one_column(choice->source->pool, i);
    return (Columns){0};
}

/* What no feed has taken, but for the row numbers that pandas and R put first. */
static Columns other_columns(const Choice *choice, const Port *port)
{
    const Layout *layout = choice->layout;
    Columns rest = {0};
    size_t images = 0, image = 0;
    for (size_t i = 0; i < layout->width; i++) {
        if (choice->taken[i] ||
            (layout->kinds[i] == CELL_EMPTY && !(layout->names && *layout->names[i])))
            continue;
        POOL_PUSH(choice->source->pool, rest.indices, rest.count, i);
        images += layout->kinds[i] == CELL_IMAGE;
        image = layout->kinds[i] == CELL_IMAGE ? i : image;
    }
    if (images == 1 && port->shape.rank >= 2)
        return one_column(choice->source->pool, image);
    const char *first = rest.count > 1 && layout->names ? layout->names[rest.indices[0]] : NULL;
    if (first && (!*first || text_equal(first, "Unnamed: 0")))
        return (Columns){rest.indices + 1, rest.count - 1};
    return rest;
}

static bool has_enough(const Choice *choice, const Feed *feed, Columns columns)
{
    return columns.count == shape_size(feed->port.shape) ||
           (columns.count == 1 && choice->layout->kinds[columns.indices[0]] != CELL_NUMBER);
}

static Columns by_name(const Choice *choice, const Feed *feed)
{
    static const char *const usual[] = {"label", "target", "class", "y"};
    if (choice->source->feed_count == 1 &&
        has_enough(choice, feed, other_columns(choice, &feed->port)))
        return (Columns){0};
    Columns columns = column_named(choice, feed->port.name);
    for (size_t i = 0;
         feed->port.is_target && feed->is_alone && !columns.count && i < COUNT_OF(usual); i++)
        columns = column_named(choice, usual[i]);
    return feed->port.is_target || has_enough(choice, feed, columns) ? columns : (Columns){0};
}

static bool by_option(const Choice *choice, Feed *feed, Columns *columns, Error *error)
{
    const Layout *layout = choice->layout;
    List *written = &feed->options.columns;
    /* A file of nothing but what the feed needs, with no names to check, is what it seems. */
    if (feed->inherits_columns && !layout->names && choice->source->feed_count == 1 &&
        layout->width == shape_size(feed->port.shape))
        *written = (List){0};
    if (columns_choose(choice->source->pool, written, layout->names, layout->width, columns, error))
        return true;
    if (!layout->names)
        error_append(error, "; if the first row names them, set header: true");
    error_prepend(error, "%s: %s", choice->source->path,
                  feed->inherits_columns ? "unlike in the training data, " : "");
    return false;
}

static bool ask_for_columns(const Choice *choice, const Feed *feed, Error *error)
{
    const Layout *layout = choice->layout;
    error_set(error, STATUS_DATA,
              "%s: say which of its %zu columns are for %s, with %s: {path: ..., columns: ...}",
              choice->source->path, layout->width, format_port(&feed->port).text,
              feed->port.is_target ? "y" : "x");
    Hint hint = {.given = ""};
    for (size_t i = 0; layout->names && i < layout->width; i++)
        hint_offer(&hint, layout->names[i]);
    if (layout->names)
        hint_explain_fully(&hint, error);
    return false;
}

static void take(const Choice *choice, Columns columns)
{
    for (size_t i = 0; i < columns.count; i++)
        choice->taken[columns.indices[i]] = true;
}

/* By name where that is safe, so that another file may have its columns in another order. */
static void record_columns(const Choice *choice, Feed *feed, Columns columns, bool has_names)
{
    MemoryPool *pool = choice->source->pool;
    const char **words = pool_alloc(pool, columns.count, sizeof *words);
    size_t count = 0;
    for (size_t i = 0; i < columns.count; i++) {
        size_t first = columns.indices[i];
        while (!has_names && i + 1 < columns.count &&
               columns.indices[i + 1] == columns.indices[i] + 1)
            i++;
        words[count++] = has_names ? choice->layout->names[first]
                                   : pool_printf(pool, "%zu..%zu", first, columns.indices[i]);
    }
    feed->options.columns = (List){.items = words, .count = count};
}

static bool has_distinct_names(const Layout *layout)
{
    json_t *seen = json_object();
    for (size_t i = 0; layout->names && i < layout->width; i++)
        json_object_set_new_nocheck(seen, layout->names[i], json_null());
    bool distinct = json_object_size(seen) == layout->width;
    json_decref(seen);
    return distinct;
}

static void describe(const Choice *choice, Feed *feed, Columns columns)
{
    CellKind kind = choice->layout->kinds[columns.indices[0]];
    bool is_single = shape_size(feed->port.shape) == 1;
    if (columns.count == 1 && port_takes_label(&feed->port) &&
        (is_single || kind != CELL_NUMBER || feed->classes))
        feed->content = CONTENT_LABEL;
    else if (columns.count == 1 && !is_single && kind != CELL_NUMBER)
        feed->content = CONTENT_IMAGE_PATH;
    else
        feed->stored = SHAPE(columns.count);
}

static void warn_of_leak(const Source *source, const Columns *chosen)
{
    for (size_t y = 0; y < source->feed_count; y++)
        for (size_t x = 0; source->feeds[y]->content == CONTENT_LABEL && x < y; x++)
            for (size_t i = 0; source->feeds[y]->port.is_target &&
                               !source->feeds[x]->port.is_target && i < chosen[x].count;
                 i++)
                if (chosen[x].indices[i] == chosen[y].indices[0])
                    notice_warn(source->notices,
                                "%s: the labels' column (index %zu) is also an input; leave it out "
                                "of x's columns",
                                source->path, chosen[y].indices[0]);
}

bool csv_choose(Source *source, const Layout *layout, Columns *chosen, Error *error)
{
    Choice choice = {source, layout, pool_alloc(source->pool, layout->width, sizeof(bool))};
    for (size_t i = 0; i < source->feed_count; i++) {
        if (!by_option(&choice, source->feeds[i], &chosen[i], error))
            return false;
        take(&choice, chosen[i]);
    }
    size_t undecided = 0;
    for (size_t i = 0; i < source->feed_count; i++) {
        if (!chosen[i].count)
            take(&choice, chosen[i] = by_name(&choice, source->feeds[i]));
        undecided += !chosen[i].count;
    }
    bool has_names = has_distinct_names(layout);
    for (size_t i = source->feed_count;
         i-- > 0;) { /* targets first: theirs is the better message */
        Feed *feed = source->feeds[i];
        if (!chosen[i].count && undecided == 1)
            chosen[i] = other_columns(&choice, &feed->port);
        if (!chosen[i].count)
            return ask_for_columns(&choice, feed, error);
        record_columns(&choice, feed, chosen[i], has_names);
        describe(&choice, feed, chosen[i]);
    }
    warn_of_leak(source, chosen);
    return true;
}
