#include "train/setup/sample_pass.h"

bool visit_results(const Program *program, Dataset *data, ResultVisitor *visit, void *context,
                   Error *error)
{
    if (!dataset_begin(data, (DataPass){.batch_size = program->graph.batch_size}, error))
        return false;
    for (;;) {
        Batch batch;
        if (!dataset_next(data, &batch, error))
            return false;
        if (batch.rows == 0)
            return true;
        plan_run(program->plan, &(Step){.batch = batch, .total_rows = batch.rows});
        for (size_t i = 0; i < batch.rows; i++)
            visit(context, &batch, i);
    }
}
