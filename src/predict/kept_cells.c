#include "predict/kept_cells.h"

#include "data/sources/columns.h"
#include "data/sources/source.h"
#include "formats/csv/sniff.h"

typedef struct KeptTable {
    const DataSource *source;
    const CsvLayout *layout;
    SourceCursor cursor;
    Bytes *cells; /* of the latest row */
    size_t width; /* up to the last column that is kept */
} KeptTable;

typedef struct KeptColumn {
    const KeptTable *table;
    size_t index;
} KeptColumn;

static void find_tables(MemoryPool *pool, const Dataset *data, KeptCells *kept)
{
    size_t count;
    DataSource *const *sources = dataset_sources(data, &count);
    for (size_t i = 0; i < count; i++) {
        if (!sources[i]->format->table_layout)
            continue;
        const CsvLayout *layout = sources[i]->format->table_layout(sources[i]);
        KeptTable table = {
            .source = sources[i],
            .layout = layout,
            .cells = pool_alloc(pool, layout->width, sizeof(Bytes)),
        };
        POOL_PUSH(pool, kept->tables, kept->table_count, table);
    }
}

static bool keep_from_table(MemoryPool *pool, KeptTable *table, const char *word, KeptCells *kept,
                            Error *error)
{
    const CsvLayout *layout = table->layout;
    List written = {.items = &word, .count = 1};
    ColumnList chosen;
    if (!columns_choose(pool, &written, layout->names, layout->width, &chosen, error))
        return false;
    for (size_t i = 0; i < chosen.count; i++) {
        KeptColumn column = {.table = table, .index = chosen.indices[i]};
        POOL_PUSH(pool, kept->columns, kept->count, column);
        table->width = size_max(table->width, column.index + 1);
    }
    return true;
}

/* The first table has the say on what is wrong. */
static bool keep_word(MemoryPool *pool, const char *word, KeptCells *kept, Error *error)
{
    Error ignored;
    for (size_t i = 0; i < kept->table_count; i++)
        if (keep_from_table(pool, &kept->tables[i], word, kept, i ? &ignored : error))
            return true;
    error_prepend(error, "--keep: %s: ", kept->tables[0].source->path);
    return false;
}

static bool keep_list(MemoryPool *pool, const char *list, KeptCells *kept, Error *error)
{
    if (keep_word(pool, list, kept, error))
        return true;
    for (char *rest = pool_text(pool, list); rest;) {
        const char *word = strsep(&rest, ",");
        if (!keep_word(pool, word + strspn(word, " "), kept, error))
            return false;
    }
    return true;
}

bool kept_cells_open(MemoryPool *pool, const Dataset *data, const char *const *lists, size_t count,
                     KeptCells *kept, Error *error)
{
    if (!count)
        return true;
    find_tables(pool, data, kept);
    if (!kept->table_count)
        return fail(error, STATUS_USAGE,
                    "--keep copies columns of a CSV or TSV table, and this data has none; to "
                    "number the samples, give --columns row,...");
    for (size_t i = 0; i < count; i++)
        if (!keep_list(pool, lists[i], kept, error))
            return false;
    kept->names = pool_alloc(pool, kept->count, sizeof *kept->names);
    kept->cells = pool_alloc(pool, kept->count, sizeof *kept->cells);
    for (size_t i = 0; i < kept->count; i++) {
        KeptColumn column = kept->columns[i];
        const char *const *names = column.table->layout->names;
        kept->names[i] = names ? names[column.index] : pool_printf(pool, "%zu", column.index);
    }
    return true;
}

static bool read_row(KeptTable *table, uint32_t id, MemoryPool *scratch, Error *error)
{
    RawRecord record;
    do {
        if (!source_next(table->source, &table->cursor, &record, error))
            return false;
        if (table->cursor.ended)
            return fail(error, STATUS_DATA, "%s changed while it was being read; try again",
                        table->source->path);
    } while (record.row < id);
    CsvCells cells = csv_cells(&table->layout->dialect, record.bytes);
    for (size_t i = 0; i < table->width; i++)
        table->cells[i] = csv_cell_verbatim(&cells, scratch);
    return true;
}

bool kept_cells_read(KeptCells *kept, uint32_t id, Error *error)
{
    pool_free(&kept->scratch);
    for (size_t i = 0; i < kept->table_count; i++)
        if (kept->tables[i].width && !read_row(&kept->tables[i], id, &kept->scratch, error))
            return false;
    for (size_t i = 0; i < kept->count; i++)
        kept->cells[i] = kept->columns[i].table->cells[kept->columns[i].index];
    return true;
}

void kept_cells_close(KeptCells *kept)
{
    for (size_t i = 0; i < kept->table_count; i++)
        stream_close(kept->tables[i].cursor.stream);
    pool_free(&kept->scratch);
}
