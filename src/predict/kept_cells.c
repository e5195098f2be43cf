#include "predict/kept_cells.h"

#include "data/table_reader.h"
#include "features/columns.h"

typedef struct KeptColumn {
    const TableReader *table;
    size_t index;
} KeptColumn;

static void find_tables(MemoryPool *pool, const Dataset *data, KeptCells *kept)
{
    size_t count;
    DataSource *const *sources = dataset_sources(data, &count);
    for (size_t i = 0; i < count; i++) {
        TableReader table;
        if (table_reader_open(&table, pool, sources[i]))
            POOL_PUSH(pool, kept->tables, kept->table_count, table);
    }
}

static bool keep_from_table(MemoryPool *pool, TableReader *table, const char *word, KeptCells *kept,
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
        kept->names[i] = table_reader_heading(column.table, pool, column.index);
    }
    return true;
}

bool kept_cells_read(KeptCells *kept, uint32_t id, Error *error)
{
    pool_free(&kept->scratch);
    for (size_t i = 0; i < kept->table_count; i++)
        if (kept->tables[i].width &&
            !table_reader_read(&kept->tables[i], id, &kept->scratch, error))
            return false;
    for (size_t i = 0; i < kept->count; i++)
        kept->cells[i] = kept->columns[i].table->cells[kept->columns[i].index];
    return true;
}

void kept_cells_close(KeptCells *kept)
{
    for (size_t i = 0; i < kept->table_count; i++)
        table_reader_close(&kept->tables[i]);
    pool_free(&kept->scratch);
}
