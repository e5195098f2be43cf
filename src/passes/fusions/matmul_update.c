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
#include "ops/dense/matmul.h"
#include "ops/update/update.h"
#include "passes/fusions/bn_dense_gradient.h"

enum {
    TILE_ROWS = 24,
    TILE_PANELS = 5,
    LARGEST_BATCH = 128, /* beyond it, X and D no longer stay in cache from tile to tile */
};

/* After the squared norm come the inputs of the op that made the gradient; after the weight and
 * its flag, any further outputs of that op. */
enum { IN_X = 1, IN_DY, IN_UNFOLDING };
enum { OUT_UNFOLDING = UPDATE_CLIPPED + 1 };

/* The lines of a tile's weights and slots, from its first. */
static Prefetch lines_of_tile(const Weight *weight, size_t panels, uint32_t *offsets)
{
    Prefetch prefetch = {.offsets = offsets};
    for (size_t panel = 0; panel < panels; panel++)
        for (size_t row = 0; row < TILE_ROWS; row++)
            offsets[prefetch.count++] = (uint32_t)layout_at(&weight->layout, row, panel * PANEL);
    return prefetch;
}

static void aim_at(Prefetch *prefetch, const Weight *weight, size_t corner)
{
    for (size_t i = 0; i < COUNT_OF(prefetch->arrays); i++)
        prefetch->arrays[i] =
            (i && weight->slots[i - 1] ? weight->slots[i - 1] : weight->data) + corner;
}

/* A few panels of this shard's columns, from top to bottom. While a tile of the gradient is being
 * multiplied out, its weights and slots are on their way from memory. */
static bool update_strip(const Task *task, const Update *update, Span strip,
                         const BnDenseGradient *all)
{
    const Weight *weight = task->node->out[UPDATE_WEIGHT]->weight;
    const Layout *layout = &weight->layout;
    Matrix x = task_in(task, IN_X), dy = task_in(task, IN_DY);
    size_t first = task_columns(task, layout->columns).first + strip.first;
    size_t panels = divide_up(strip.count, PANEL);
    uint32_t offsets[TILE_ROWS * TILE_PANELS];
    Gemm tile = {.columns = strip.count,
                 .depth = x.rows,
                 .a_rows = {.stride = 1},
                 .a_depth = {.stride = x.stride},
                 .b = dy.data + strip.first,
                 .b_stride = dy.stride,
                 .b_panel = PANEL,
                 .b_padded = dy.stride % PANEL == 0,
                 .c = task->scratch,
                 .c_rows = {.stride = PANEL},
                 .c_panel = TILE_ROWS * PANEL,
                 .prefetch = lines_of_tile(weight, panels, offsets)};
    memset(tile.c, 0, panels * tile.c_panel * sizeof *tile.c); /* for the padding */
    bool clamped = false;
    for (size_t row = 0; row < layout->rows; row += TILE_ROWS) {
        size_t corner = layout_at(layout, row, first);
        tile.rows = size_min(TILE_ROWS, layout->rows - row);
        tile.a = x.data + row;
        aim_at(&tile.prefetch, weight, corner);
        task->kernels->gemm(&tile);
        if (all) {
            BnDenseGradient part = unfolding_part(all, (Span){row, tile.rows}, strip);
            part.h = part.g = tile.c;
            part.h_panel = tile.c_panel;
            task->kernels->bn_dense_gradient(&part);
        }
        for (size_t panel = 0; panel < panels; panel++)
            clamped |= update_apply(task, update,
                                    (Span){corner + panel * layout->panel, tile.rows * PANEL},
                                    tile.c + panel * tile.c_panel);
    }
    return clamped;
}

static void matmul_update(const Task *task)
{
    const Node *node = task->node;
    size_t columns = task_in(task, IN_DY).columns;
    size_t strips = divide_up(columns, TILE_PANELS * PANEL);
    Update update = update_begin(task);
    bool unfolds = node->in_count > IN_UNFOLDING, clamped = false;
    BnDenseGradient unfolding = {0};
    if (unfolds)
        unfolding = unfolding_begin(task, node->out[UPDATE_WEIGHT], IN_UNFOLDING, OUT_UNFOLDING,
                                    task->scratch + TILE_ROWS * TILE_PANELS * PANEL);
    for (size_t s = 0; s < strips; s++)
        clamped |= update_strip(task, &update, span_share(columns, PANEL, s, strips),
                                unfolds ? &unfolding : NULL);
    update_end(task, &update, clamped);
}

static const Op op_matmul_update = {.name = "matmul_update",
                                    .run = matmul_update,
                                    .whole_in = OPERAND(IN_X) | UNFOLDING_WHOLE << IN_UNFOLDING,
                                    .whole_out = OPERAND(UPDATE_WEIGHT)};

/* out = x x', with no gaps between its rows. `spare` holds x transposed. */
static void gram(const Kernels *kernels, float *out, Matrix x, float *spare)
{
    Matrix x_t = {spare, x.columns, x.rows, round_up(x.rows, PANEL)};
    kernels->transpose(x_t, x);
    kernels->gemm(&(Gemm){.rows = x.rows,
                          .columns = x.rows,
                          .depth = x.columns,
                          .a = x.data,
                          .a_rows = {.stride = x.stride},
                          .a_depth = {.stride = 1},
                          .b = x_t.data,
                          .b_stride = x_t.stride,
                          .b_panel = PANEL,
                          .b_padded = true,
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
    Matrix dy = task_in(task, NORM_DY);
    size_t cells = dy.rows * dy.rows;
    gram(kernels, task->scratch, dy, task->scratch + round_up(cells, PANEL));
    double squares = 0;
    for (size_t shard = 0; shard < task->shards; shard++)
        squares += kernels->dot(task->scratch, value_copy(task->node->in[NORM_GRAM], shard), cells);
    if (kernel->l2 != 0) {
        CenteredMatrix product = {task_in(task, NORM_Y), task_in(task, NORM_BIAS).data};
        kernels->column_sums(task->scratch, (CenteredMatrix){dy, NULL}, product, 1, false);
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
    Value *x = forward->in[0], *dy = outer->in[1], *kernel = forward->in[1];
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

/* Takes over the unfolding of the gradient too. What needs its sums comes after it in the graph, so
 * the update moves up to its place. */
static void absorb_unfolding(Graph *graph, Node *update, Node *unfold)
{
    const Node *outer = unfold->in[UNFOLD_PRODUCT]->producer;
    Value *const *more = unfold->in + UNFOLD_MORE;
    node_rewrite(
        graph, update, &op_matmul_update, update->params,
        VALUES(update->in[UPDATE_SQUARES], outer->in[0], outer->in[1], more[0], more[1], more[2]));
    for (size_t i = 1; i < unfold->out_count; i++) {
        node_writes(graph, update, unfold->out[i]);
        unfold->out[i]->producer = update;
    }
    unfold->out_count = 0;
    update->scratch += unfold->scratch;
    node_move_before(graph, update, unfold);
}

static void fuse(Graph *graph, Node *update)
{
    const Value *gradient = update->in[UPDATE_GRADIENT];
    Node *unfold = gradient->producer->op == &op_unfold ? gradient->producer : NULL;
    const Node *outer = (unfold ? unfold->in[UNFOLD_PRODUCT] : gradient)->producer;
    if (outer->op != &op_matmul_kernel_gradient || outer->split != BY_FEATURES ||
        !gradient->layout.packed || graph->batch_size > LARGEST_BATCH)
        return;
    Node *norm = graph_find_reader(graph, gradient, &op_gradient_squares, 0);
    if (graph_readers(graph, gradient) != (norm ? 2 : 1))
        return;
    if (norm &&
        (update->out[UPDATE_WEIGHT]->weight->l1 != 0 || !grams_pay(graph, &gradient->layout)))
        return;
    if (norm && unfold && update->in[UPDATE_SQUARES] != norm->out[0])
        return; /* a global norm needs the unfolded sums before any update */

    if (norm && unfold)
        node_move_before(graph, norm, unfold);
    if (norm)
        replace_norm(graph, norm, outer);
    update->scratch = TILE_ROWS * TILE_PANELS * PANEL;
    update->flops = outer->flops;
    if (unfold)
        absorb_unfolding(graph, update, unfold);
    else
        node_rewrite(graph, update, &op_matmul_update, update->params,
                     VALUES(update->in[UPDATE_SQUARES], outer->in[0], outer->in[1]));
}

const Fusion fuse_matmul_update = {&op_update, fuse};
