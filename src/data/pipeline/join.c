/* Pairs the samples of sources that name them. The first source that reads image files is the
 * anchor, and each other source is held against it. A folder can be read in any order, and a table
 * only in its own, so folders follow tables. */
#include "data/pipeline/name_match.h"
#include "data/pipeline/steps.h"

#define BY_ORDER "{path: ..., paired_by: order}"

typedef struct Join {
    MemoryPool pool;
    SampleStore *store;
    const DataRequest *data;
    DataSource *anchor;
    RowNames names;           /* of the anchor */
    const DataSource *leader; /* another source whose order the anchor must keep, or null */
} Join;

/* One source against the anchor. */
typedef struct Pairing {
    DataSource *source;
    RowNames names;
    NameMatch match; /* from the source's rows to the anchor's */
} Pairing;

static bool goes_by_order(const DataSource *source)
{
    for (size_t i = 0; i < source->feed_count; i++)
        if (source->feeds[i]->options.paired_by == PAIRED_BY_ORDER)
            return true;
    return !source->format->name_rows;
}

static bool reads_files(const DataSource *source)
{
    for (size_t i = 0; i < source->feed_count; i++)
        if (source->feeds[i]->content == CONTENT_IMAGE_PATH)
            return true;
    return source->format->reorder;
}

/* Any column of small numbers has some that are also the names of files, so ids must be most. */
static bool names_samples(const Join *join, const Pairing *pairing)
{
    size_t rows = size_min(pairing->source->rows, join->anchor->rows);
    return pairing->names.are_files || 3 * pairing->match.count > 2 * rows;
}

/* Whether enough names agree that the others must be mistakes. Numbers alone agree more easily, as
 * those of rows do with those of files. */
static bool is_related(const Join *join, const Pairing *pairing)
{
    size_t rows = size_min(pairing->source->rows, join->anchor->rows);
    const NameMatch *match = &pairing->match;
    if (!match->by_digits)
        return 4 * match->count > rows;
    return pairing->names.are_files ? 2 * match->count > rows : match->count == rows;
}

/* By the source's list of names that agrees best with the anchor's. If none names the samples,
 * pairing->names.names is null. */
static bool find_pairing(Join *join, DataSource *source, Pairing *pairing, Error *error)
{
    *pairing = (Pairing){.source = source};
    RowNames *lists = NULL;
    size_t count = 0;
    if (!source->format->name_rows(source, &join->pool, &lists, &count, error))
        return false;
    NameList anchor = {.names = join->names.names, .count = join->anchor->rows};
    for (size_t i = 0; i < count && pairing->match.count < source->rows; i++) {
        NameList own = {.names = lists[i].names, .count = source->rows};
        Pairing other = {
            .source = source, .names = lists[i], .match = names_match(&join->pool, own, anchor)};
        bool is_better = !pairing->names.names || other.match.count > pairing->match.count;
        if (is_better && names_samples(join, &other))
            *pairing = other;
    }
    return true;
}

static const char *describe_row(Join *join, const DataSource *source, const RowNames *names,
                                size_t row)
{
    if (!names->column)
        return names->names[row];
    return pool_printf(&join->pool, "'%.200s' (%s, column %s, sample %zu)", names->names[row],
                       source->path, names->column, row + 1);
}

static bool refuse_strays(Join *join, const Pairing *pairing, Error *error)
{
    const DataSource *anchor = join->anchor, *source = pairing->source;
    bool *has_partner = pool_alloc(&join->pool, anchor->rows, sizeof *has_partner);
    size_t stray = NAME_ABSENT, lonely = 0;
    for (size_t row = 0; row < source->rows; row++) {
        if (pairing->match.partners[row] != NAME_ABSENT)
            has_partner[pairing->match.partners[row]] = true;
        else if (stray == NAME_ABSENT)
            stray = row;
    }
    while (lonely < anchor->rows && has_partner[lonely])
        lonely++;
    error_set(error, STATUS_DATA, "%s has %zu samples and %s has %zu, but only %zu pair by name",
              anchor->path, anchor->rows, source->path, source->rows, pairing->match.count);
    if (lonely < anchor->rows)
        error_append(error, "; %s has no partner",
                     describe_row(join, anchor, &join->names, lonely));
    if (stray != NAME_ABSENT)
        error_append(error, "; %s has no partner",
                     describe_row(join, source, &pairing->names, stray));
    error_append(error, "; add or remove such samples");
    if (anchor->rows == source->rows)
        error_append(error, ", or if names do not matter, write a source as " BY_ORDER);
    else if (pairing->names.column && stray == NAME_ABSENT)
        error_append(error, ", or read only the files that the table lists, with x: {path: TABLE, "
                            "columns: ..., folder: FOLDER}");
    return false;
}

static bool refuse_order(Join *join, const Pairing *pairing, size_t row, Error *error)
{
    error_set(error, STATUS_DATA, "%s would be paired with %s",
              describe_row(join, join->anchor, &join->names, row),
              describe_row(join, pairing->source, &pairing->names, row));
    if (join->leader)
        error_append(error, ", and %s fixes the order", join->leader->path);
    error_append(error, "; put the rows in the same order, or if names do not matter, write a "
                        "source as " BY_ORDER);
    return false;
}

static bool reorder(Join *join, const Pairing *pairing, size_t first_moved, Error *error)
{
    DataSource *anchor = join->anchor, *source = pairing->source;
    const size_t *partners = pairing->match.partners;
    if (source->format->reorder) {
        size_t *order = pool_alloc(&join->pool, source->rows, sizeof *order);
        for (size_t row = 0; row < source->rows; row++)
            order[partners[row]] = row;
        source->format->reorder(source, order);
        return true;
    }
    if (!anchor->format->reorder || join->leader)
        return refuse_order(join, pairing, first_moved, error);
    anchor->format->reorder(anchor, partners);
    join->names.names = anchor->names;
    notice_note(join->data->notices, "pairing %s with %s by the names in its column %s",
                anchor->path, source->path, pairing->names.column);
    return true;
}

static bool apply(Join *join, const Pairing *pairing, Error *error)
{
    const DataSource *anchor = join->anchor, *source = pairing->source;
    if (!is_related(join, pairing)) {
        if (anchor->rows == source->rows)
            notice_warn(join->data->notices,
                        "%s and %s name their samples differently, so they are paired by order, "
                        "beginning with %s and %s; if that is right, write a source as " BY_ORDER,
                        anchor->path, source->path, describe_row(join, anchor, &join->names, 0),
                        describe_row(join, source, &pairing->names, 0));
        return true;
    }
    if (pairing->match.count < size_max(anchor->rows, source->rows))
        return refuse_strays(join, pairing, error);
    size_t row = 0;
    while (row < source->rows && pairing->match.partners[row] == row)
        row++;
    if (row == source->rows)
        return true;
    if (join->data->reads_as_version_1)
        return refuse_order(join, pairing, row, error);
    return reorder(join, pairing, row, error);
}

/* Two tables of inputs spell out their pairs, such as those that a siamese model compares. */
static bool are_listed_pairs(const DataSource *anchor, const DataSource *source)
{
    return !anchor->format->reorder && !source->format->reorder && reads_files(source) &&
           !source->feeds[0]->port.is_target;
}

static bool join_source(Join *join, DataSource *source, Error *error)
{
    Pairing pairing;
    if (!find_pairing(join, source, &pairing, error))
        return false;
    if (!pairing.names.names || apply(join, &pairing, error))
        return true;
    if (!join->data->reads_as_version_1)
        return false;
    notice_warn(join->data->notices,
                "this run goes on pairing its samples by order, as it began; a new run would pair "
                "them by name: %s",
                error->message);
    return true;
}

/* Joins the folders, or else the tables. */
static bool join_sources(Join *join, bool folders, Error *error)
{
    for (size_t i = 0; i < join->store->source_count; i++) {
        DataSource *source = join->store->sources[i];
        if (source == join->anchor || goes_by_order(source) ||
            (source->format->reorder != NULL) != folders || are_listed_pairs(join->anchor, source))
            continue;
        if (!join_source(join, source, error))
            return false;
        if (!folders)
            join->leader = source;
    }
    return true;
}

static bool join_to_anchor(Join *join, Error *error)
{
    RowNames *lists = NULL;
    size_t count = 0;
    if (!join->anchor->format->name_rows(join->anchor, &join->pool, &lists, &count, error))
        return false;
    join->names = lists[0];
    if (!join_sources(join, false, error))
        return false;
    return join_sources(join, true, error);
}

bool store_join(SampleStore *store, const DataRequest *data, Error *error)
{
    Join join = {.store = store, .data = data};
    size_t named = 0;
    for (size_t i = 0; i < store->source_count; i++) {
        DataSource *source = store->sources[i];
        if (goes_by_order(source)) {
            join.leader = source;
            continue;
        }
        named++;
        if (!join.anchor && reads_files(source))
            join.anchor = source;
    }
    if (!join.anchor || named < 2)
        return true;
    bool ok = join_to_anchor(&join, error);
    pool_free(&join.pool);
    return ok;
}
