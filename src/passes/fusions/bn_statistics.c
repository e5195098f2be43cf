/* A batch norm's mean and variance in one pass over the batch, while each tile is still in cache.
 *
 * A shard sums x - c and its square, where c is the mean of its first few rows. That is near enough
 * to the true mean that the squares do not cancel. The shards' results are merged in double
 * precision (Chan, Golub and LeVeque 1979).
 */
#include <string.h>

#include "graph/task.h"
#include "ops/norm/batch_norm.h"
#include "ops/norm/columns.h"
#include "passes/fusion.h"

enum { CENTER_ROWS = 32 };

/* The rows of a shard's result. */
enum { ROW_CENTER, ROW_SUMS, ROW_SQUARES, ROW_LOST_SUMS, ROW_LOST_SQUARES, ROW_COUNT };

static void sum_moments(const Task *task)
{
    Matrix x = task_in(task, OP_INPUT), out = task_out(task, OP_OUTPUT);
    float *center = matrix_row(out, ROW_CENTER);
    if (!task->accumulate) {
        memset(out.data, 0, out.rows * out.columns * sizeof *out.data);
        CenteredMatrix first = {.block = matrix_rows(x, 0, size_min(x.rows, CENTER_ROWS))};
        float share = 1 / (float)size_max(first.block.rows, 1);
        task->kernels->column_sums(center, first, (CenteredMatrix){0}, share, false);
    }
    task->kernels->column_moments(&(ColumnMoments){.a = {x, center},
                                                   .b = {x, center},
                                                   .sums = task->scratch,
                                                   .products = task->scratch + x.columns});
    add_compensated(matrix_row(out, ROW_SUMS), matrix_row(out, ROW_LOST_SUMS), task->scratch,
                    2 * x.columns);
}

static const Op op_moments = {
    .name = "moments",
    .run = sum_moments,
    .inputs = {REQUIRED(SAMPLES)},
    .outputs = {REQUIRED(WHOLE)},
};

typedef struct RunningMoments {
    double count, mean, squares; /* the last of the deviations from the mean */
} RunningMoments;

static RunningMoments merge(RunningMoments a, RunningMoments b)
{
    double count = a.count + b.count, gap = b.mean - a.mean;
    return (RunningMoments){.count = count,
                            .mean = a.mean + gap * b.count / count,
                            .squares =
                                a.squares + b.squares + gap * gap * a.count * b.count / count};
}

enum { MERGED_MEAN, MERGED_VARIANCE };

/* The params are the layout of x. */
static void merge_moments(const Task *task)
{
    const Layout *x = task->node->params;
    const Value *parts = task->node->in[OP_INPUT];
    float *mean = task_out(task, MERGED_MEAN).data;
    float *variance = task_out(task, MERGED_VARIANCE).data;
    Span own = task_columns(task, x->columns);
    for (size_t j = 0; j < own.count; j++) {
        RunningMoments all = {0};
        for (size_t shard = 0; shard < task->shards; shard++) {
            size_t samples = span_share(task->samples.count, 1, shard, task->shards).count;
            if (!samples)
                continue;
            const float *column = value_copy(parts, shard) + own.first + j;
            double count = (double)(samples * x->rows), sum = column[ROW_SUMS * x->columns];
            double squares = column[ROW_SQUARES * x->columns] - sum * sum / count;
            all = merge(all, (RunningMoments){.count = count,
                                              .mean = column[ROW_CENTER * x->columns] + sum / count,
                                              .squares = squares < 0 ? 0 : squares});
        }
        mean[j] = (float)all.mean;
        variance[j] = (float)(all.squares / all.count);
    }
}

static const Op op_merge_moments = {
    .name = "merge_moments",
    .run = merge_moments,
    .inputs = {REQUIRED(WHOLE)},
    .outputs = {[MERGED_MEAN] = REQUIRED(COLUMNS), [MERGED_VARIANCE] = REQUIRED(COLUMNS)},
    .repeatable = true,
};

/* Split by features, the two passes need no barrier as it is. Ranks can exchange only plain sums.
 */
static void apply(Graph *graph, Node *norm)
{
    Value *x = norm->in[AFFINE_X], *mean = norm->in[AFFINE_CENTER];
    if (norm->split != BY_SAMPLES || graph_rewrites(graph, mean))
        return;
    size_t features = x->layout.columns;
    graph_insert_before(graph, mean->producer);
    Node *summing = graph_node(graph, &op_moments, BY_SAMPLES, NULL, VALUES(x));
    summing->scratch = 2 * features;
    Value *parts = node_shards_output(graph, summing, SHAPE(ROW_COUNT, features));

    const Layout *layout = pool_copy(graph->pool, &x->layout, sizeof x->layout);
    Node *merging = graph_node(graph, &op_merge_moments, BY_FEATURES, layout, VALUES(parts));
    node_adopt(merging, mean);
    node_adopt(merging, batch_norm_variance(norm));
}

const Fusion fuse_bn_statistics = {.name = "bn_statistics", .op = &op_batch_norm, .apply = apply};
