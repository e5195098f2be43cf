/* Only the product of the state and the recurrent kernel must be made turn by turn. That of the
 * input, and all gradients of weights, are made for a chunk of turns at once (walk.h).
 *
 * In training, the forward pass writes a tape with a row for each step: the cell's slopes, and then
 * what each of its passes multiplied by the recurrent kernel. */
#include "ops/sequence/recurrent.h"

#include <assert.h>
#include <string.h>

#include "graph/autodiff.h"
#include "graph/batch_sum.h"
#include "ops/dense/transpose.h"
#include "ops/sequence/projection.h"

/* The gradient's op has the kernels transposed, and the tape in place of the bias. */
enum {
    RNN_X,
    RNN_MASK,
    RNN_KERNEL,
    RNN_RECURRENT_KERNEL,
    RNN_DROPOUT,
    RNN_RECURRENT_DROPOUT,
    RNN_BIAS,
    RNN_TAPE = RNN_BIAS,
    RNN_DY,
};
enum { RNN_Y, RNN_NEW_TAPE };
enum { RNN_DX, RNN_D_KERNEL, RNN_D_RECURRENT_KERNEL, RNN_D_BIAS };

/* Each turn reads the whole recurrent kernel, which takes this many samples to repay. */
enum { LEAST_TILE = 32 };

/* A product with some gates of the recurrent kernel, and the stage that follows it. The first pass
 * of a turn multiplies the state, and a second the carry. */
typedef struct CellPass {
    Span gates;
    CellStage stage;
} CellPass;

enum { MAX_PASSES = 2 };

typedef struct Cell {
    size_t gates, slopes, pass_count;
    CellPass passes[MAX_PASSES];
} Cell;

static const Cell cells[] = {
    [KIND_SIMPLE] = {1, 1, 1, {{{0, 1}, CELL_SIMPLE}}},
    [KIND_LSTM] = {LSTM_GATES, LSTM_SLOPES, 1, {{{0, LSTM_GATES}, CELL_LSTM}}},
    [KIND_GRU] = {GRU_GATES, GRU_SLOPES, 1, {{{0, GRU_GATES}, CELL_GRU}}},
    [KIND_GRU_RESET_BEFORE] = {GRU_GATES,
                               GRU_SLOPES,
                               2,
                               {{{GRU_UPDATE, 2}, CELL_GRU_RESET},
                                {{GRU_CANDIDATE, 1}, CELL_GRU_UPDATE}}},
};

size_t cell_gates(CellKind kind)
{
    return cells[kind].gates;
}

/* The params of both ops. */
typedef struct RecurrentParams {
    Recurrence recurrence;
    const Cell *cell;
    size_t steps, features, units;
} RecurrentParams;

/* A shard's scratch. Going back, all but the sources hold gradients. */
typedef struct Workspace {
    Matrix states[MAX_PASSES]; /* h and c, with a row for each lane */
    Matrix input, recurrent;   /* the parts of the gates, with a row for each visit of a chunk */
    Matrix sources, spare;     /* likewise, and as wide as x or the state */
    size_t size;
} Workspace;

/* With a null `scratch`, only counts. */
static Matrix carve(Workspace *space, float *scratch, size_t rows, size_t columns)
{
    Matrix matrix = {.data = scratch ? scratch + space->size : NULL,
                     .rows = rows,
                     .columns = columns,
                     .stride = layout_sample(SHAPE(columns)).stride};
    space->size += round_up(rows * matrix.stride, PANEL);
    return matrix;
}

static Workspace workspace_in(float *scratch, const RecurrentParams *params)
{
    Workspace space = {0};
    size_t gates = params->cell->gates * params->units;
    size_t widest = size_max(params->features, params->units);
    for (size_t pass = 0; pass < MAX_PASSES; pass++)
        space.states[pass] = carve(&space, scratch, WALK_LANES, params->units);
    space.input = carve(&space, scratch, CHUNK_ROWS, gates);
    space.recurrent = carve(&space, scratch, CHUNK_ROWS, gates);
    space.sources = carve(&space, scratch, CHUNK_ROWS, widest);
    space.spare = carve(&space, scratch, CHUNK_ROWS, widest);
    return space;
}

/* One task of either op. */
typedef struct Unrolling {
    const Task *task;
    const RecurrentParams *params;
    Workspace space;
    GateProjection input, recurrent;
    Matrix x, y, tape, dx; /* going back, y is its gradient */
    Chunk *chunk;
} Unrolling;

static Unrolling unrolling_of(const Task *task)
{
    const RecurrentParams *params = task->node->params;
    Unrolling run = {.task = task,
                     .params = params,
                     .space = workspace_in(task->scratch, params),
                     .x = task_in(task, RNN_X)};
    run.input = run.recurrent =
        (GateProjection){.task = task, .units = params->units, .spare = run.space.spare};
    run.input.kernel = task->node->in[RNN_KERNEL];
    run.input.dropout = task_flat_in(task, RNN_DROPOUT);
    run.recurrent.kernel = task->node->in[RNN_RECURRENT_KERNEL];
    run.recurrent.dropout = task_flat_in(task, RNN_RECURRENT_DROPOUT);
    return run;
}

/* For a matrix whose rows follow one another in memory that is its own. */
static void clear_rows(Matrix matrix)
{
    assert(matrix.data);
    memset(matrix.data, 0, matrix.rows * matrix.stride * sizeof *matrix.data);
}

/* A visit's row of a batch that has one for each step. */
static float *visited_row(const Unrolling *run, Matrix batch, const Visit *visit)
{
    return matrix_row(batch, visit->sample * run->params->steps + visit->step);
}

/* The rows of y that show the state after a visit. */
static Matrix output_rows(const Unrolling *run, const Visit *visit)
{
    const Recurrence *recurrence = &run->params->recurrence;
    size_t steps = run->params->steps, end = recurrence->zeroes ? visit->place + 1 : visit->next;
    if (!recurrence->sequences)
        return matrix_rows(run->y, visit->sample, end == steps);
    size_t first = recurrence->flips ? steps - end : visit->place;
    return matrix_rows(run->y, visit->sample * steps + first, end - visit->place);
}

/* Where in a row of the tape a pass's source is. */
static Span taped_source(const RecurrentParams *params, size_t pass)
{
    return (Span){(params->cell->slopes + pass) * params->units, params->units};
}

/* A product over the whole chunk, whose source is yet to be filled. */
static GateProduct chunk_product(const Unrolling *run, Matrix sums, Span gates, size_t width)
{
    Matrix source = matrix_rows(run->space.sources, 0, run->chunk->rows);
    source.columns = width;
    return (GateProduct){.source = source,
                         .sums = matrix_rows(sums, 0, source.rows),
                         .visits = run->chunk->visits,
                         .gates = gates};
}

static GateProduct input_product(const Unrolling *run)
{
    Span gates = {0, run->params->cell->gates};
    return chunk_product(run, run->space.input, gates, run->params->features);
}

/* Fills a product's source from the visited rows of `batch`, starting at `column`. */
static GateProduct gathered(const Unrolling *run, GateProduct product, Matrix batch, size_t column)
{
    for (size_t i = 0; i < product.source.rows; i++)
        memcpy(matrix_row(product.source, i), visited_row(run, batch, &product.visits[i]) + column,
               product.source.columns * sizeof(float));
    return product;
}

/* All but the stage and the recurrent parts. `slopes` is filled if there is a tape. */
static CellStep cell_step(const Unrolling *run, Span turn, float *slopes[WALK_LANES])
{
    for (size_t i = 0; run->tape.data && i < turn.count; i++)
        slopes[i] = visited_row(run, run->tape, &run->chunk->visits[turn.first + i]);
    return (CellStep){.activation = run->params->recurrence.activation,
                      .recurrent_activation = run->params->recurrence.recurrent_activation,
                      .state = matrix_rows(run->space.states[0], 0, turn.count),
                      .carry = matrix_rows(run->space.states[1], 0, turn.count),
                      .input = matrix_rows(run->space.input, turn.first, turn.count),
                      .slopes = run->tape.data ? slopes : NULL};
}

static GateProduct pass_product(const Unrolling *run, Span turn, size_t pass, Matrix sums)
{
    return (GateProduct){.source = matrix_rows(run->space.states[pass], 0, turn.count),
                         .sums = sums,
                         .visits = run->chunk->visits + turn.first,
                         .gates = run->params->cell->passes[pass].gates};
}

static void forward_turn(const Unrolling *run, Span turn)
{
    const Cell *cell = run->params->cell;
    float *slopes[WALK_LANES];
    CellStep step = cell_step(run, turn, slopes);
    step.recurrent = matrix_rows(run->space.recurrent, 0, turn.count);
    for (size_t pass = 0; pass < cell->pass_count; pass++) {
        GateProduct product = pass_product(run, turn, pass, step.recurrent);
        Span taped = taped_source(run->params, pass);
        for (size_t i = 0; step.slopes && i < turn.count; i++)
            memcpy(step.slopes[i] + taped.first, matrix_row(product.source, i),
                   taped.count * sizeof(float));
        project(&run->recurrent, product);
        step.stage = cell->passes[pass].stage;
        run->task->kernels->cell(&step);
    }
    for (size_t i = 0; i < turn.count; i++) {
        Matrix y = output_rows(run, &run->chunk->visits[turn.first + i]);
        for (size_t row = 0; row < y.rows; row++)
            memcpy(matrix_row(y, row), matrix_row(step.state, i), y.columns * sizeof(float));
    }
}

static void forward_chunk(const Unrolling *run)
{
    project(&run->input, gathered(run, input_product(run), run->x, 0));
    for (size_t turn = 0; turn < run->chunk->turn_count; turn++)
        forward_turn(run, run->chunk->turns[turn]);
}

static void backward_turn(const Unrolling *run, Span turn)
{
    const Kernels *kernels = run->task->kernels;
    const Cell *cell = run->params->cell;
    float *slopes[WALK_LANES];
    CellStep step = cell_step(run, turn, slopes);
    step.recurrent = matrix_rows(run->space.recurrent, turn.first, turn.count);
    for (size_t i = 0; i < turn.count; i++) {
        Matrix dy = output_rows(run, &run->chunk->visits[turn.first + i]);
        Matrix dh = matrix_rows(step.state, i, 1);
        for (size_t row = 0; row < dy.rows; row++)
            kernels->add(dh, dh, matrix_rows(dy, row, 1));
    }
    for (size_t pass = cell->pass_count; pass-- > 0;) {
        step.stage = cell->passes[pass].stage;
        kernels->cell_backward(&step);
        project_back(&run->recurrent, pass_product(run, turn, pass, step.recurrent));
    }
}

static void write_dx(const Unrolling *run)
{
    GateProduct product = input_product(run);
    clear_rows(product.source);
    project_back(&run->input, product);
    for (size_t i = 0; i < product.source.rows; i++)
        memcpy(visited_row(run, run->dx, &product.visits[i]), matrix_row(product.source, i),
               product.source.columns * sizeof(float));
}

static void backward_chunk(const Unrolling *run)
{
    const Cell *cell = run->params->cell;
    for (size_t turn = 0; turn < run->chunk->turn_count; turn++)
        backward_turn(run, run->chunk->turns[turn]);
    for (size_t pass = 0; pass < cell->pass_count; pass++) {
        Span taped = taped_source(run->params, pass);
        GateProduct product =
            chunk_product(run, run->space.recurrent, cell->passes[pass].gates, taped.count);
        project_gradients(&run->recurrent, gathered(run, product, run->tape, taped.first));
    }
    project_gradients(&run->input, gathered(run, input_product(run), run->x, 0));
    if (run->dx.data)
        write_dx(run);
}

/* Takes the task's samples in groups of nearly equal size, each from states of zeros. */
static void unroll(Unrolling run, bool rewinds)
{
    Chunk chunk;
    Walk walk = {.mask = task_flat_in(run.task, RNN_MASK),
                 .steps = run.params->steps,
                 .backwards = run.params->recurrence.backwards,
                 .rewinds = rewinds};
    size_t samples = run.task->samples.count, groups = divide_up(samples, WALK_LANES);
    run.chunk = &chunk;
    for (size_t group = 0; group < groups; group++) {
        walk_start(&walk, span_share(samples, 1, group, groups));
        for (size_t pass = 0; pass < MAX_PASSES; pass++)
            clear_rows(matrix_rows(run.space.states[pass], 0, walk.lane_count));
        while (walk_next(&walk, &chunk))
            (rewinds ? backward_chunk : forward_chunk)(&run);
    }
}

/* The second row of a bias, or of its gradient, if it has one. */
static float *recurrent_row(Matrix bias)
{
    return bias.rows > 1 ? matrix_row(bias, 1) : NULL;
}

static void forward(const Task *task)
{
    Unrolling run = unrolling_of(task);
    Matrix bias = task_in(task, RNN_BIAS);
    run.input.bias = bias.data;
    run.recurrent.bias = recurrent_row(bias);
    run.y = task_out(task, RNN_Y);
    run.tape = task_out(task, RNN_NEW_TAPE);
    if (task->node->in[RNN_MASK])
        clear_rows(run.y);
    unroll(run, false);
}

static void gradient(const Task *task)
{
    Value *const *out = task->node->out;
    for (size_t i = RNN_D_KERNEL; i <= RNN_D_BIAS; i++)
        if (out[i] && !task->accumulate)
            memset(value_copy(out[i], task->shard), 0, out[i]->layout.size * sizeof(float));

    Unrolling run = unrolling_of(task);
    Matrix bias = task_out(task, RNN_D_BIAS);
    run.input.kernel_gradient = out[RNN_D_KERNEL];
    run.input.bias_gradient = bias.data;
    run.recurrent.kernel_gradient = out[RNN_D_RECURRENT_KERNEL];
    run.recurrent.bias_gradient = recurrent_row(bias);
    run.y = task_in(task, RNN_DY);
    run.tape = task_in(task, RNN_TAPE);
    run.dx = task_out(task, RNN_DX);
    if (run.params->recurrence.kind != KIND_GRU) /* both parts of a gate have one gradient */
        run.space.recurrent = run.space.input;
    if (run.dx.data && task->node->in[RNN_MASK])
        clear_rows(run.dx);
    unroll(run, true);
}

static const Op op_recurrent_gradient = {
    .name = "recurrent_gradient",
    .run = gradient,
    .inputs = {[RNN_X] = REQUIRED(SAMPLES),
               [RNN_MASK] = OPTIONAL(SAMPLES),
               [RNN_KERNEL] = OPTIONAL(WHOLE),
               [RNN_RECURRENT_KERNEL] = REQUIRED(WHOLE),
               [RNN_DROPOUT] = OPTIONAL(SAMPLES),
               [RNN_RECURRENT_DROPOUT] = OPTIONAL(SAMPLES),
               [RNN_TAPE] = REQUIRED(SAMPLES),
               [RNN_DY] = REQUIRED(SAMPLES)},
    .outputs = {[RNN_DX] = OPTIONAL(SAMPLES),
                [RNN_D_KERNEL] = OPTIONAL(WHOLE),
                [RNN_D_RECURRENT_KERNEL] = OPTIONAL(WHOLE),
                [RNN_D_BIAS] = OPTIONAL(WHOLE)},
};

static Node *recurrent_node(Graph *graph, const Op *op, const RecurrentParams *params,
                            Values inputs)
{
    Node *node = graph_node(graph, op, BY_SAMPLES, params, inputs);
    node->scratch = workspace_in(NULL, params).size;
    node->least_tile = LEAST_TILE;
    return node;
}

/* Of multiplying every step of a batch by a kernel, or by its transpose. */
static double product_flops(const Graph *graph, const RecurrentParams *params, const Value *kernel)
{
    return 2.0 * graph->batch_size * params->steps * shape_size(kernel->shape);
}

static Value *transposed(Graph *graph, Value *kernel)
{
    return emit_transposed_kernel(graph, kernel, 1, kernel->layout.packed);
}

/* Gives the node its next output, the gradient of a weight, if that is wanted. */
static bool add_weight_gradient(Graph *graph, Node *node, Value *weight)
{
    if (!weight || !weight->wants_gradient) {
        node_writes(node, NULL);
        return false;
    }
    graph_add_gradient(graph, weight, node_batch_sum(graph, node, weight->shape, weight->layout));
    return true;
}

static void backward(Graph *graph, const Node *node)
{
    const RecurrentParams *params = node->params;
    Value *const *in = node->in;
    Value *x = in[RNN_X], *kernel = in[RNN_KERNEL], *recurrent_kernel = in[RNN_RECURRENT_KERNEL];
    Value *kernel_t = x->wants_gradient ? transposed(graph, kernel) : NULL;
    Value *recurrent_kernel_t = transposed(graph, recurrent_kernel);
    Node *back = recurrent_node(
        graph, &op_recurrent_gradient, params,
        VALUES([RNN_X] = x, [RNN_MASK] = in[RNN_MASK], [RNN_KERNEL] = kernel_t,
               [RNN_RECURRENT_KERNEL] = recurrent_kernel_t, [RNN_DROPOUT] = in[RNN_DROPOUT],
               [RNN_RECURRENT_DROPOUT] = in[RNN_RECURRENT_DROPOUT],
               [RNN_TAPE] = node->out[RNN_NEW_TAPE], [RNN_DY] = node_dy(node)));
    back->flops = product_flops(graph, params, recurrent_kernel);
    if (x->wants_gradient) {
        graph_add_gradient(graph, x, node_batch_output(graph, back, x->shape));
        back->flops += product_flops(graph, params, kernel);
    } else {
        node_writes(back, NULL);
    }
    if (add_weight_gradient(graph, back, kernel))
        back->flops += product_flops(graph, params, kernel);
    if (add_weight_gradient(graph, back, recurrent_kernel))
        back->flops += product_flops(graph, params, recurrent_kernel);
    add_weight_gradient(graph, back, in[RNN_BIAS]);
}

static const Op op_recurrent = {
    .name = "recurrent",
    .run = forward,
    .backward = backward,
    .inputs = {[RNN_X] = REQUIRED(SAMPLES),
               [RNN_MASK] = OPTIONAL(SAMPLES),
               [RNN_KERNEL] = REQUIRED(WHOLE),
               [RNN_RECURRENT_KERNEL] = REQUIRED(WHOLE),
               [RNN_DROPOUT] = OPTIONAL(SAMPLES),
               [RNN_RECURRENT_DROPOUT] = OPTIONAL(SAMPLES),
               [RNN_BIAS] = OPTIONAL(WHOLE)},
    .outputs = {[RNN_Y] = REQUIRED(SAMPLES), [RNN_NEW_TAPE] = OPTIONAL(SAMPLES)},
};

Value *emit_recurrent(Graph *graph, Recurrence recurrence, RecurrentInputs inputs)
{
    RecurrentParams *params = POOL_NEW(graph->pool, RecurrentParams);
    *params = (RecurrentParams){.recurrence = recurrence,
                                .cell = &cells[recurrence.kind],
                                .steps = inputs.x->layout.rows,
                                .features = inputs.x->layout.columns,
                                .units = inputs.recurrent_kernel->layout.rows};
    Node *node = recurrent_node(
        graph, &op_recurrent, params,
        VALUES([RNN_X] = inputs.x, [RNN_MASK] = inputs.mask, [RNN_KERNEL] = inputs.kernel,
               [RNN_RECURRENT_KERNEL] = inputs.recurrent_kernel, [RNN_DROPOUT] = inputs.dropout,
               [RNN_RECURRENT_DROPOUT] = inputs.recurrent_dropout, [RNN_BIAS] = inputs.bias));
    node->flops = product_flops(graph, params, inputs.kernel) +
                  product_flops(graph, params, inputs.recurrent_kernel);
    Shape shape = recurrence.sequences ? SHAPE(params->steps, params->units) : SHAPE(params->units);
    Value *y = node_batch_output(graph, node, shape);
    if (y->wants_gradient) {
        size_t width = taped_source(params, params->cell->pass_count).first;
        node_batch_output(graph, node, SHAPE(params->steps, width));
    }
    return y;
}
