#include "ops/elementwise/noise.h"

#include "graph/autodiff.h"

/* Box and Muller's transform: two independent normal numbers from the halves of 64 random bits. */
static void draw_pair(uint64_t bits, float stddev, float pair[2])
{
    float above_zero = ((float)(uint32_t)bits + 1) * 0x1p-32F;
    float radius = stddev * sqrtf(-2 * logf(above_zero));
    float angle = (float)(bits >> 32) * (float)(2 * M_PI * 0x1p-32);
    pair[0] = radius * cosf(angle);
    pair[1] = radius * sinf(angle);
}

/* A shard's columns begin at a panel, so the pairs are the same however a sample is divided. */
static void forward(const Task *task)
{
    const GaussianNoise *noise = task->node->params;
    Matrix x = task_flat_in(task, OP_INPUT), y = task_flat_out(task, OP_OUTPUT);
    size_t first = task_columns(task, shape_size(task->node->out[OP_OUTPUT]->shape)).first;
    for (size_t i = 0; i < y.rows; i++) {
        uint64_t key = layer_rng_key(&noise->rng, task, i);
        for (size_t j = 0; j < y.columns; j += 2) {
            float pair[2];
            draw_pair(random_at(key, first + j), noise->stddev, pair);
            for (size_t k = j; k < size_min(j + 2, y.columns); k++)
                matrix_row(y, i)[k] = matrix_row(x, i)[k] + pair[k - j];
        }
    }
}

static void backward(Graph *graph, const Node *node)
{
    graph_add_gradient(graph, node->in[OP_INPUT], node_dy(node));
}

static const Op op_gaussian_noise = {
    .name = "gaussian_noise",
    .run = forward,
    .backward = backward,
    .inputs = {REQUIRED(FLAT)},
    .outputs = {REQUIRED(FLAT)},
};

Value *emit_gaussian_noise(Graph *graph, GaussianNoise noise, Value *x)
{
    const GaussianNoise *params = pool_copy(graph->pool, &noise, sizeof noise);
    return graph_elementwise(graph, &op_gaussian_noise, params, VALUES(x));
}
