#include "data/table_reader.h"

bool table_reader_open(TableReader *table, MemoryPool *pool, const DataSource *source)
{
    if (!source->format->table_layout)
        return false;
    const CsvLayout *layout = source->format->table_layout(source);
    *table = (TableReader){
        .source = source,
        .layout = layout,
        .cells = pool_alloc(pool, layout->width, sizeof(Bytes)),
    };
    return true;
}

const char *table_reader_heading(const TableReader *table, MemoryPool *pool, size_t column)
{
    return table->layout->names ? table->layout->names[column] : pool_printf(pool, "%zu", column);
}

bool table_reader_read(TableReader *table, uint32_t id, MemoryPool *scratch, Error *error)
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

void table_reader_close(TableReader *table)
{
    stream_close(table->cursor.stream);
}
