/* A Dense layer's gradients read their operands where they lie, and so in strides that defeat the
 * caches once the matrices are large. Then it pays to copy them into the layouts of the forward
 * product, whose speed the gradients reach. */
#include "graph/cost.h"
#include "ops/dense/matmul.h"
#include "ops/dense/transpose.h"
#include "passes/fusion.h"

enum {
    CHUNK = 256,                  /* rows of x and dy that one product sums over */
    CHUNK_STRIDE = CHUNK + PANEL, /* of the copy of x' */
    BAND = 96,                    /* rows of x' that are copied at a time, and so stay in cache */
};

static void pack_panels(const Kernels *kernels, float *packed, Matrix x)
{
    for (size_t j = 0; j < x.columns; j += PANEL) {
        Matrix from = x, to = matrix_dense(packed + j * x.rows, x.rows, PANEL);
        from.data += j;
        from.columns = to.columns = size_min(PANEL, x.columns - j);
        kernels->rescale(to, from, 1, 0);
    }
}

/* Writes x' dy to the gradient, or adds it if the task accumulates. `dy` is in panels. */
static void multiply_chunk(const Task *task, Matrix x, const float *dy)
{
    const Value *gradient = task->node->out[OP_OUTPUT];
    Block own = task_column_block(task, &gradient->layout);
    for (size_t top = 0; top < x.columns; top += BAND) {
        own.rows = (Span){top, size_min(BAND, x.columns - top)};
        Matrix band = x;
        band.data += top;
        band.columns = own.rows.count;
        Matrix band_t = {
            .data = task->scratch, .rows = band.columns, .columns = x.rows, .stride = CHUNK_STRIDE};
        task->kernels->transpose(band_t, band);

        Gemm gemm = {.depth = x.rows,
                     .a = band_t.data,
                     .a_rows = {.stride = band_t.stride},
                     .a_depth = {.stride = 1},
                     .b = dy,
                     .b_stride = PANEL,
                     .b_panel = x.rows * PANEL,
                     .b_padded = true};
        gemm_write_gradient(&gemm, task, gradient, own);
        task->kernels->gemm(&gemm);
    }
}

static void backward_weights(const Task *task)
{
    Matrix x = task_in(task, MATMUL_DW_X), dy = task_in(task, MATMUL_DW_DY);
    if (!dy.columns)
        return;
    float *packed = task->scratch + BAND * CHUNK_STRIDE;
    Task part = *task;
    /* With no rows there is one chunk of no depth, which writes zeros. */
    size_t chunks = size_max(divide_up(x.rows, CHUNK), 1);
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        Span rows = span_share(x.rows, 1, chunk, chunks);
        pack_panels(task->kernels, packed, matrix_rows(dy, rows.first, rows.count));
        multiply_chunk(&part, matrix_rows(x, rows.first, rows.count), packed);
        part.accumulate = true;
    }
}

static const Op op_packed_backward_weights = {
    .name = "matmul_kernel_gradient",
    .run = backward_weights,
    .inputs = {[MATMUL_DW_X] = REQUIRED(WHOLE), [MATMUL_DW_DY] = REQUIRED(COLUMNS)},
    .outputs = {REQUIRED(COLUMNS)},
};

static void pack_backward_weights(Graph *graph, Node *node)
{
    const Layout *kernel = &node->out[OP_OUTPUT]->layout;
    size_t rows = size_mul(graph->batch_size, node->in[MATMUL_DW_X]->layout.rows);
    if (!kernel->packed || !cost_favors_packed_kernel_gradient(kernel, rows))
        return;
    node->op = &op_packed_backward_weights;
    node->scratch = BAND * CHUNK_STRIDE + CHUNK * round_up(kernel->columns, PANEL);
}

static void pack_backward_data(Graph *graph, Node *node)
{
    Value *kernel = node->in[MATMUL_DX_KERNEL];
    if (!kernel->layout.packed || !cost_favors_transposed_kernel(graph))
        return;
    Value *transposed = emit_transposed_kernel(graph, kernel, 1, true);
    node_rewrite(graph, node, &op_matmul_by_transposed, NULL,
                 VALUES([MATMUL_X] = node->in[MATMUL_DX_DY], [MATMUL_KERNEL] = transposed));
    node->scratch = 0;
}

const Fusion fuse_packed_backward_weights = {.name = "packed_backward_weights",
                                             .op = &op_matmul_backward_weights,
                                             .apply = pack_backward_weights};
const Fusion fuse_packed_backward_data = {
    .name = "packed_backward_data", .op = &op_matmul_backward_data, .apply = pack_backward_data};
