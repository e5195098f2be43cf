#include "ops/sequence/projection.h"

/* The columns of a gate, and of those after it that share its dropout. */
static Span shared_columns(const GateProjection *projection, GateProduct product, size_t gate)
{
    bool each_has_its_own = projection->dropout.columns > product.source.columns;
    size_t gates = each_has_its_own ? 1 : product.gates.count;
    return (Span){gate * projection->units, gates * projection->units};
}

/* The spare matrix, shaped like the source. */
static Matrix spare_for(const GateProjection *projection, GateProduct product)
{
    Matrix spare = matrix_rows(projection->spare, 0, product.source.rows);
    spare.columns = product.source.columns;
    return spare;
}

/* Returns x times a gate's dropout, in the spare matrix, which x may be. */
static Matrix dropped(const GateProjection *projection, GateProduct product, size_t gate, Matrix x)
{
    Matrix dropout = projection->dropout, out = spare_for(projection, product);
    if (!dropout.data)
        return x;
    dropout.data += gate * x.columns % dropout.columns;
    dropout.columns = x.columns;
    for (size_t i = 0; i < x.rows; i++)
        projection->task->kernels->multiply(matrix_rows(out, i, 1), matrix_rows(x, i, 1),
                                            matrix_rows(dropout, product.visits[i].sample, 1));
    return out;
}

/* Takes off `columns` as many as one gemm can reach. Only a whole panel leads to the next, so a
 * gate that begins within one needs two gemms. */
static Span take_columns(Span *columns)
{
    Span taken = *columns;
    if (taken.first % PANEL)
        taken.count = size_min(taken.count, PANEL - taken.first % PANEL);
    *columns = (Span){taken.first + taken.count, columns->count - taken.count};
    return taken;
}

static void multiply_columns(const GateProjection *projection, Matrix sums, Matrix x, Span columns)
{
    const Task *task = projection->task;
    const Layout *layout = &projection->kernel->layout;
    task->kernels->gemm(
        &(Gemm){.rows = x.rows,
                .columns = columns.count,
                .depth = x.columns,
                .a = x.data,
                .a_rows = {.stride = x.stride},
                .a_depth = {.stride = 1},
                .b = projection->kernel->data + layout_at(layout, 0, columns.first),
                .b_stride = layout->stride,
                .b_panel = layout->panel,
                .b_padded = layout->packed && columns.first % PANEL == 0,
                .rows_apart = task->step->samples_apart,
                .c = sums.data + columns.first,
                .c_rows = {.stride = sums.stride},
                .c_panel = PANEL,
                .bias = projection->bias ? projection->bias + columns.first : NULL});
}

void project(const GateProjection *projection, GateProduct product)
{
    for (size_t gate = product.gates.first; gate < product.gates.first + product.gates.count;) {
        Matrix x = dropped(projection, product, gate, product.source);
        Span columns = shared_columns(projection, product, gate);
        gate += columns.count / projection->units;
        while (columns.count)
            multiply_columns(projection, product.sums, x, take_columns(&columns));
    }
}

void project_back(const GateProjection *projection, GateProduct product)
{
    const Kernels *kernels = projection->task->kernels;
    const Layout *layout = &projection->kernel->layout;
    bool drops = projection->dropout.data;
    Matrix dx = drops ? spare_for(projection, product) : product.source;
    for (size_t gate = product.gates.first; gate < product.gates.first + product.gates.count;) {
        Span columns = shared_columns(projection, product, gate);
        kernels->gemm(&(Gemm){.rows = dx.rows,
                              .columns = dx.columns,
                              .depth = columns.count,
                              .a = product.sums.data + columns.first,
                              .a_rows = {.stride = product.sums.stride},
                              .a_depth = {.stride = 1},
                              .b = projection->kernel->data + layout_at(layout, columns.first, 0),
                              .b_stride = layout->stride,
                              .b_panel = layout->panel,
                              .b_padded = layout->packed,
                              .c = dx.data,
                              .c_rows = {.stride = dx.stride},
                              .c_panel = PANEL,
                              .accumulate = !drops});
        if (drops)
            kernels->add(product.source, product.source, dropped(projection, product, gate, dx));
        gate += columns.count / projection->units;
    }
}

static void add_kernel_gradient(const GateProjection *projection, Matrix x, Matrix dy, Span columns)
{
    const Task *task = projection->task;
    const Value *gradient = projection->kernel_gradient;
    const Layout *layout = &gradient->layout;
    task->kernels->gemm(
        &(Gemm){.rows = x.columns,
                .columns = columns.count,
                .depth = x.rows,
                .a = x.data,
                .a_rows = {.stride = 1},
                .a_depth = {.stride = x.stride},
                .b = dy.data + columns.first,
                .b_stride = dy.stride,
                .b_panel = PANEL,
                .c = value_copy(gradient, task->shard) + layout_at(layout, 0, columns.first),
                .c_rows = {.stride = layout->stride},
                .c_panel = layout->panel,
                .accumulate = true});
}

static void add_bias_gradient(const GateProjection *projection, GateProduct product)
{
    size_t first = product.gates.first * projection->units;
    CenteredMatrix dy = {.block = product.sums};
    dy.block.data += first;
    dy.block.columns = product.gates.count * projection->units;
    projection->task->kernels->column_sums(projection->bias_gradient + first, dy,
                                           (CenteredMatrix){0}, 1, true);
}

void project_gradients(const GateProjection *projection, GateProduct product)
{
    if (projection->bias_gradient)
        add_bias_gradient(projection, product);
    if (!projection->kernel_gradient)
        return;
    for (size_t gate = product.gates.first; gate < product.gates.first + product.gates.count;) {
        Matrix x = dropped(projection, product, gate, product.source);
        Span columns = shared_columns(projection, product, gate);
        gate += columns.count / projection->units;
        while (columns.count)
            add_kernel_gradient(projection, x, product.sums, take_columns(&columns));
    }
}
