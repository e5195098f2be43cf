#include "data/pipeline/visit.h"

#include <stdlib.h>

#include "data/pipeline/windows.h"

typedef struct ColumnVisit {
    const RowSet *rows;
    size_t column;
    TargetVisitor *visit;
    void *context;
    float *values; /* of one sample */
} ColumnVisit;

static void visit_row(const ColumnVisit *pass, const Batch *batch, size_t sample)
{
    size_t size = batch->columns[pass->column].size;
    for (size_t i = 0; i < size; i++)
        pass->values[i] = batch_element(batch, pass->column, sample, i);
    pass->visit(pass->context, pass->values, size);
}

static bool visit_sample(SampleStore *store, void *context, const Batch *batch, size_t sample,
                         size_t row, Error *error)
{
    (void)store, (void)error;
    const ColumnVisit *pass = context;
    if (row_set_has(pass->rows, row))
        visit_row(pass, batch, sample);
    return true;
}

bool store_visit_column(SampleStore *store, const RowSet *rows, size_t column, TargetVisitor *visit,
                        void *context, Error *error)
{
    ColumnVisit pass = {
        .rows = rows,
        .column = column,
        .visit = visit,
        .context = context,
        .values = memory_new(shape_size(store->feeds[column].port.shape), sizeof(float)),
    };
    bool ok = true;
    if (store->columns) {
        for (uint32_t row = 0; row < store->rows; row++) {
            Batch batch = {.rows = 1, .columns = store->columns, .index = &row};
            visit_sample(store, &pass, &batch, 0, row, error);
        }
    } else {
        bool *wanted = pool_alloc(&store->pool, store->feed_count, sizeof *wanted);
        wanted[column] = true;
        ok = store_for_each(store, wanted, visit_sample, &pass, NULL, error);
    }
    free(pass.values);
    return ok;
}

void store_visit_windows(SampleStore *store, const RowSet *samples, size_t column,
                         TargetVisitor *visit, void *context)
{
    ColumnVisit pass = {
        .column = column,
        .visit = visit,
        .context = context,
        .values = memory_new(store->columns[column].size, sizeof(float)),
    };
    size_t steps = window_steps(&store->file_feeds[column].options.window);
    for (size_t sample = samples->first; sample < samples->end; sample++) {
        for (size_t step = 0; row_set_has(samples, sample) && step < steps; step++) {
            uint32_t row = windows_row(store, column, sample, step);
            visit_row(&pass, &(Batch){.rows = 1, .columns = store->columns, .index = &row}, 0);
        }
    }
    free(pass.values);
}
