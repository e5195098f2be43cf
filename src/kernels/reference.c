/* The reference set: each kernel as its plain formula, with long sums in double precision. The
 * other sets are tested against it. */
#include <assert.h>
#include <math.h>

#include "kernels/sets.h"

static void gemm(const Gemm *p)
{
    for (size_t i = 0; i < p->rows; i++) {
        for (size_t j = 0; j < p->columns; j++) {
            const float *a = p->a + gemm_axis_at(p->a_rows, i), *b = p->b + panel_at(p->b_panel, j);
            float *c = p->c + gemm_axis_at(p->c_rows, i) + panel_at(p->c_panel, j);
            double sum = (p->bias ? p->bias[j] : 0.0) + (p->accumulate ? *c : 0.0);
            for (size_t k = 0; k < p->depth; k++)
                sum += (double)a[gemm_axis_at(p->a_depth, k)] * b[k * p->b_stride];
            *c = p->relu && sum < 0 ? 0 : (float)sum;
        }
    }
}

static void bn_dense_gradient(const BnDenseGradient *u)
{
    for (size_t k = 0; k < u->rows; k++) {
        for (size_t j = 0; j < u->panels * PANEL; j++) {
            size_t at = k * PANEL + panel_at(u->h_panel, j);
            float w = u->w[k * PANEL + panel_at(u->w_panel, j)], h = u->h[at];
            u->g[at] = u->scale[k] * h + u->shift[k] * u->sums[j];
            u->moments[k] += w * h;
            u->totals[k] += w * u->sums[j];
        }
    }
}

static void transpose(Matrix out, Matrix x)
{
    for (size_t i = 0; i < x.rows; i++)
        for (size_t j = 0; j < x.columns; j++)
            matrix_row(out, j)[i] = matrix_row(x, i)[j];
}

static void u8_to_f32(float *out, const uint8_t *x, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = x[i];
}

static void rescale(Matrix out, Matrix x, float scale, float offset)
{
    for (size_t i = 0; i < out.rows; i++)
        for (size_t j = 0; j < out.columns; j++)
            matrix_row(out, i)[j] = matrix_row(x, i)[j] * scale + offset;
}

static void add(Matrix out, Matrix a, Matrix b)
{
    for (size_t i = 0; i < out.rows; i++)
        for (size_t j = 0; j < out.columns; j++)
            matrix_row(out, i)[j] = matrix_row(a, i)[j] + matrix_row(b, i)[j];
}

static void multiply(Matrix out, Matrix a, Matrix b)
{
    for (size_t i = 0; i < out.rows; i++)
        for (size_t j = 0; j < out.columns; j++)
            matrix_row(out, i)[j] = matrix_row(a, i)[j] * matrix_row(b, i)[j];
}

static void dropout(float *y, const float *x, size_t count, DropoutMask mask)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = mask.first + (uint32_t)i;
        DROPOUT_HASH(bits, mask.key);
        float kept = (x ? x[i] : 1) * mask.scale;
        y[i] = bits >= mask.threshold ? kept : 0;
    }
}

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static double normal_cdf(double x)
{
    return erfc(-x / M_SQRT2) / 2;
}

/* Keeps a NaN. */
static double clamp(double x, double low, double high)
{
    return x < low ? low : x > high ? high : x;
}

static double activation_at(ActivationFn fn, double x)
{
    switch (fn) {
    case FN_LINEAR:
        return x;
    case FN_RELU:
        return x < 0 ? 0 : x;
    case FN_SIGMOID:
        return sigmoid(x);
    case FN_TANH:
        return tanh(x);
    case FN_ELU:
        return x < 0 ? expm1(x) : x;
    case FN_GELU:
        return x * normal_cdf(x);
    case FN_SELU:
        return x < 0 ? -SELU_FLOOR * expm1(x) : SELU_SCALE * x;
    case FN_SOFTPLUS:
        return (x < 0 ? 0 : x) + log1p(exp(-fabs(x)));
    case FN_RELU6:
        return clamp(x, 0, 6);
    case FN_HARD_SIGMOID:
        return clamp(0.2 * x + 0.5, 0, 1);
    case FN_HARD_SWISH:
        return x * clamp(x + 3, 0, 6) / 6;
    default: /* FN_SWISH */
        return x * sigmoid(x);
    }
}

/* `at` is as in Kernels.activation_backward. */
static double derivative_at(ActivationFn fn, double at)
{
    switch (fn) {
    case FN_LINEAR:
        return 1;
    case FN_RELU:
        return at > 0;
    case FN_SIGMOID:
        return at * (1 - at);
    case FN_TANH:
        return 1 - at * at;
    case FN_ELU:
        return at < 0 ? at + 1 : 1;
    case FN_GELU:
        return normal_cdf(at) + at * exp(-at * at / 2) / sqrt(2 * M_PI);
    case FN_SELU:
        return at < 0 ? at - SELU_FLOOR : SELU_SCALE;
    case FN_SOFTPLUS:
        return sigmoid(at);
    case FN_RELU6:
        return at > 0 && at < 6;
    case FN_HARD_SIGMOID:
        return fabs(at) <= 2.5 ? 0.2 : 0;
    case FN_HARD_SWISH:
        return fabs(at) < 3 ? at / 3 + 0.5 : at > 0;
    default: /* FN_SWISH */
        return sigmoid(at) * (1 + at * (1 - sigmoid(at)));
    }
}

static void activation(ActivationFn fn, Matrix y, Matrix x)
{
    for (size_t i = 0; i < y.rows; i++)
        for (size_t j = 0; j < y.columns; j++)
            matrix_row(y, i)[j] = (float)activation_at(fn, matrix_row(x, i)[j]);
}

static void activation_backward(ActivationFn fn, Matrix dx, Matrix dy, Matrix at)
{
    for (size_t i = 0; i < dx.rows; i++)
        for (size_t j = 0; j < dx.columns; j++)
            matrix_row(dx, i)[j] =
                (float)(matrix_row(dy, i)[j] * derivative_at(fn, matrix_row(at, i)[j]));
}

typedef struct Activated {
    double value, slope;
} Activated;

static Activated activate(ActivationFn fn, double x)
{
    double y = activation_at(fn, x);
    return (Activated){y, derivative_at(fn, activation_slope_from_output(fn) ? y : x)};
}

/* One unit of one row of a CellStep. Its gates, and its slopes, are `units` apart. */
typedef struct CellUnit {
    size_t units;
    float *h, *c, *input, *recurrent, *slopes;
} CellUnit;

static CellUnit cell_unit(const CellStep *step, size_t i, size_t j)
{
    return (CellUnit){.units = step->state.columns,
                      .h = matrix_row(step->state, i) + j,
                      .c = matrix_row(step->carry, i) + j,
                      .input = matrix_row(step->input, i) + j,
                      .recurrent = matrix_row(step->recurrent, i) + j,
                      .slopes = step->slopes ? step->slopes[i] + j : NULL};
}

static Activated activate_gate(ActivationFn fn, CellUnit unit, size_t gate)
{
    return activate(fn, (double)unit.input[gate * unit.units] + unit.recurrent[gate * unit.units]);
}

static void keep_slope(CellUnit unit, size_t index, double slope)
{
    if (unit.slopes)
        unit.slopes[index * unit.units] = (float)slope;
}

static void gru_update(const CellStep *step, CellUnit unit, Activated g)
{
    Activated z = activate_gate(step->recurrent_activation, unit, GRU_UPDATE);
    keep_slope(unit, GRU_UPDATE, (*unit.h - g.value) * z.slope);
    keep_slope(unit, GRU_CANDIDATE, (1 - z.value) * g.slope);
    keep_slope(unit, GRU_OLD_STATE, z.value);
    *unit.h = (float)(z.value * *unit.h + (1 - z.value) * g.value);
}

static void cell_at(const CellStep *step, CellUnit unit)
{
    ActivationFn a = step->activation, s = step->recurrent_activation;
    if (step->stage == CELL_SIMPLE) {
        Activated g = activate_gate(a, unit, 0);
        keep_slope(unit, 0, g.slope);
        *unit.h = (float)g.value;
    } else if (step->stage == CELL_LSTM) {
        Activated i = activate_gate(s, unit, LSTM_INPUT), f = activate_gate(s, unit, LSTM_FORGET);
        Activated g = activate_gate(a, unit, LSTM_CANDIDATE);
        Activated o = activate_gate(s, unit, LSTM_OUTPUT);
        double c = f.value * *unit.c + i.value * g.value;
        Activated shown = activate(a, c);
        keep_slope(unit, LSTM_INPUT, g.value * i.slope);
        keep_slope(unit, LSTM_FORGET, *unit.c * f.slope);
        keep_slope(unit, LSTM_CANDIDATE, i.value * g.slope);
        keep_slope(unit, LSTM_OUTPUT, shown.value * o.slope);
        keep_slope(unit, LSTM_NEW_CARRY, o.value * shown.slope);
        keep_slope(unit, LSTM_OLD_CARRY, f.value);
        *unit.c = (float)c;
        *unit.h = (float)(o.value * shown.value);
    } else if (step->stage == CELL_GRU_UPDATE) {
        gru_update(step, unit, activate_gate(a, unit, GRU_CANDIDATE));
    } else {
        Activated r = activate_gate(s, unit, GRU_RESET);
        size_t g = GRU_CANDIDATE * unit.units;
        double scaled = step->stage == CELL_GRU ? unit.recurrent[g] : *unit.h;
        keep_slope(unit, GRU_RESET, scaled * r.slope);
        keep_slope(unit, GRU_RESET_FACTOR, r.value);
        *unit.c = (float)(r.value * scaled);
        if (step->stage == CELL_GRU)
            gru_update(step, unit, activate(a, (double)unit.input[g] + *unit.c));
    }
}

/* Sets the gradient of a gate, given that of what the gate went into. */
static float gate_backward(CellUnit unit, size_t gate, float gradient)
{
    return unit.input[gate * unit.units] = gradient * unit.slopes[gate * unit.units];
}

static void cell_backward_at(const CellStep *step, CellUnit unit)
{
    assert(unit.slopes && "the forward step must have kept them");
    const size_t units = unit.units;
    float dh = *unit.h;
    if (step->stage == CELL_SIMPLE) {
        gate_backward(unit, 0, dh);
        *unit.h = 0;
    } else if (step->stage == CELL_LSTM) {
        float dc = *unit.c + dh * unit.slopes[LSTM_NEW_CARRY * units];
        for (size_t gate = 0; gate < LSTM_GATES; gate++)
            gate_backward(unit, gate, gate == LSTM_OUTPUT ? dh : dc);
        *unit.c = dc * unit.slopes[LSTM_OLD_CARRY * units];
        *unit.h = 0;
    } else if (step->stage == CELL_GRU_RESET) {
        gate_backward(unit, GRU_RESET, *unit.c);
        *unit.h += *unit.c * unit.slopes[GRU_RESET_FACTOR * units];
        *unit.c = 0;
    } else {
        float dz = gate_backward(unit, GRU_UPDATE, dh), dg = gate_backward(unit, GRU_CANDIDATE, dh);
        *unit.h = dh * unit.slopes[GRU_OLD_STATE * units];
        if (step->stage == CELL_GRU) {
            unit.recurrent[GRU_UPDATE * units] = dz;
            unit.recurrent[GRU_RESET * units] = gate_backward(unit, GRU_RESET, dg);
            unit.recurrent[GRU_CANDIDATE * units] = dg * unit.slopes[GRU_RESET_FACTOR * units];
        }
    }
}

static void cell(const CellStep *step)
{
    for (size_t i = 0; i < step->state.rows; i++)
        for (size_t j = 0; j < step->state.columns; j++)
            cell_at(step, cell_unit(step, i, j));
}

static void cell_backward(const CellStep *step)
{
    for (size_t i = 0; i < step->state.rows; i++)
        for (size_t j = 0; j < step->state.columns; j++)
            cell_backward_at(step, cell_unit(step, i, j));
}

static double centered_at(CenteredMatrix x, size_t i, size_t j)
{
    return (double)matrix_row(x.block, i)[j] - (x.center ? x.center[j] : 0);
}

static void affine(Matrix out, const Affine *f)
{
    for (size_t i = 0; i < out.rows; i++) {
        for (size_t j = 0; j < out.columns; j++) {
            double sum = centered_at(f->x, i, j) * f->scale[j] + (f->shift ? f->shift[j] : 0);
            if (f->extra.data)
                sum += matrix_row(f->extra, i)[j] * (f->extra_scale ? f->extra_scale[j] : 1.0);
            matrix_row(out, i)[j] = f->relu && sum < 0 ? 0 : (float)sum;
        }
    }
}

static void column_moments(const ColumnMoments *m)
{
    for (size_t j = 0; j < m->a.block.columns; j++) {
        double sum = 0, products = 0;
        for (size_t i = 0; i < m->a.block.rows; i++) {
            double a = centered_at(m->a, i, j);
            if (m->gate.data) {
                a = matrix_row(m->gate, i)[j] > 0 ? a : 0;
                matrix_row(m->gated, i)[j] = (float)a;
            }
            sum += a;
            products += a * centered_at(m->b, i, j);
        }
        m->sums[j] = (float)sum;
        m->products[j] = (float)products;
    }
}

static void column_sums(float *sums, CenteredMatrix a, CenteredMatrix b, float scale,
                        bool accumulate)
{
    for (size_t j = 0; j < a.block.columns; j++) {
        double sum = 0;
        for (size_t i = 0; i < a.block.rows; i++)
            sum += centered_at(a, i, j) * (b.block.data ? centered_at(b, i, j) : 1);
        sums[j] = (float)(sum * scale + (accumulate ? sums[j] : 0));
    }
}

static void column_maxima(float *maxima, Matrix x)
{
    for (size_t j = 0; j < x.columns; j++) {
        for (size_t i = 0; i < x.rows; i++) {
            float value = matrix_row(x, i)[j];
            if (i == 0 || value > maxima[j] || isnan(value))
                maxima[j] = value;
        }
    }
}

static void column_maxima_backward(Matrix dx, const float *dy, Matrix x, const float *maxima)
{
    for (size_t j = 0; j < x.columns; j++) {
        size_t ties = 0;
        for (size_t i = 0; i < x.rows; i++)
            ties += matrix_row(x, i)[j] == maxima[j];
        for (size_t i = 0; i < x.rows; i++)
            matrix_row(dx, i)[j] = matrix_row(x, i)[j] == maxima[j] ? dy[j] / (float)ties : 0;
    }
}

static SoftmaxScale softmax(float *y, const float *x, size_t count)
{
    SoftmaxScale scale = {.max = -INFINITY};
    for (size_t i = 0; i < count; i++)
        scale.max = fmaxf(scale.max, x[i]);
    for (size_t i = 0; i < count; i++)
        scale.sum += exp((double)x[i] - scale.max);
    for (size_t i = 0; y && i < count; i++)
        y[i] = (float)(exp((double)x[i] - scale.max) / scale.sum);
    return scale;
}

static void softmax_backward(float *dx, const float *dy, const float *y, size_t count)
{
    double mean = 0;
    for (size_t i = 0; i < count; i++)
        mean += (double)dy[i] * y[i];
    for (size_t i = 0; i < count; i++)
        dx[i] = (float)(y[i] * (dy[i] - mean));
}

static float dot(const float *a, const float *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (double)a[i] * b[i];
    return (float)sum;
}

static void standardize(Matrix z, float *rstd, Matrix x, float epsilon)
{
    for (size_t i = 0; i < x.rows; i++) {
        const float *row = matrix_row(x, i);
        double sum = 0, squares = 0, count = (double)x.columns;
        for (size_t j = 0; j < x.columns; j++)
            sum += row[j];
        double mean = sum / count;
        for (size_t j = 0; j < x.columns; j++)
            squares += (row[j] - mean) * (row[j] - mean);
        rstd[i] = (float)(1 / sqrt(squares / count + epsilon));
        for (size_t j = 0; j < x.columns; j++)
            matrix_row(z, i)[j] = (float)((row[j] - mean) * rstd[i]);
    }
}

static void standardize_backward(Matrix dx, Matrix dz, Matrix z, const float *rstd)
{
    for (size_t i = 0; i < z.rows; i++) {
        const float *dz_row = matrix_row(dz, i), *z_row = matrix_row(z, i);
        double mean_dz = 0, mean_dz_z = 0;
        for (size_t j = 0; j < z.columns; j++) {
            mean_dz += dz_row[j] / (double)z.columns;
            mean_dz_z += (double)dz_row[j] * z_row[j] / (double)z.columns;
        }
        for (size_t j = 0; j < z.columns; j++)
            matrix_row(dx, i)[j] = (float)((dz_row[j] - mean_dz - z_row[j] * mean_dz_z) * rstd[i]);
    }
}

/* The weight that query i gives each key, before dropout. */
static void attention_weights(const AttentionHead *head, size_t i, float *weights)
{
    size_t keys = head->key.rows, key_dim = head->key.columns;
    for (size_t j = 0; j < keys; j++) {
        bool hidden = (head->query_mask && head->query_mask[i] == 0) ||
                      (head->key_mask && head->key_mask[j] == 0) || (head->causal && j > i);
        float product = dot(matrix_row(head->query, i), matrix_row(head->key, j), key_dim);
        weights[j] = product / sqrtf((float)key_dim) + (hidden ? ATTENTION_MASKED : 0);
    }
    softmax(weights, weights, keys);
}

static void drop_weights(const AttentionHead *head, size_t i, float *weights)
{
    if (head->dropout.threshold)
        dropout(weights, weights, head->key.rows, attention_dropout(head, i));
}

/* out = the sum over j of factors[j] times row j of x. */
static void mix_rows(float *out, const float *factors, Matrix x)
{
    for (size_t k = 0; k < x.columns; k++) {
        double sum = 0;
        for (size_t j = 0; j < x.rows; j++)
            sum += (double)factors[j] * matrix_row(x, j)[k];
        out[k] = (float)sum;
    }
}

/* Adds factors[j] times `row` to each row j of `out`. */
static void add_outer_product(Matrix out, const float *factors, const float *row, bool accumulate)
{
    for (size_t j = 0; j < out.rows; j++)
        for (size_t k = 0; k < out.columns; k++)
            matrix_row(out, j)[k] = factors[j] * row[k] + (accumulate ? matrix_row(out, j)[k] : 0);
}

static void attention(const AttentionHead *head, Matrix y)
{
    float *weights = head->scratch;
    for (size_t i = 0; i < y.rows; i++) {
        attention_weights(head, i, weights);
        drop_weights(head, i, weights);
        mix_rows(matrix_row(y, i), weights, head->value);
    }
}

static void attention_backward(const AttentionHead *head, const AttentionGradients *d)
{
    size_t keys = head->key.rows;
    float *weights = head->scratch, *d_scores = weights + keys;
    for (size_t i = 0; i < d->y.rows; i++) {
        const float *dy = matrix_row(d->y, i);
        attention_weights(head, i, weights);
        for (size_t j = 0; j < keys; j++)
            d_scores[j] = dot(dy, matrix_row(head->value, j), d->y.columns);
        drop_weights(head, i, d_scores);
        softmax_backward(d_scores, d_scores, weights, keys);
        for (size_t j = 0; j < keys; j++)
            d_scores[j] /= sqrtf((float)head->key.columns);
        mix_rows(matrix_row(d->query, i), d_scores, head->key);
        add_outer_product(d->key, d_scores, matrix_row(head->query, i), i > 0);
        drop_weights(head, i, weights);
        add_outer_product(d->value, weights, dy, i > 0);
    }
}

static void max_pool(const Pooling *p, float *y, uint32_t *winners, const float *x)
{
    for (size_t out = 0; out < p->down.out * p->across.out * p->channels; out++) {
        size_t channel = out % p->channels, place = out / p->channels;
        size_t row = place / p->across.out, column = place % p->across.out, best = SIZE_MAX;
        for (size_t i = window_first(p->down, row); i < window_end(p->down, row); i++) {
            for (size_t j = window_first(p->across, column); j < window_end(p->across, column);
                 j++) {
                size_t pixel = i * p->across.in + j;
                float value = x[pixel * p->channels + channel];
                if (best == SIZE_MAX || value > y[out] || isnan(value)) {
                    best = pixel;
                    y[out] = value;
                }
            }
        }
        if (winners)
            winners[out] = (uint32_t)best;
    }
}

static void max_unpool(const Pooling *p, float *dx, const uint32_t *winners, const float *dy)
{
    memset(dx, 0, p->down.in * p->across.in * p->channels * sizeof *dx);
    for (size_t out = 0; out < p->down.out * p->across.out * p->channels; out++)
        dx[winners[out] * p->channels + out % p->channels] += dy[out];
}

/* The weight of each pixel of one window in its result. */
static double pixel_weight(const Pooling *p, size_t row, size_t column, bool mean)
{
    size_t height = window_end(p->down, row) - window_first(p->down, row);
    size_t width = window_end(p->across, column) - window_first(p->across, column);
    return mean ? 1 / (double)(height * width) : 1;
}

static void sum_pool(const Pooling *p, float *y, const float *x, bool mean)
{
    for (size_t out = 0; out < p->down.out * p->across.out * p->channels; out++) {
        size_t channel = out % p->channels, place = out / p->channels;
        size_t row = place / p->across.out, column = place % p->across.out;
        double sum = 0;
        for (size_t i = window_first(p->down, row); i < window_end(p->down, row); i++)
            for (size_t j = window_first(p->across, column); j < window_end(p->across, column); j++)
                sum += x[(i * p->across.in + j) * p->channels + channel];
        y[out] = (float)(sum * pixel_weight(p, row, column, mean));
    }
}

static void sum_unpool(const Pooling *p, float *x, const float *y, bool mean)
{
    memset(x, 0, p->down.in * p->across.in * p->channels * sizeof *x);
    for (size_t out = 0; out < p->down.out * p->across.out * p->channels; out++) {
        size_t channel = out % p->channels, place = out / p->channels;
        size_t row = place / p->across.out, column = place % p->across.out;
        float part = (float)(y[out] * pixel_weight(p, row, column, mean));
        for (size_t i = window_first(p->down, row); i < window_end(p->down, row); i++)
            for (size_t j = window_first(p->across, column); j < window_end(p->across, column); j++)
                x[(i * p->across.in + j) * p->channels + channel] += part;
    }
}

static void add_scaled_rows(Matrix out, const float *base, size_t stride, const ScaledRow *terms,
                            size_t count)
{
    for (size_t i = 0; i < out.rows; i++) {
        for (size_t j = 0; j < out.columns; j++) {
            double sum = matrix_row(out, i)[j];
            for (const ScaledRow *term = terms; term < terms + count; term++)
                sum += (double)term->factor * base[term->offset + i * stride + j];
            matrix_row(out, i)[j] = (float)sum;
        }
    }
}

static float sum_magnitudes(const float *x, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += fabsf(x[i]);
    return (float)sum;
}

static float regularized_gradient(float g, float w, float l1, float l2)
{
    return g + l1 * (float)((w > 0) - (w < 0)) + 2 * l2 * w;
}

static float gradient_squares(const float *g, const float *w, size_t count, float l1, float l2)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        double total = regularized_gradient(g[i], w[i], l1, l2);
        sum += total * total;
    }
    return (float)sum;
}

/* Each rule returns how far weight `i` moves. */
static float sgd_step(const Update *u, float *const *slots, size_t i, float g)
{
    if (!slots[0])
        return -u->rate * g;
    slots[0][i] = u->momentum * slots[0][i] - u->rate * g;
    return u->nesterov ? u->momentum * slots[0][i] - u->rate * g : slots[0][i];
}

static float adam_step(const Update *u, float *const *slots, size_t i, float g)
{
    slots[0][i] += (g - slots[0][i]) * u->gain_1;
    slots[1][i] += (g * g - slots[1][i]) * u->gain_2;
    float mean = slots[0][i], square = slots[1][i];
    if (slots[2]) {
        square = fmaxf(slots[2][i], square);
        slots[2][i] = square;
    }
    return -mean * u->rate / (sqrtf(square) + u->epsilon);
}

static float rmsprop_step(const Update *u, float *const *slots, size_t i, float g)
{
    slots[1][i] += (g * g - slots[1][i]) * u->gain_2;
    float square = slots[1][i];
    if (slots[2]) {
        slots[2][i] += (g - slots[2][i]) * u->gain_2;
        square -= slots[2][i] * slots[2][i];
    }
    float step = u->rate * g / sqrtf(square + u->epsilon);
    if (!slots[0])
        return -step;
    slots[0][i] = u->momentum * slots[0][i] + step;
    return -slots[0][i];
}

static float nadam_step(const Update *u, float *const *slots, size_t i, float g)
{
    slots[0][i] += (g - slots[0][i]) * u->gain_1;
    slots[1][i] += (g * g - slots[1][i]) * u->gain_2;
    return -(u->rate * slots[0][i] + u->gradient_rate * g) / (sqrtf(slots[1][i]) + u->epsilon);
}

static float adagrad_step(const Update *u, float *const *slots, size_t i, float g)
{
    slots[1][i] += g * g;
    return -u->rate * g / sqrtf(slots[1][i] + u->epsilon);
}

static float adadelta_step(const Update *u, float *const *slots, size_t i, float g)
{
    slots[1][i] += (g * g - slots[1][i]) * u->gain_2;
    float step = g * sqrtf(slots[0][i] + u->epsilon) / sqrtf(slots[1][i] + u->epsilon);
    slots[0][i] += (step * step - slots[0][i]) * u->gain_2;
    return -u->rate * step;
}

static float lion_step(const Update *u, float *const *slots, size_t i, float g)
{
    float direction = slots[0][i] + (g - slots[0][i]) * u->gain_1;
    slots[0][i] += (g - slots[0][i]) * u->gain_2;
    if (direction == 0 || isnan(direction))
        return direction;
    return direction > 0 ? -u->rate : u->rate;
}

static float (*const rule_steps[])(const Update *u, float *const *slots, size_t i, float g) = {
    [RULE_SGD] = sgd_step,         [RULE_ADAM] = adam_step,         [RULE_NADAM] = nadam_step,
    [RULE_ADAGRAD] = adagrad_step, [RULE_ADADELTA] = adadelta_step, [RULE_LION] = lion_step,
    [RULE_RMSPROP] = rmsprop_step,
};

static bool update(const Update *u, UpdateSlice slice)
{
    bool clamped = false;
    for (size_t i = 0; i < slice.count; i++) {
        float w = slice.weights[i];
        float g = regularized_gradient(slice.gradient[i], w, u->l1, u->l2) * u->scale;
        if (u->limit > 0 && fabsf(g) > u->limit) {
            g = copysignf(u->limit, g);
            clamped = true;
        }
        w -= w * u->shrink;
        slice.weights[i] = w + rule_steps[u->rule](u, slice.slots, i, g);
    }
    return clamped;
}

const Kernels kernels_reference = {
    .name = "reference",
    .gemm = gemm,
    .bn_dense_gradient = bn_dense_gradient,
    .transpose = transpose,
    .u8_to_f32 = u8_to_f32,
    .rescale = rescale,
    .add = add,
    .multiply = multiply,
    .dropout = dropout,
    .activation = activation,
    .activation_backward = activation_backward,
    .softmax = softmax,
    .softmax_backward = softmax_backward,
    .standardize = standardize,
    .standardize_backward = standardize_backward,
    .attention = attention,
    .attention_backward = attention_backward,
    .cell = cell,
    .cell_backward = cell_backward,
    .affine = affine,
    .column_moments = column_moments,
    .column_sums = column_sums,
    .column_maxima = column_maxima,
    .column_maxima_backward = column_maxima_backward,
    .max_pool = max_pool,
    .max_unpool = max_unpool,
    .sum_pool = sum_pool,
    .sum_unpool = sum_unpool,
    .add_scaled_rows = add_scaled_rows,
    .depthwise = reference_depthwise,
    .winograd_window = reference_winograd_window,
    .winograd_evaluate = reference_winograd_evaluate,
    .winograd_combine = reference_winograd_combine,
    .dot = dot,
    .sum_magnitudes = sum_magnitudes,
    .gradient_squares = gradient_squares,
    .update = update,
};
