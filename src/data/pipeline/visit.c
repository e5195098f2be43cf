#include "data/pipeline/visit.h"

#include <stdlib.h>

typedef struct ColumnVisit {
    const RowSet *rows;
    size_t column;
    TargetVisitor *visit;
    void *context;
    float *values; /* of one sample */
} ColumnVisit;

static bool visit_sample(SampleStore *store, void *context, const Batch *batch, size_t sample,
                         size_t row, Error *error)
{
    (void)store, (void)error;
    const ColumnVisit *pass = context;
    if (!row_set_has(pass->rows, row))
        return true;
    for (size_t i = 0; i < batch->columns[pass->column].size; i++)
        pass->values[i] = batch_element(batch, pass->column, sample, i);
    pass->visit(pass->context, pass->values);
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
