/* What no recorded case can show: dropout within recurrent layers, and orthogonal weights. */
#include "support/rig.h"

enum { STEPS = 5, FEATURES = 3, UNITS = 7, ROWS = 50, MOST_GATES = 4 };

/* One sample, with all that a plain cell needs. */
typedef struct Sample {
    size_t gates, draws; /* the rows of each set of factors */
    const float *kernel, *recurrent_kernel;
    const float *dropout, *recurrent_dropout; /* the second may be null */
} Sample;

static double logistic(double x)
{
    return 1 / (1 + exp(-x));
}

static double input_part(const Sample *sample, const float *x, size_t gate, size_t unit)
{
    const float *factors = sample->dropout + gate % sample->draws * FEATURES;
    double sum = 0;
    for (size_t k = 0; k < FEATURES; k++)
        sum += x[k] * factors[k] * sample->kernel[(k * sample->gates + gate) * UNITS + unit];
    return sum;
}

static double recurrent_part(const Sample *sample, const double *h, size_t gate, size_t unit)
{
    double sum = 0;
    for (size_t k = 0; k < UNITS; k++) {
        double factor = sample->recurrent_dropout ? sample->recurrent_dropout[gate * UNITS + k] : 1;
        sum += h[k] * factor * sample->recurrent_kernel[(k * sample->gates + gate) * UNITS + unit];
    }
    return sum;
}

/* Keras's cells without biases. With three gates, a GRU without reset_after. */
static void plain_step(const Sample *sample, const float *x, double h[UNITS], double c[UNITS])
{
    double z[MOST_GATES][UNITS] = {0};
    for (size_t gate = 0; gate < sample->gates; gate++)
        for (size_t j = 0; j < UNITS; j++)
            z[gate][j] = input_part(sample, x, gate, j) + recurrent_part(sample, h, gate, j);
    for (size_t j = 0; sample->gates == GRU_GATES && j < UNITS; j++)
        c[j] = logistic(z[1][j]) * h[j];
    for (size_t j = 0; j < UNITS; j++) {
        if (sample->gates == LSTM_GATES) {
            c[j] = logistic(z[1][j]) * c[j] + logistic(z[0][j]) * tanh(z[2][j]);
            h[j] = logistic(z[3][j]) * tanh(c[j]);
        } else if (sample->gates == GRU_GATES) {
            double candidate = tanh(input_part(sample, x, 2, j) + recurrent_part(sample, c, 2, j));
            h[j] = logistic(z[0][j]) * h[j] + (1 - logistic(z[0][j])) * candidate;
        } else {
            h[j] = tanh(z[0][j]);
        }
    }
}

/* The factors that a program drew for rows of `width`, or null. */
static const Value *factors_of(const Program *program, size_t width)
{
    for (size_t n = 0; n < program->graph.node_count; n++) {
        const Node *node = program->graph.nodes[n];
        if (text_equal(node->op->name, "dropout") && node->out[OP_OUTPUT]->layout.columns == width)
            return node->out[OP_OUTPUT];
    }
    return NULL;
}

/* Only for a program of one tile, whose factors outlast the step since gradients read them. */
static const float *row_of(const Value *batch, size_t row)
{
    return batch ? batch->data + row * batch->layout.size : NULL;
}

static void expect_plain_result(MemoryPool *pool, const char *layer, size_t gates, size_t draws)
{
    const char *spec = pool_printf(pool,
                                   "{model: {input_shape: [%d, %d], layers: [{name: r, units: %d, "
                                   "use_bias: false, dropout: 0.5, type: %s}]}, loss: mse}",
                                   STEPS, FEATURES, UNITS, layer);
    Rig rig;
    rig_open(&rig, spec, (Setting){.shards = 1}, ROWS);
    const Program *program = rig_program(&rig, MODE_PROBE, "r");
    rig_run(&rig, program, ROWS);
    Weight *const *weights = rig.network.model.weights;
    const Value *dropout = factors_of(program, FEATURES), *recurrent = factors_of(program, UNITS);
    assert_int_equal(dropout->layout.rows, draws);
    Sample sample = {.gates = gates,
                     .draws = draws,
                     .kernel = rig_plain(&rig, weights[0], weights[0]->data),
                     .recurrent_kernel = rig_plain(&rig, weights[1], weights[1]->data)};
    for (size_t row = 0; row < ROWS; row++) {
        sample.dropout = row_of(dropout, row);
        sample.recurrent_dropout = row_of(recurrent, row);
        double h[UNITS] = {0}, c[UNITS] = {0};
        for (size_t step = 0; step < STEPS; step++)
            plain_step(&sample, rig.columns[0] + (row * STEPS + step) * FEATURES, h, c);
        for (size_t j = 0; j < UNITS; j++)
            assert_true(fabs(row_of(program->fetched[0], row)[j] - h[j]) < 1e-5);
    }
    rig_close(&rig);
}

static void dropout_is_the_same_at_every_step_and_by_gate_only_with_recurrent_dropout(void **state)
{
    Sandbox *box = *state;
    expect_plain_result(&box->pool, "LSTM", LSTM_GATES, 1);
    expect_plain_result(&box->pool, "LSTM, recurrent_dropout: 0.25", LSTM_GATES, LSTM_GATES);
    expect_plain_result(&box->pool, "GRU, reset_after: false", GRU_GATES, 1);
    expect_plain_result(&box->pool, "GRU, reset_after: false, recurrent_dropout: 0.25", GRU_GATES,
                        GRU_GATES);
    expect_plain_result(&box->pool, "SimpleRNN, recurrent_dropout: 0.25", 1, 1);
}

/* Returns the trace of the matrix, whose gain is 2. */
static double expect_orthogonal(MemoryPool *pool, size_t rows, size_t columns, size_t seed)
{
    const char *spec =
        pool_printf(pool,
                    "{model: {input_shape: [%zu], layers: [{type: Dense, units: %zu, "
                    "kernel_initializer: {type: Orthogonal, gain: 2}}]}, "
                    "loss: mse, seed: %zu}",
                    rows, columns, seed);
    Rig rig;
    rig_open(&rig, spec, (Setting){0}, 1);
    const Weight *kernel = rig.network.model.weights[0];
    const float *q = rig_plain(&rig, kernel, kernel->data);
    size_t between = rows < columns ? columns : 1, along = rows < columns ? 1 : columns;
    double trace = 0;
    for (size_t a = 0; a < size_min(rows, columns); a++) {
        trace += q[a * columns + a];
        for (size_t b = 0; b <= a; b++) {
            double dot = 0;
            for (size_t k = 0; k < size_max(rows, columns); k++)
                dot += (double)q[a * between + k * along] * q[b * between + k * along];
            assert_true(fabs(dot - (a == b ? 4 : 0)) < 1e-5);
        }
    }
    rig_close(&rig);
    return trace;
}

static void orthogonal_weights_are_orthogonal_and_lean_no_way(void **state)
{
    Sandbox *box = *state;
    expect_orthogonal(&box->pool, 1, 1, 0);
    expect_orthogonal(&box->pool, 19, 76, 0);
    expect_orthogonal(&box->pool, 50, 17, 0);
    /* The trace of a uniformly drawn one has a mean of 0 and a deviation of the gain. */
    enum { SEEDS = 16 };
    double sum = 0, squares = 0;
    for (size_t seed = 0; seed < SEEDS; seed++) {
        double trace = expect_orthogonal(&box->pool, 33, 33, seed) / 2;
        sum += trace;
        squares += trace * trace;
    }
    assert_true(fabs(sum / SEEDS) < 1 && squares / SEEDS > 0.2 && squares / SEEDS < 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOX_TEST(dropout_is_the_same_at_every_step_and_by_gate_only_with_recurrent_dropout),
        SANDBOX_TEST(orthogonal_weights_are_orthogonal_and_lean_no_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
