/* At a small batch, storing a Dense kernel's gradient G = X'D and reading it back costs nearly as
 * much as computing it. So each tile of G goes from L1 straight into the optimizer's rule.
 *
 * Clipping by norm needs the norm of G + 2 l2 W before the first tile, and gets it without G:
 *
 *   |G + 2 l2 W|^2 = sum(XX' * DD') + 4 l2 <D, XW> + 4 l2^2 |W|^2
 *
 * where XX' and DD' are only batch by batch, and XW is the forward product less its bias. A ReLU
 * fused into that product does no harm, since D is zero wherever it changed anything.
 */
#include "ops/matmul.h"
#include "ops/update.h"

enum {
    TILE_ROWS = 24,
    TILE_PANELS = 4,
    LARGEST_BATCH = 128, /* beyond it, X and D no longer stay in cache from tile to tile */
};

static void matmul_update(const Task *task)
{
    const Layout *layout = &task->node->out[UPDATE_WEIGHT]->layout;
    Block x = task_in(task, 1), dy = task_in(task, 2);
    size_t first = task_columns(task, layout->columns).first;
    size_t panels = divide_up(dy.columns, PANEL), strips = divide_up(panels, TILE_PANELS);
    Update update = update_begin(task);
    bool clamped = false;
    for (size_t s = 0; s < strips; s++) {
        Span strip = span_share(dy.columns, PANEL, s, strips);
        Product tile = {.columns = strip.count,
                        .depth = x.rows,
                        .a_rows = {.stride = 1},
                        .a_depth = {.stride = x.stride},
                        .b = dy.data + strip.first,
                        .b_stride = dy.stride,
                        .b_panel = PANEL,
                        .c = task->scratch,
                        .c_rows = {.stride = PANEL},
                        .c_panel = TILE_ROWS * PANEL};
        memset(tile.c, 0, TILE_PANELS * tile.c_panel * sizeof *tile.c); /* for the padding */
        for (size_t row = 0; row < layout->rows; row += TILE_ROWS) {
            tile.rows = size_min(TILE_ROWS, layout->rows - row);
            tile.a = x.data + row;
            task->kernels->product(&tile);
            for (size_t column = 0; column < strip.count; column += PANEL) {
                Span part = {layout_at(layout, row, first + strip.first + column),
                             tile.rows * PANEL};
                clamped |=
                    update_apply(task, &update, part, tile.c + panel_at(tile.c_panel, column));
            }
        }
    }
    update_end(task, &update, clamped);
}

static const Op op_matmul_update = {.name = "matmul_update",
                                    .run = matmul_update,
                                    .whole_in = OPERAND(1),
                                    .whole_out = OPERAND(UPDATE_WEIGHT)};

/* out = x x', with no gaps between its rows. `spare` holds x transposed. */
static void gram(const Kernels *kernels, float *out, Block x, float *spare)
{
    Block x_t = {spare, x.columns, x.rows, round_up(x.rows, PANEL)};
    kernels->transpose(x_t, x);
    kernels->product(&(Product){.rows = x.rows,
                                .columns = x.rows,
                                .depth = x.columns,
                                .a = x.data,
                                .a_rows = {.stride = x.stride},
                                .a_depth = {.stride = 1},
                                .b = x_t.data,
                                .b_stride = x_t.stride,
                                .b_panel = PANEL,
                                .c = out,
                                .c_rows = {.stride = x.rows},
                                .c_panel = PANEL});
}

/* Each shard's columns give one term of XX'. */
static void input_gram(const Task *task)
{
    gram(task->kernels, task_out(task, 0).data, task_in(task, 0), task->scratch);
}

static const Op op_input_gram = {.name = "gram", .run = input_gram};

enum { NORM_GRAM, NORM_DY, NORM_Y, NORM_BIAS, NORM_SIZES };

/* The squared norm is a sum over the columns of D and W, so each shard takes its own. */
static void norm_from_grams(const Task *task)
{
    const Kernels *kernels = task->kernels;
    const Weight *kernel = task->node->params;
    Block dy = task_in(task, NORM_DY);
    size_t cells = dy.rows * dy.rows;
    gram(kernels, task->scratch, dy, task->scratch + round_up(cells, PANEL));
    double squares = 0;
    for (size_t shard = 0; shard < task->shards; shard++)
        squares += kernels->dot(task->scratch, value_copy(task->node->in[NORM_GRAM], shard), cells);
    if (kernel->l2 != 0) {
        Centered product = {task_in(task, NORM_Y), task_in(task, NORM_BIAS).data};
        kernels->column_sums(task->scratch, (Centered){dy, NULL}, product, 1, false);
        double cross = 0, twice = 2.0 * kernel->l2;
        for (size_t j = 0; j < dy.columns; j++)
            cross += task->scratch[j];
        squares += 2 * twice * cross + twice * twice * task_in(task, NORM_SIZES).data[SIZE_SQUARES];
    }
    *task_out(task, 0).data = (float)squares;
}

static const Op op_norm_from_grams = {.name = "gradient_norm_from_grams", .run = norm_from_grams};

/* Whether two Gram matrices take less time than a pass over a stored gradient. */
static bool grams_pay(const Graph *graph, const Layout *kernel)
{
    size_t batch = graph->batch_size;
    return batch * batch * (kernel->rows + kernel->columns) < 12 * kernel->size;
}

static void replace_norm(Graph *graph, Node *norm, const Node *outer)
{
    const Node *forward = outer->params;
    Value *x = outer->in[0], *dy = outer->in[1], *kernel = forward->in[1];
    size_t batch = round_up(graph->batch_size, PANEL);
    const Node *cursor = graph->cursor;
    graph->cursor = norm;
    Node *node = graph_node(graph, &op_input_gram, BY_FEATURES, NULL, VALUES(x));
    node->scratch = x->layout.columns * batch;
    node->flops = 2.0 * graph->batch_size * graph->batch_size * x->layout.columns;
    Shape square = SHAPE(graph->batch_size, graph->batch_size);
    Value *grams = node_output(graph, node, STORAGE_SHARDS, square, layout_plain(square));
    Value *sizes = kernel->weight->l2 != 0 ? emit_sizes(graph, kernel) : NULL;
    node_rewrite(graph, norm, &op_norm_from_grams, kernel->weight,
                 VALUES(grams, dy, forward->out[0], forward->in[2], sizes));
    norm->scratch = (dy->layout.columns + batch) * batch;
    norm->flops = 2.0 * graph->batch_size * graph->batch_size * dy->layout.columns;
    graph->cursor = cursor;
}

static Node *find_norm(const Graph *graph, const Value *gradient)
{
    for (size_t n = 0; n < graph->node_count; n++)
        if (graph->nodes[n]->op == &op_gradient_squares && graph->nodes[n]->in[0] == gradient)
            return graph->nodes[n];
    return NULL;
}

static void fuse(Graph *graph, Node *update)
{
    const Value *gradient = update->in[UPDATE_GRADIENT];
    const Node *outer = gradient->producer;
    if (outer->op != &op_matmul_kernel_gradient || outer->split != BY_FEATURES ||
        !gradient->layout.packed || graph->batch_size > LARGEST_BATCH)
        return;
    Node *norm = find_norm(graph, gradient);
    if (graph_readers(graph, gradient) != (norm ? 2 : 1))
        return;
    if (norm &&
        (update->out[UPDATE_WEIGHT]->weight->l1 != 0 || !grams_pay(graph, &gradient->layout)))
        return;
    if (norm)
        replace_norm(graph, norm, outer);
    node_rewrite(graph, update, &op_matmul_update, update->params,
                 VALUES(update->in[UPDATE_SQUARES], outer->in[0], outer->in[1]));
    update->scratch = TILE_ROWS * TILE_PANELS * PANEL;
    update->flops = outer->flops;
}

const Fusion fuse_matmul_update = {&op_update, fuse};
