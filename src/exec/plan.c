#include "exec/plan.h"

#include <string.h>

#include "base/os/machine.h"
#include "exec/arena.h"

struct Plan {
    Graph *graph;
    const Engine *engine;
    Schedule schedule;
    Arena arena;
    float *memory;
    const Step *step;
    size_t first_stage; /* of this run */
    bool has_run, profiling;
    double *seconds; /* [shard][node] */
};

Plan *plan_new(Graph *graph, const Engine *engine)
{
    Plan *plan = POOL_NEW(graph->pool, Plan);
    plan->graph = graph;
    plan->engine = engine;
    plan->schedule = schedule_graph(graph);
    plan->arena = arena_plan(graph, &plan->schedule);
    plan->seconds = pool_alloc(graph->pool, graph->shards * graph->node_count, sizeof(double));
    return plan;
}

const Schedule *plan_schedule(const Plan *plan)
{
    return &plan->schedule;
}

size_t plan_bytes(const Plan *plan)
{
    return arena_bytes(&plan->arena, plan->graph->shards);
}

bool plan_allocate(Plan *plan, Error *error)
{
    ShortText what = short_printf("a batch of %zu samples", plan->graph->batch_size);
    plan->memory = pool_alloc_large(plan->graph->pool, plan_bytes(plan), what.text, error);
    if (!plan->memory) {
        error_append(error, "; lower fit.batch_size, or make the layers smaller");
        return false;
    }
    arena_bind(&plan->arena, plan->graph, plan->memory);
    return true;
}

/* Runs a later tile of a long sum as if it were the first, and then adds the earlier ones. */
static void run_from_zero(Task task)
{
    const Value *value = task.node->out[OP_OUTPUT];
    Matrix sum = matrix_dense(value_copy(value, task.shard), 1, value->layout.size);
    Matrix earlier = matrix_dense(task.scratch + task.node->scratch, 1, sum.columns);
    memcpy(earlier.data, sum.data, sum.columns * sizeof *sum.data);
    task.accumulate = false;
    task.node->op->run(&task);
    task.kernels->add(sum, sum, earlier);
}

static void run_nodes(const Plan *plan, Node *const *nodes, size_t count, Task task)
{
    const Graph *graph = plan->graph;
    double *seconds = plan->seconds + task.shard * graph->node_count + (nodes - graph->nodes);
    bool calls_mpi = task.shard == 0 && plan->engine->cluster.size > 1; /* see distribute.c */
    for (size_t n = 0; n < count; n++) {
        if (op_is_view(nodes[n]->op))
            continue;
        double start = plan->profiling ? clock_seconds() : 0;
        task.node = nodes[n];
        if (task.accumulate && task.node->long_sum)
            run_from_zero(task);
        else
            task.node->op->run(&task);
        if (calls_mpi && task.node->phase == PHASE_BACKWARD)
            all_reduce_advance();
        if (plan->profiling)
            seconds[n] += clock_seconds() - start;
    }
}

/* One shard's work in one stage. */
static void run_stage(void *context, size_t index, size_t shard)
{
    const Plan *plan = context;
    const Stage *stage = &plan->schedule.stages[plan->first_stage + index];
    Task task = {.step = plan->step,
                 .kernels = plan->engine->kernels,
                 .shard = shard,
                 .shards = plan->graph->shards,
                 .samples = {0, plan->step->batch.rows},
                 .scratch = arena_scratch(&plan->arena, plan->memory, shard)};
    run_nodes(plan, stage->nodes, stage->untiled, task);

    /* A shard with no samples still runs one tile, because its sums must be written. */
    Span own = span_share(task.samples.count, 1, shard, task.shards);
    size_t tiles = size_max(divide_up(own.count, stage->tile), 1);
    for (size_t tile = 0; tile < tiles; tile++) {
        task.samples = span_share(own.count, 1, tile, tiles);
        task.samples.first += own.first;
        task.accumulate = tile > 0;
        run_nodes(plan, stage->nodes + stage->untiled, stage->count - stage->untiled, task);
    }
}

void plan_run(Plan *plan, const Step *step)
{
    plan->step = step;
    plan->first_stage = step->same_weights && plan->has_run ? plan->schedule.prologue : 0;
    plan->has_run = true;
    team_run(plan->engine->team, run_stage, plan, plan->schedule.count - plan->first_stage);
}

void plan_profile(Plan *plan, bool on)
{
    plan->profiling = on;
}

double plan_node_seconds(const Plan *plan, size_t n)
{
    double total = 0;
    for (size_t shard = 0; shard < plan->graph->shards; shard++)
        total += plan->seconds[shard * plan->graph->node_count + n];
    return total;
}
