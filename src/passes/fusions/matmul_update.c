/* At a small batch, storing a Dense kernel's gradient G = X'D and reading it back costs nearly as
 * much as computing it. So each tile of G goes from L1 straight into the optimizer's rule.
 *
 * If the gradient is clipped by its norm, that comes from gram_norm.h. If it passes through
 * bn_dense_gradient, each tile does so on its way.
 */
#include <string.h>

#include "graph/cost.h"
#include "ops/dense/matmul.h"
#include "ops/update/update.h"
#include "passes/fusion.h"
#include "passes/fusions/bn_dense_gradient.h"
#include "passes/fusions/gram_norm.h"

enum {
    TILE_ROWS = 48,
    TILE_PANELS = 5,
    TILE_FLOATS = TILE_ROWS * TILE_PANELS * PANEL,
};

/* After op_update's own operands. Those with BN in their names are bn_dense_gradient's. */
enum { IN_X = UPDATE_SQUARED_NORM + 1, IN_DY, IN_BN_SUMS, IN_BN_SCALE, IN_BN_SHIFT };
enum { OUT_BN_MOMENTS = UPDATE_CLIPPED + 1, OUT_BN_TOTALS };

/* Lists a tile's cache lines in the weight and in its slots. A row of a panel is one line. */
static Prefetch lines_of_tile(const Weight *weight, size_t corner, const Gemm *tile, LineRun *runs)
{
    Prefetch prefetch = {.runs = runs};
    for (size_t j = 0; j < tile->columns; j += PANEL) {
        size_t at = corner + panel_at(weight->layout.panel, j);
        runs[prefetch.count++] = (LineRun){weight->data + at, PANEL, tile->rows};
        for (size_t i = 0; i < RULE_SLOTS; i++)
            if (weight->slots[i])
                runs[prefetch.count++] = (LineRun){weight->slots[i] + at, PANEL, tile->rows};
    }
    return prefetch;
}

/* A few panels of this shard's columns, from top to bottom. While a tile of the gradient is being
 * multiplied out, its weights and slots are on their way from memory. `bn` may be null. Returns
 * whether clipvalue changed anything. */
static bool update_strip(const Task *task, const Update *update, Span strip,
                         const BnDenseGradient *bn)
{
    const Weight *weight = task->node->out[UPDATE_WEIGHT]->weight;
    const Layout *layout = &weight->layout;
    Matrix x = task_in(task, IN_X), dy = task_in(task, IN_DY);
    size_t first = task_columns(task, layout->columns).first + strip.first;
    size_t panels = divide_up(strip.count, PANEL);
    LineRun runs[TILE_PANELS * (1 + RULE_SLOTS)];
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
                 .c_panel = TILE_ROWS * PANEL};
    memset(tile.c, 0, panels * tile.c_panel * sizeof *tile.c); /* for the padding */

    bool clamped = false;
    for (size_t row = 0; row < layout->rows; row += TILE_ROWS) {
        size_t corner = layout_at(layout, row, first);
        tile.rows = size_min(TILE_ROWS, layout->rows - row);
        tile.a = x.data + row;
        tile.prefetch = lines_of_tile(weight, corner, &tile, runs);
        task->kernels->gemm(&tile);
        if (bn) {
            BnDenseGradient part = bn_dense_gradient_part(bn, (Span){row, tile.rows}, strip);
            part.h = part.g = tile.c;
            part.h_panel = tile.c_panel;
            task->kernels->bn_dense_gradient(&part);
        }
        for (size_t panel = 0; panel < panels; panel++) {
            Span part = {corner + panel * layout->panel, tile.rows * PANEL};
            clamped |= update_apply(task, update, part, tile.c + panel * tile.c_panel);
        }
    }
    return clamped;
}

static BnDenseGradient begin_bn(const Task *task)
{
    BnDenseOperands operands = {.kernel = task->node->out[UPDATE_WEIGHT],
                                .sums = task_in(task, IN_BN_SUMS).data,
                                .scale = task_in(task, IN_BN_SCALE).data,
                                .shift = task_in(task, IN_BN_SHIFT).data,
                                .moments = task_out(task, OUT_BN_MOMENTS).data,
                                .totals = task_out(task, OUT_BN_TOTALS).data};
    return bn_dense_gradient_begin(task, operands, task->scratch + TILE_FLOATS);
}

static void matmul_update(const Task *task)
{
    bool has_bn = task->node->in[IN_BN_SUMS] != NULL;
    BnDenseGradient bn = has_bn ? begin_bn(task) : (BnDenseGradient){0};
    Update update = update_begin(task);
    size_t columns = task_in(task, IN_DY).columns;
    size_t strips = divide_up(columns, TILE_PANELS * PANEL);
    bool clamped = false;
    for (size_t s = 0; s < strips; s++) {
        Span strip = span_share(columns, PANEL, s, strips);
        clamped |= update_strip(task, &update, strip, has_bn ? &bn : NULL);
    }
    update_end(task, &update, clamped);
}

static const Op op_matmul_update = {
    .name = "matmul_update",
    .run = matmul_update,
    .inputs = {[UPDATE_SQUARED_NORM] = OPTIONAL(WHOLE),
               [IN_X] = REQUIRED(WHOLE),
               [IN_DY] = REQUIRED(COLUMNS),
               [IN_BN_SUMS] = OPTIONAL(COLUMNS),
               [IN_BN_SCALE] = OPTIONAL(WHOLE),
               [IN_BN_SHIFT] = OPTIONAL(WHOLE)},
    .outputs = {[UPDATE_WEIGHT] = REQUIRED(COLUMNS),
                [UPDATE_CLIPPED] = OPTIONAL(OWN_COPY),
                [OUT_BN_MOMENTS] = OPTIONAL(OWN_COPY),
                [OUT_BN_TOTALS] = OPTIONAL(OWN_COPY)},
};

/* The nodes that lead to an update. */
typedef struct MatmulUpdateMatch {
    const Node *forward, *backward_weights;
    Node *bn;   /* of op_bn_dense_gradient, between those and the update; or null */
    Node *norm; /* of op_squared_norm, or null */
} MatmulUpdateMatch;

/* The matmul that uses `kernel`; null if there are several. */
static const Node *only_matmul(const Graph *graph, const Value *kernel)
{
    const Node *found = NULL;
    for (size_t n = 0; n < graph->node_count; n++) {
        const Node *node = graph->nodes[n];
        if (node->op != &op_matmul || node->in[MATMUL_KERNEL] != kernel)
            continue;
        if (found)
            return NULL;
        found = node;
    }
    return found;
}

static bool norm_can_do_without_gradient(const Graph *graph, const Node *update,
                                         const MatmulUpdateMatch *found)
{
    const Weight *kernel = update->out[UPDATE_WEIGHT]->weight;
    if (kernel->l1 != 0 || !cost_favors_gram_norm(graph, &kernel->layout))
        return false;
    /* A global norm includes gamma's and beta's gradients, so it needs bn's sums before any update.
     */
    bool is_global = update->in[UPDATE_SQUARED_NORM] != found->norm->out[OP_OUTPUT];
    return !(found->bn && is_global);
}

static bool match(const Graph *graph, const Node *update, MatmulUpdateMatch *found)
{
    const Value *gradient = update->in[UPDATE_GRADIENT];
    if (!gradient->layout.packed || !cost_favors_tiled_update(graph))
        return false;
    *found = (MatmulUpdateMatch){.backward_weights = gradient->producer};
    if (gradient->producer->op == &op_bn_dense_gradient) {
        found->bn = gradient->producer;
        found->backward_weights = found->bn->in[BN_DENSE_H]->producer;
    }
    if (found->backward_weights->op != &op_matmul_backward_weights ||
        found->backward_weights->split != BY_FEATURES)
        return false;

    found->forward = only_matmul(graph, update->out[UPDATE_WEIGHT]);
    found->norm = graph_find_reader(graph, gradient, &op_squared_norm, SQUARED_NORM_GRADIENT);
    if (!found->forward || graph_readers(graph, gradient) != (found->norm ? 2 : 1))
        return false;
    return !found->norm || norm_can_do_without_gradient(graph, update, found);
}

/* The nodes that read bn's sums come before the update in the graph, so the update moves up. */
static void take_over_bn(Graph *graph, Node *update, Node *bn)
{
    for (size_t i = BN_DENSE_MOMENTS; i <= BN_DENSE_TOTALS; i++) {
        node_writes(update, bn->out[i]);
        bn->out[i]->producer = update;
    }
    bn->out_count = 0; /* so it is pruned */
    update->scratch += bn->scratch;
    node_move_before(graph, update, bn);
}

static void apply(Graph *graph, Node *update)
{
    MatmulUpdateMatch found;
    if (!match(graph, update, &found))
        return;
    Value *x = found.backward_weights->in[MATMUL_DW_X];
    Value *dy = found.backward_weights->in[MATMUL_DW_DY];
    Node *bn = found.bn;
    if (found.norm && bn)
        node_move_before(graph, found.norm, bn);
    if (found.norm)
        rewrite_norm_with_grams(graph, found.norm, found.forward, dy);

    node_rewrite(graph, update, &op_matmul_update, update->params,
                 VALUES([UPDATE_SQUARED_NORM] = update->in[UPDATE_SQUARED_NORM], [IN_X] = x,
                        [IN_DY] = dy, [IN_BN_SUMS] = bn ? bn->in[BN_DENSE_SUMS] : NULL,
                        [IN_BN_SCALE] = bn ? bn->in[BN_DENSE_SCALE] : NULL,
                        [IN_BN_SHIFT] = bn ? bn->in[BN_DENSE_SHIFT] : NULL));
    update->scratch = TILE_FLOATS;
    update->flops = found.backward_weights->flops;
    if (bn)
        take_over_bn(graph, update, bn);
}

const Fusion fuse_matmul_update = {.name = "matmul_update", .op = &op_update, .apply = apply};
