#include "train/observe/worst_rows.h"

#include "base/text/unicode.h"
#include "data/table_reader.h"

enum { MAX_COLUMNS = 256, MAX_CELL_WIDTH = 200 };

/* Which of the `ids` is the least that is not below `from`. */
static size_t next_in_file(const uint32_t *ids, size_t count, size_t from)
{
    size_t next = count;
    for (size_t i = 0; i < count; i++)
        if (ids[i] >= from && (next == count || ids[i] < ids[next]))
            next = i;
    return next;
}

/* Fills a row of `cells` for each of the `ids`, in one reading of the table. */
static bool read_cells(MemoryPool *pool, TableReader *table, const uint32_t *ids, size_t count,
                       SheetCell *cells, Error *error)
{
    size_t from = 0;
    for (size_t done = 0; done < count; done++) {
        size_t row = next_in_file(ids, count, from);
        if (!table_reader_read(table, ids[row], pool, error))
            return false;
        for (size_t i = 0; i < table->width; i++) {
            Bytes cell = table->cells[i];
            const char *text =
                cell.size ? pool_printf(pool, "%.*s", (int)cell.size, (const char *)cell.data) : "";
            cells[row * table->width + i].text = unicode_shorten(pool, text, MAX_CELL_WIDTH);
        }
        from = (size_t)ids[row] + 1;
    }
    return true;
}

static void add_cells(MemoryPool *pool, Assessment *assessment, const Dataset *data,
                      TableReader *table)
{
    size_t count = sheet_rows(&assessment->worst), width = table->layout->width;
    if (!count || width > MAX_COLUMNS)
        return;
    table->width = width;
    Sheet rows = {
        .headings = pool_alloc(pool, width, sizeof(char *)),
        .width = width,
        .cells = pool_alloc(pool, count * width, sizeof(SheetCell)),
        .cell_count = count * width,
    };
    for (size_t i = 0; i < width; i++)
        rows.headings[i] = table_reader_heading(table, pool, i);
    Error ignored; /* the samples are still known by their numbers */
    if (!read_cells(pool, table, assessment->worst_ids, count, rows.cells, &ignored))
        return;
    if (!dataset_check_unchanged(data, &ignored))
        return;
    assessment->worst = sheet_join(&assessment->worst, &rows);
    assessment->shows_rows = true;
}

static void add_files(MemoryPool *pool, Assessment *assessment, const Dataset *data)
{
    size_t count = sheet_rows(&assessment->worst);
    const char **paths = dataset_sample_files(pool, data, assessment->worst_ids, count);
    if (!count || !paths)
        return;
    const char *heading = "file";
    for (size_t i = 0; i < assessment->worst.width; i++)
        if (text_equal(assessment->worst.headings[i], heading))
            heading = "file.1"; /* the table has such a column of its own */
    Sheet files = SHEET_NEW(pool, heading);
    for (size_t i = 0; i < count; i++)
        sheet_add_text(&files, paths[i]);
    assessment->worst = sheet_join(&assessment->worst, &files);
}

void worst_rows_describe(Assessment *assessment, const Dataset *data)
{
    Sheet *worst = &assessment->worst;
    for (size_t i = 0; i < sheet_rows(worst); i++)
        worst->cells[i * worst->width].number =
            (double)dataset_source_row(data, assessment->worst_ids[i]);
    MemoryPool pool = {0};
    TableReader table;
    size_t source_count;
    if (table_reader_open(&table, &pool, dataset_sources(data, &source_count)[0])) {
        add_cells(&pool, assessment, data, &table);
        table_reader_close(&table);
    }
    add_files(&pool, assessment, data);
    pool_free(&pool);
}
