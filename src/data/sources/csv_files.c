#include "data/sources/csv_files.h"

#include "formats/image/image.h"

enum { MAX_CANDIDATES = 8 }; /* columns that are searched for the names of files */

static const char *image_path(MemoryPool *pool, const char *folder, Bytes cell)
{
    char *name = pool_printf(pool, "%.*s", (int)cell.size, (const char *)cell.data);
    bool is_from_windows = strchr(name, '\\') && !path_exists(path_join(pool, folder, name));
    for (char *at = name; is_from_windows && *at; at++)
        if (*at == '\\')
            *at = '/';
    return path_join(pool, folder, name);
}

/* Paths start from the table, or failing that from the data's folder. */
const char *csv_find_image_folder(const DataSource *source, const CsvLayout *layout)
{
    const char *beside = path_folder(source->pool, source->files[0]);
    for (size_t i = 0; i < layout->width; i++)
        if (layout->kinds[i] == CSV_IMAGE &&
            !path_exists(image_path(source->pool, beside, layout->examples[i])) &&
            path_exists(image_path(source->pool, source->dir, layout->examples[i])))
            return pool_text(source->pool, source->dir);
    return beside;
}

const char *csv_image_path(MemoryPool *pool, const PortFeed *feed, const char *folder, Bytes cell)
{
    static const char *const endings[] = {".png", ".jpg", ".jpeg", ".PNG", ".JPG", ".JPEG"};
    if (!feed->options.folder)
        return image_path(pool, folder, cell);
    folder = path_join(pool, feed->source->dir, feed->options.folder);
    const char *path = image_path(pool, folder, cell);
    for (size_t i = 0; !image_has_suffix(cell) && i < COUNT_OF(endings); i++) {
        const char *whole = pool_printf(pool, "%s%s", path, endings[i]);
        if (path_exists(whole))
            return whole;
    }
    return path;
}

/* pandas and R number the rows in a first column without a name. */
static bool is_row_number(const CsvLayout *layout, size_t column)
{
    if (column || !layout->names || layout->kinds[0] != CSV_NUMBER)
        return false;
    return !*layout->names[0] || text_equal(layout->names[0], "Unnamed: 0");
}

/* The column of images that is read; or else those that nothing reads, with images first. */
static ColumnList find_candidates(MemoryPool *pool, const DataSource *source,
                                  const CsvLayout *layout, const ColumnList *chosen, bool *is_read)
{
    bool *is_taken = pool_alloc(pool, layout->width, sizeof *is_taken);
    for (size_t f = 0; f < source->feed_count; f++) {
        *is_read = source->feeds[f]->content == CONTENT_IMAGE_PATH;
        if (*is_read)
            return chosen[f];
        for (size_t i = 0; i < chosen[f].count; i++)
            is_taken[chosen[f].indices[i]] = true;
    }
    ColumnList candidates = {0};
    static const CsvCellKind kinds[] = {CSV_IMAGE, CSV_TEXT, CSV_NUMBER};
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        size_t limit = candidates.count + MAX_CANDIDATES;
        for (size_t i = 0; i < layout->width && candidates.count < limit; i++)
            if (layout->kinds[i] == kinds[k] && !is_taken[i] && !is_row_number(layout, i))
                POOL_PUSH(pool, candidates.indices, candidates.count, i);
    }
    return candidates;
}

static const char *cell_text(MemoryPool *pool, const CsvLayout *layout, Bytes row, size_t column)
{
    CsvCells cells = csv_cells(&layout->dialect, row);
    csv_skip(&cells, column, pool);
    Bytes cell = csv_cell(&cells, pool);
    return pool_printf(pool, "%.*s", (int)cell.size, (const char *)cell.data);
}

bool csv_list_row_names(const DataSource *source, const CsvLayout *layout, const ColumnList *chosen,
                        MemoryPool *pool, RowNames **lists, size_t *count, Error *error)
{
    bool is_read = false;
    ColumnList columns = find_candidates(pool, source, layout, chosen, &is_read);
    size_t first = *count;
    for (size_t i = 0; i < columns.count; i++) {
        size_t column = columns.indices[i];
        RowNames list = {
            .names = pool_alloc(pool, source->rows, sizeof *list.names),
            .column = layout->names ? pool_printf(pool, "'%.80s'", layout->names[column])
                                    : pool_printf(pool, "%zu", column + 1),
            .are_files = is_read || layout->kinds[column] == CSV_IMAGE,
        };
        POOL_PUSH(pool, *lists, *count, list);
    }
    SourceCursor cursor = {0};
    bool ok = true;
    for (size_t row = 0; ok && columns.count && row < source->rows; row++) {
        RawRecord record;
        ok = source_next(source, &cursor, &record, error);
        for (size_t i = 0; ok && i < columns.count; i++)
            (*lists)[first + i].names[row] =
                cell_text(pool, layout, record.bytes, columns.indices[i]);
    }
    stream_close(cursor.stream);
    return ok;
}
