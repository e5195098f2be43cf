#include "predict/sinks/columns.h"

#include "base/text/distinct.h"
#include "base/text/hint.h"

/* All the columns that there are to pick from. */
typedef struct ColumnOffer {
    MemoryPool *pool;
    SinkColumn *columns;
    size_t count;
} ColumnOffer;

static void offer(ColumnOffer *all, SinkColumn column)
{
    POOL_PUSH(all->pool, all->columns, all->count, column);
}

static void offer_classes(ColumnOffer *all, const OutputMeaning *meaning, size_t layer,
                          const char *prefix)
{
    offer(all, (SinkColumn){.heading = pool_printf(all->pool, "%sclass", prefix),
                            .cell = SINK_CLASS,
                            .layer = layer});
    offer(all, (SinkColumn){.heading = pool_printf(all->pool, "%sclass_name", prefix),
                            .alias = meaning->target,
                            .cell = SINK_CLASS_NAME,
                            .layer = layer});
    for (size_t i = 0; i < meaning->classes.count; i++) {
        const char *heading = pool_printf(all->pool, "%sp_%s", prefix, meaning->classes.names[i]);
        offer(all, (SinkColumn){
                       .heading = heading, .cell = SINK_PROBABILITY, .layer = layer, .index = i});
    }
}

static void offer_values(ColumnOffer *all, const Sink *sink, size_t layer)
{
    const OutputMeaning *meaning = &sink->outputs[layer];
    const char *layer_name = sink->layers.items[layer]->name;
    size_t size = shape_size(sink->layers.items[layer]->shape);
    for (size_t i = 0; i < size; i++) {
        const char *plain =
            size == 1 ? layer_name : pool_printf(all->pool, "%s_%zu", layer_name, i);
        const char *name = meaning->names ? meaning->names[i] : NULL;
        offer(all, (SinkColumn){.heading = meaning->goes_by_names ? name : plain,
                                .alias = meaning->goes_by_names ? plain : name,
                                .cell = SINK_VALUE,
                                .layer = layer,
                                .index = i});
    }
}

static void offer_layer(ColumnOffer *all, const Sink *sink, size_t layer)
{
    const OutputMeaning *meaning = &sink->outputs[layer];
    const char *name = sink->layers.items[layer]->name;
    const char *prefix = sink->layers.count > 1 ? pool_printf(all->pool, "%s_", name) : "";
    if (meaning->has_labels)
        offer(all, (SinkColumn){.heading = pool_printf(all->pool, "%slabels", prefix),
                                .cell = SINK_LABELS,
                                .only_if_picked = isnan(sink->threshold),
                                .layer = layer});
    if (meaning->classes.count)
        offer_classes(all, meaning, layer, prefix);
    else
        offer_values(all, sink, layer);
}

/* A column that is not shown takes no heading from one that is. */
static void make_headings_distinct(ColumnOffer *all)
{
    const char **headings = pool_alloc(all->pool, all->count, sizeof *headings);
    size_t *places = pool_alloc(all->pool, all->count, sizeof *places);
    size_t shown = 0, hidden = all->count;
    for (size_t i = 0; i < all->count; i++) {
        places[i] = all->columns[i].only_if_picked ? --hidden : shown++;
        headings[places[i]] = all->columns[i].heading;
    }
    distinct_names(all->pool, headings, all->count, NULL);
    for (size_t i = 0; i < all->count; i++)
        all->columns[i].heading = headings[places[i]];
}

static ColumnOffer offer_all(const Sink *sink)
{
    ColumnOffer all = {.pool = sink->pool};
    for (size_t i = 0; i < sink->kept_count; i++)
        offer(&all, (SinkColumn){.heading = sink->kept[i], .cell = SINK_KEPT, .index = i});
    offer(&all,
          (SinkColumn){.heading = "row", .cell = SINK_ROW, .only_if_picked = !sink->with_folds});
    if (sink->with_folds)
        offer(&all, (SinkColumn){.heading = "fold", .cell = SINK_FOLD});
    if (sink->with_files)
        offer(&all, (SinkColumn){.heading = "file", .cell = SINK_FILE});
    for (size_t i = 0; i < sink->layers.count; i++)
        offer_layer(&all, sink, i);
    if (sink->with_loss)
        offer(&all, (SinkColumn){.heading = "loss", .cell = SINK_LOSS});
    if (sink->with_errors)
        offer(&all, (SinkColumn){
                        .heading = SINK_ERROR_HEADING, .cell = SINK_ERROR, .only_if_picked = true});
    make_headings_distinct(&all);
    return all;
}

/* A heading comes before an alias. */
static const SinkColumn *find(const ColumnOffer *all, const char *name)
{
    const SinkColumn *aliased = NULL;
    for (const SinkColumn *column = all->columns; column < all->columns + all->count; column++) {
        if (text_equal(column->heading, name))
            return column;
        if (!aliased && column->alias && text_equal(column->alias, name))
            aliased = column;
    }
    return aliased;
}

static bool no_such_column(const ColumnOffer *all, const char *name, Error *error)
{
    Hint hint = {.given = name};
    for (size_t i = 0; i < all->count; i++)
        hint_offer(&hint, all->columns[i].heading);
    error_set(error, STATUS_USAGE, "--columns: the predictions have no column '%s'", name);
    if (text_equal(name, "loss"))
        error_append(error, " without --loss");
    else if (!hint_is_close(&hint))
        error_append(error, "; one of the input's needs --keep too");
    hint_explain(&hint, error);
    return false;
}

/* The column that COLUMN or HEADING=COLUMN means, under that heading; false if there is none. */
static bool pick(Sink *sink, const ColumnOffer *all, const char *item)
{
    const SinkColumn *found = find(all, item);
    const char *equals = strchr(item, '=');
    const char *heading = item;
    if (!found && equals) {
        found = find(all, equals + 1);
        heading = pool_printf(sink->pool, "%.*s", (int)(equals - item), item);
    }
    if (!found)
        return false;
    SinkColumn column = *found;
    column.heading = heading;
    POOL_PUSH(sink->pool, sink->columns, sink->column_count, column);
    return true;
}

/* Splits at commas, unless the whole picks a column with a comma in its name. */
static bool pick_list(Sink *sink, const ColumnOffer *all, const char *list, Error *error)
{
    bool begins_with_pair = list[strcspn(list, ",=")] == '=';
    if ((begins_with_pair || find(all, list)) && pick(sink, all, list))
        return true;
    for (char *rest = pool_text(sink->pool, list); rest;) {
        const char *item = strsep(&rest, ",");
        item += strspn(item, " ");
        const char *equals = strchr(item, '=');
        if (!pick(sink, all, item))
            return no_such_column(all, equals ? equals + 1 : item, error);
    }
    return true;
}

static bool check_headings_differ(const Sink *sink, Error *error)
{
    for (size_t i = 0; i < sink->column_count; i++)
        for (size_t j = 0; j < i; j++)
            if (text_equal(sink->columns[i].heading, sink->columns[j].heading))
                return fail(error, STATUS_USAGE,
                            "--columns: two columns would be called '%s'; rename one with "
                            "NAME=COLUMN",
                            sink->columns[i].heading);
    return true;
}

void sink_columns_decide(Sink *sink, const SinkSample *sample)
{
    for (size_t i = 0; !sample->error && i < sink->layers.count; i++)
        if (sink->outputs[i].classes.count)
            sink->decided[i] = sink_decide(sink, i, sample->values[i]);
}

bool sink_columns_choose(Sink *sink, Error *error)
{
    sink->decided = pool_alloc(sink->pool, sink->layers.count, sizeof *sink->decided);
    ColumnOffer all = offer_all(sink);
    if (!sink->pick_count) {
        sink->columns = all.columns;
        for (size_t i = 0; i < all.count; i++)
            if (!all.columns[i].only_if_picked)
                sink->columns[sink->column_count++] = all.columns[i];
        return true;
    }
    for (size_t i = 0; i < sink->pick_count; i++)
        if (!pick_list(sink, &all, sink->picks[i], error))
            return false;
    return check_headings_differ(sink, error);
}
