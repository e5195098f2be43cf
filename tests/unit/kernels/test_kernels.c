/* Every kernel of every set that this CPU can run, against the reference, at awkward sizes.
 * Outputs lie among sentinels, so a write outside a stated extent shows as a difference too. */
#include "support/sandbox.h"

#include <math.h>

#include "base/random.h"
#include "graph/layout.h"

enum { MAX_OUTPUTS = 5 };

/* The same random inputs, and outputs that start alike, for each set in turn. */
typedef struct Trial {
    const Kernels *kernels;
    Random random;
    MemoryPool pool;
    float *outputs[MAX_OUTPUTS];
    size_t sizes[MAX_OUTPUTS], output_count;
} Trial;

static size_t pick(Trial *trial, size_t least, size_t most)
{
    return least + random_below(&trial->random, most - least + 1);
}

static float *numbers(Trial *trial, size_t count)
{
    float *values = pool_alloc(&trial->pool, count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(2 * random_uniform(&trial->random) - 1);
    return values;
}

static float *maybe_numbers(Trial *trial, size_t count)
{
    return pick(trial, 0, 1) ? numbers(trial, count) : NULL;
}

static float *output(Trial *trial, size_t count)
{
    trial->sizes[trial->output_count] = count + PANEL;
    return trial->outputs[trial->output_count++] = numbers(trial, count + PANEL);
}

static Matrix matrix(Trial *trial, size_t rows, size_t columns, float *(*make)(Trial *, size_t))
{
    size_t stride = columns + pick(trial, 0, 3);
    return (Matrix){
        .data = make(trial, rows * stride), .rows = rows, .columns = columns, .stride = stride};
}

static Matrix any_output(Trial *trial)
{
    size_t rows = pick(trial, 0, 70), columns = pick(trial, 0, 70);
    return matrix(trial, rows, columns, output);
}

static Matrix input_like(Trial *trial, Matrix other)
{
    return matrix(trial, other.rows, other.columns, numbers);
}

static void compare(void (*run)(Trial *), size_t seeds, double tolerance)
{
    Error error;
    for (size_t seed = 0; seed < seeds; seed++) {
        Trial want = {.kernels = kernels_choose("reference", &error), .random = {.key = seed}};
        run(&want);
        for (size_t set = 0; kernels_available(set + 1); set++) {
            Trial got = {.kernels = kernels_choose(kernels_available(set), &error),
                         .random = {.key = seed}};
            assert_non_null(got.kernels);
            run(&got);
            for (size_t o = 0; o < got.output_count; o++) {
                for (size_t i = 0; i < got.sizes[o]; i++) {
                    double a = got.outputs[o][i], b = want.outputs[o][i];
                    if (fabs(a - b) <= tolerance * (1 + fabs(b)) || (isnan(a) && isnan(b)))
                        continue;
                    print_error("%s, seed %zu, output %zu[%zu]: %g, not %g\n", got.kernels->name,
                                seed, o, i, a, b);
                    assert_true(false);
                }
            }
            pool_free(&got.pool);
        }
        pool_free(&want.pool);
    }
}

static GemmAxis scattered(Trial *trial, size_t count, size_t limit)
{
    uint32_t *offsets = pool_alloc(&trial->pool, count, sizeof *offsets);
    for (size_t i = 0; i < count; i++)
        offsets[i] = (uint32_t)pick(trial, 0, limit);
    return (GemmAxis){.offsets = offsets};
}

/* Often mostly zeros, and at times nothing else. */
static float *with_zeros(Trial *trial, size_t count)
{
    float *values = numbers(trial, count);
    size_t tenths_kept = pick(trial, 0, 1) ? pick(trial, 0, 4) : 10;
    for (size_t i = 0; i < count; i++)
        values[i] = pick(trial, 1, 10) <= tenths_kept ? values[i] : 0;
    return values;
}

static Rectifier any_relu(Trial *trial)
{
    return (Rectifier)pick(trial, NO_RELU, RELU6);
}

static void run_gemm(Trial *trial)
{
    Gemm p = {.b_panel = PANEL, .c_panel = PANEL};
    p.rows = pick(trial, 0, pick(trial, 0, 9) ? 30 : 280);
    p.columns = pick(trial, 0, pick(trial, 0, 2) ? 70 : 200);
    p.depth = pick(trial, 0, pick(trial, 0, 9) ? 90 : 600);
    p.a = with_zeros(trial, p.rows * p.depth + 200);
    enum { ROW_MAJOR, TRANSPOSED, TABLES };
    size_t form = pick(trial, ROW_MAJOR, TABLES);
    if (form == TABLES) {
        p.a_rows = scattered(trial, p.rows, 99);
        p.a_depth = scattered(trial, p.depth, 99);
    } else {
        p.a_rows.stride = form == TRANSPOSED ? 1 : p.depth;
        p.a_depth.stride = form == TRANSPOSED ? p.rows : 1;
    }

    Shape shape = SHAPE(p.depth, p.columns);
    Layout b =
        pick(trial, 0, 1) && trial->kernels->packs ? layout_packed(shape) : layout_plain(shape);
    float *stored = pool_alloc(&trial->pool, b.size, sizeof *stored);
    layout_import(&b, stored, numbers(trial, p.depth * p.columns));
    p.b = stored;
    p.b_stride = b.stride;
    p.b_panel = b.panel;
    p.b_padded = pick(trial, 0, 3) && b.packed;
    p.rows_apart = !pick(trial, 0, 4);

    Matrix c = matrix(trial, p.rows, p.columns, output);
    p.c = c.data;
    p.c_rows.stride = c.stride;
    p.accumulate = pick(trial, 0, 1);
    if (p.accumulate && p.rows && pick(trial, 0, 1)) {
        p.c_rows = scattered(trial, p.rows, (p.rows - 1) * c.stride); /* rows overlap */
    } else {
        p.bias = maybe_numbers(trial, p.columns);
        p.relu = any_relu(trial);
        p.addend = p.accumulate ? NULL : maybe_numbers(trial, p.rows * c.stride);
        p.gate = pick(trial, 0, 2) ? NULL : with_zeros(trial, p.rows * c.stride);
    }
    trial->kernels->gemm(&p);
}

static void run_gemm_batch(Trial *trial)
{
    Gemm p = {.a_depth = {.stride = 1}, .b_panel = PANEL, .c_panel = PANEL};
    p.rows = pick(trial, 0, pick(trial, 0, 3) ? 30 : 200);
    p.columns = p.b_stride = p.c_rows.stride = pick(trial, 1, 70);
    p.depth = p.a_rows.stride = pick(trial, 1, pick(trial, 0, 3) ? 40 : 300);
    GemmBatch batch = {.count = pick(trial, 0, 3),
                       .a_step = p.rows * p.depth + 1,
                       .b_step = p.depth * p.columns,
                       .c_step = p.rows * p.columns + 2};
    p.a = numbers(trial, batch.count * batch.a_step);
    p.b = numbers(trial, batch.count * batch.b_step);
    p.c = output(trial, batch.count * batch.c_step);
    p.accumulate = pick(trial, 0, 1);
    trial->kernels->gemm_batch(&p, batch);
}

static void run_bn_dense_gradient(Trial *trial)
{
    BnDenseGradient u = {.rows = pick(trial, 1, 40)};
    u.panels = pick(trial, 1, 4);
    u.w_panel = (u.rows + 2) * PANEL;
    u.h_panel = u.rows * PANEL;
    u.w = numbers(trial, u.panels * u.w_panel);
    u.h = u.g = output(trial, u.panels * u.h_panel);
    u.sums = numbers(trial, u.panels * PANEL);
    u.scale = numbers(trial, u.rows);
    u.shift = numbers(trial, u.rows);
    u.moments = output(trial, u.rows);
    u.totals = output(trial, u.rows);
    trial->kernels->bn_dense_gradient(&u);
}

static void run_transpose(Trial *trial)
{
    Matrix out = any_output(trial);
    trial->kernels->transpose(out, matrix(trial, out.columns, out.rows, numbers));
}

static void run_elementwise(Trial *trial)
{
    Matrix out = any_output(trial), a = input_like(trial, out), b = input_like(trial, out);
    trial->kernels->add(out, a, b);
    trial->kernels->multiply(out, out, b);
    trial->kernels->rescale(out, out, 3, -0.5F);
    size_t count = pick(trial, 0, 100);
    const uint8_t *bytes = (const uint8_t *)numbers(trial, count);
    trial->kernels->u8_to_f32(output(trial, count), bytes, count);
    DropoutMask mask = {.key = random_at(trial->random.key, 0),
                        .first = 48,
                        .threshold = UINT32_MAX / 3,
                        .scale = 1.5F};
    const float *x = maybe_numbers(trial, count);
    trial->kernels->dropout(output(trial, count), x, count, mask);
}

static void run_softmax(Trial *trial)
{
    size_t count = pick(trial, 1, pick(trial, 0, 3) ? 40 : 3000);
    float *x = numbers(trial, count), spread = (float[]){1, 8, 1e4F}[pick(trial, 0, 2)];
    for (size_t i = 0; i < count; i++)
        x[i] = (x[i] - 3) * spread;
    if (!pick(trial, 0, 4))
        x[pick(trial, 0, count - 1)] = (float[]){NAN, INFINITY, -INFINITY}[pick(trial, 0, 2)];
    float *y = output(trial, count), *sums = output(trial, 2);
    sums[0] = (float)trial->kernels->softmax(y, x, count).sum;
    SoftmaxScale scale = trial->kernels->softmax(NULL, x, count);
    sums[1] = (float)(scale.max + log(scale.sum));
    trial->kernels->softmax_backward(output(trial, count), numbers(trial, count), y, count);
}

static void run_standardize(Trial *trial)
{
    size_t rows = pick(trial, 0, 20), columns = pick(trial, 1, 150);
    Matrix z = matrix(trial, rows, columns, output), x = input_like(trial, z);
    float mean = pick(trial, 0, 1) ? 1000 : 0, *rstd = output(trial, rows);
    for (size_t i = 0; i < x.rows * x.stride; i++)
        x.data[i] += mean;
    trial->kernels->standardize(z, rstd, x, 0.1F);
    Matrix dx = matrix(trial, rows, columns, output);
    trial->kernels->standardize_backward(dx, input_like(trial, z), z, rstd);
}

/* None, or holes anywhere, or padding at either end, which may be all that there is. */
static const float *any_mask(Trial *trial, size_t count)
{
    enum { NONE, HOLES, AT_START, AT_END };
    size_t form = pick(trial, NONE, AT_END), edge = pick(trial, 0, count);
    float *mask = numbers(trial, count);
    for (size_t i = 0; i < count; i++)
        mask[i] = form == HOLES ? mask[i] > -0.5F : (i < edge) == (form == AT_END);
    return form == NONE ? NULL : mask;
}

static void run_attention(Trial *trial)
{
    size_t queries = pick(trial, 1, 80), keys = pick(trial, 0, 1) ? queries : pick(trial, 1, 80);
    size_t key_dim = pick(trial, 1, 20), value_dim = pick(trial, 1, pick(trial, 0, 5) ? 20 : 70);
    AttentionHead head = {.causal = pick(trial, 0, 1)};
    head.query = matrix(trial, queries, key_dim, numbers);
    head.key = matrix(trial, keys, key_dim, numbers);
    head.value = matrix(trial, keys, value_dim, numbers);
    head.query_mask = pick(trial, 0, 1) ? any_mask(trial, queries) : NULL;
    head.key_mask = any_mask(trial, keys);
    if (pick(trial, 0, 1))
        head.dropout = (DropoutMask){.key = 77, .threshold = UINT32_MAX / 4, .scale = 4.F / 3};
    size_t scratch = attention_scratch(keys, key_dim, value_dim);
    head.scratch = pool_alloc(&trial->pool, scratch, sizeof(float));
    for (size_t i = 0; i < scratch; i++)
        head.scratch[i] = NAN;
    trial->kernels->attention(&head, matrix(trial, queries, value_dim, output));
    AttentionGradients gradients = {.y = matrix(trial, queries, value_dim, numbers)};
    gradients.query = matrix(trial, queries, key_dim, output);
    gradients.key = matrix(trial, keys, key_dim, output);
    gradients.value = matrix(trial, keys, value_dim, output);
    trial->kernels->attention_backward(&head, &gradients);
}

static void run_activation(Trial *trial)
{
    ActivationFn fn = (ActivationFn)pick(trial, FN_LINEAR, FN_SWISH);
    Matrix y = any_output(trial), x = input_like(trial, y), dy = input_like(trial, y);
    float spread = (float[]){1e-3F, 4, 200}[pick(trial, 0, 2)];
    for (size_t i = 0; i < x.rows * x.stride; i++)
        x.data[i] *= spread;
    Matrix dx = matrix(trial, y.rows, y.columns, output);
    trial->kernels->activation(fn, y, x);
    trial->kernels->activation_backward(fn, dx, dy, activation_slope_from_output(fn) ? y : x);
    Matrix again = matrix(trial, y.rows, y.columns, output);
    trial->kernels->activation_with_slope(fn, again, matrix(trial, y.rows, y.columns, output), x);
    trial->kernels->activation(fn, (Matrix){output(trial, 1), 1, 1, 1},
                               (Matrix){(float[]){NAN}, 1, 1, 1});
}

static void run_cell(Trial *trial)
{
    size_t rows = pick(trial, 0, 4), units = pick(trial, 1, 40), width = LSTM_SLOPES * units;
    bool usual = pick(trial, 0, 1), backward = pick(trial, 0, 1);
    CellStep step = {.stage = (CellStage)pick(trial, CELL_SIMPLE, CELL_GRU_UPDATE)};
    step.activation = usual ? FN_TANH : (ActivationFn)pick(trial, FN_LINEAR, FN_SWISH);
    step.recurrent_activation = usual ? FN_SIGMOID : (ActivationFn)pick(trial, FN_LINEAR, FN_SWISH);
    step.state = matrix(trial, rows, units, output);
    step.carry = matrix(trial, rows, units, output);
    step.input = matrix(trial, rows, LSTM_GATES * units, backward ? output : numbers);
    step.recurrent = matrix(trial, rows, LSTM_GATES * units, output);
    float *tape = (backward ? numbers : output)(trial, rows * width), *slopes[4];
    for (size_t i = 0; i < rows; i++)
        slopes[i] = tape + i * width;
    step.slopes = backward || pick(trial, 0, 1) ? slopes : NULL;
    (backward ? trial->kernels->cell_backward : trial->kernels->cell)(&step);
}

static CenteredMatrix centered_like(Trial *trial, Matrix other)
{
    Matrix values = input_like(trial, other);
    return (CenteredMatrix){values, maybe_numbers(trial, other.columns)};
}

static void run_columns(Trial *trial)
{
    Matrix out = any_output(trial);
    CenteredMatrix a = centered_like(trial, out);
    CenteredMatrix b = pick(trial, 0, 1) ? centered_like(trial, out) : (CenteredMatrix){0};
    const float *scale = numbers(trial, out.columns), *shift = maybe_numbers(trial, out.columns);
    Affine affine = {.x = a, .scale = scale, .shift = shift, .extra = b.block};
    affine.extra_scale = maybe_numbers(trial, out.columns);
    affine.relu = any_relu(trial);
    trial->kernels->affine(out, &affine);
    float *sums = output(trial, out.columns);
    trial->kernels->column_sums(sums, a, b, 0.25F, pick(trial, 0, 1));
}

static void run_moments(Trial *trial)
{
    ColumnMoments moments = {.gated = any_output(trial)};
    moments.a = centered_like(trial, moments.gated);
    moments.b = centered_like(trial, moments.gated);
    moments.relu = any_relu(trial);
    if (moments.relu) {
        moments.gate = input_like(trial, moments.gated);
        for (size_t i = 0; i < moments.gate.rows * moments.gate.stride; i++)
            moments.gate.data[i] = rectify(moments.relu, 10 * moments.gate.data[i]);
    }
    moments.sums = output(trial, moments.gated.columns);
    moments.products = output(trial, moments.gated.columns);
    trial->kernels->column_moments(&moments);
}

/* Its pixels come from `make`, and its points from `make_points`. */
static WinogradTile winograd_tile(Trial *trial, size_t height, size_t width,
                                  float *(*make)(Trial *, size_t),
                                  float *(*make_points)(Trial *, size_t))
{
    WinogradTile tile = {.height = pick(trial, 0, 3) ? height : 1, .width = width};
    tile.channels = pick(trial, 1, 40);
    tile.point_stride = tile.channels + pick(trial, 0, 3);
    tile.points = make_points(trial, WINOGRAD_POINTS * WINOGRAD_POINTS * tile.point_stride);
    tile.shift = pick(trial, 0, 5);
    float *pixels = make(trial, tile.shift + height * width * tile.channels);
    for (size_t i = 0; i < height * width; i++)
        tile.pixels[i / width][i % width] = pixels + i * tile.channels;
    return tile;
}

/* Places or taps, `step` floats apart, of which a quarter run backwards from `*origin`. Returns how
 * far they reach. */
static size_t some_steps(Trial *trial, ptrdiff_t count, size_t least, ptrdiff_t *step,
                         size_t *origin)
{
    size_t length = least + pick(trial, 0, 3), reach = (size_t)count * length;
    bool backwards = !pick(trial, 0, 3);
    *step = backwards ? -(ptrdiff_t)length : (ptrdiff_t)length;
    *origin += backwards ? reach : 0;
    return reach;
}

static void run_depthwise(Trial *trial)
{
    Depthwise p = {.channels = pick(trial, 0, 70)};
    size_t y_size = p.channels, x_size = p.channels, w_size = p.channels, y = 0, x = 0, w = 0;
    DepthwiseAxis *axes[] = {&p.across, &p.down};
    for (size_t i = 0; i < COUNT_OF(axes); i++) {
        DepthwiseAxis *axis = axes[i];
        axis->places = (ptrdiff_t)pick(trial, 0, 7);
        axis->taps = (ptrdiff_t)pick(trial, 0, 4);
        y_size += some_steps(trial, axis->places, y_size, &axis->y_place, &y);
        x_size += some_steps(trial, axis->places, p.channels, &axis->x_place, &x);
        x_size += some_steps(trial, axis->taps, p.channels, &axis->x_tap, &x);
        w_size += some_steps(trial, axis->taps, p.channels, &axis->w_tap, &w);
    }
    p.y = output(trial, y_size) + y;
    p.x = numbers(trial, x_size) + x;
    p.w = numbers(trial, w_size) + w;
    p.bias = maybe_numbers(trial, p.channels);
    p.accumulate = pick(trial, 0, 1);
    p.relu = any_relu(trial);
    trial->kernels->depthwise(&p);
}

static void run_winograd(Trial *trial)
{
    WinogradTile tile = winograd_tile(trial, WINOGRAD_POINTS, WINOGRAD_POINTS, numbers, output);
    trial->kernels->winograd_window(&tile);

    size_t height = pick(trial, 2, 5), width = pick(trial, 0, 1) ? height : pick(trial, 2, 5);
    tile = winograd_tile(trial, height, width, numbers, output);
    tile.scaled = pick(trial, 0, 1);
    trial->kernels->winograd_evaluate(&tile);

    tile = winograd_tile(trial, height, width, output, numbers);
    tile.scaled = pick(trial, 0, 1);
    tile.bias = maybe_numbers(trial, tile.channels);
    tile.accumulate = pick(trial, 0, 1);
    tile.relu = any_relu(trial);
    size_t floats = tile.shift + height * width * tile.channels;
    if (pick(trial, 0, 1))
        tile.addend_offset = numbers(trial, floats) - tile.pixels[0][0];
    if (pick(trial, 0, 1))
        tile.gate_offset = with_zeros(trial, floats) - tile.pixels[0][0];
    tile.pixels[0][pick(trial, 0, width)] = NULL;
    trial->kernels->winograd_combine(&tile);
}

static WindowAxis any_window_axis(Trial *trial)
{
    size_t size = pick(trial, 1, 3), stride = pick(trial, 0, 1) ? size : pick(trial, 1, 3);
    size_t in = pick(trial, size, 9), before = pick(trial, 0, size / 2);
    return (WindowAxis){.in = in,
                        .out = (in + 2 * before - size) / stride + 1,
                        .size = size,
                        .stride = stride,
                        .before = before};
}

static void run_pooling(Trial *trial)
{
    Pooling p = {.channels = pick(trial, 1, 40)};
    p.down = any_window_axis(trial);
    p.across = any_window_axis(trial);
    size_t in = p.down.in * p.across.in * p.channels, out = p.down.out * p.across.out * p.channels;
    float *x = numbers(trial, in), *y = output(trial, out), *dx = output(trial, in);
    for (size_t i = 0; i < in; i++)
        x[i] = roundf(2 * x[i]); /* so that there are ties */
    uint32_t *winners = pool_alloc(&trial->pool, out, sizeof *winners);
    trial->kernels->max_pool(&p, y, winners, x);
    trial->kernels->max_unpool(&p, dx, winners, numbers(trial, out));
    x[pick(trial, 0, in - 1)] = NAN;
    trial->kernels->max_pool(&p, output(trial, out), NULL, x);
}

static void run_sum_pooling(Trial *trial)
{
    Pooling p = {.channels = pick(trial, 1, 40)};
    p.down = any_window_axis(trial);
    p.across = any_window_axis(trial);
    if (!pick(trial, 0, 4)) /* longer than the kernel's bands */
        p.across = (WindowAxis){.in = 70, .out = 2, .size = pick(trial, 30, 50), .stride = 20};
    size_t in = p.down.in * p.across.in * p.channels, out = p.down.out * p.across.out * p.channels;
    bool mean = pick(trial, 0, 1);
    float *y = output(trial, out), *x = output(trial, in);
    trial->kernels->sum_pool(&p, y, numbers(trial, in), mean);
    trial->kernels->sum_unpool(&p, x, numbers(trial, out), mean);
}

static void run_maxima(Trial *trial)
{
    size_t rows = pick(trial, 1, 70), columns = pick(trial, 1, pick(trial, 0, 9) ? 40 : 600);
    Matrix x = matrix(trial, rows, columns, numbers);
    for (size_t i = 0; i < rows * x.stride; i++)
        x.data[i] = roundf(20 * x.data[i]) - 20; /* so that there are ties, and negative maxima */
    float *maxima = output(trial, columns);
    Matrix dx = matrix(trial, rows, columns, output);
    trial->kernels->column_maxima(maxima, x);
    trial->kernels->column_maxima_backward(dx, numbers(trial, columns), x, maxima);
    matrix_row(x, pick(trial, 0, rows - 1))[0] = NAN;
    trial->kernels->column_maxima(output(trial, columns), x);
}

static void run_scaled_rows(Trial *trial)
{
    size_t rows = pick(trial, 1, 3), count = pick(trial, 0, 9);
    Matrix out = matrix(trial, rows, pick(trial, 0, 300), output);
    ScaledRow terms[9];
    for (size_t i = 0; i < count; i++) {
        terms[i].offset = (uint32_t)pick(trial, 0, 99);
        terms[i].factor = *numbers(trial, 1);
    }
    trial->kernels->add_scaled_rows(out, numbers(trial, 400 + rows * 7), 7, terms, count);
}

static void run_sums(Trial *trial)
{
    size_t count = pick(trial, 0, pick(trial, 0, 9) ? 200 : 40000);
    float *a = numbers(trial, count), *b = numbers(trial, count), *out = output(trial, 3);
    out[0] = trial->kernels->dot(a, b, count) / sqrtf((float)count + 1);
    out[1] = trial->kernels->sum_magnitudes(a, count);
    out[2] = trial->kernels->gradient_squares(a, b, count, 0.25F * (float)pick(trial, 0, 1), 0.5F);
}

static float either(Trial *trial, float value)
{
    return pick(trial, 0, 1) ? value : 0;
}

static void run_update(Trial *trial)
{
    Update u = {.rule = (UpdateRule)pick(trial, RULE_SGD, RULE_RMSPROP),
                .scale = 0.7F,
                .rate = 0.1F,
                .gradient_rate = 0.02F,
                .gain_1 = 0.1F,
                .gain_2 = 0.01F,
                .epsilon = 1e-7F,
                .momentum = 0.8F};
    u.l1 = either(trial, 0.1F);
    u.l2 = either(trial, 0.2F);
    u.limit = either(trial, 0.6F);
    u.shrink = either(trial, 0.05F);
    u.nesterov = pick(trial, 0, 1);
    UpdateSlice slice = {.count = pick(trial, 0, 100)};
    slice.weights = output(trial, slice.count + 1);
    slice.gradient = numbers(trial, slice.count);
    bool first = pick(trial, 0, 1), third = pick(trial, 0, 1);
    const bool slots_of[][RULE_SLOTS] = {
        [RULE_SGD] = {first},
        [RULE_ADAM] = {true, true, third},
        [RULE_NADAM] = {true, true},
        [RULE_ADAGRAD] = {false, true},
        [RULE_ADADELTA] = {true, true},
        [RULE_LION] = {true},
        [RULE_RMSPROP] = {first, true, third},
    };
    for (size_t slot = 0; slot < RULE_SLOTS; slot++)
        slice.slots[slot] = slots_of[u.rule][slot] ? output(trial, slice.count) : NULL;
    for (size_t i = 0; slice.slots[1] && i < slice.count; i++)
        slice.slots[1][i] = fabsf(slice.slots[1][i]) + (u.rule == RULE_RMSPROP ? 1.5F : 0.1F);
    for (size_t i = 0; u.rule == RULE_ADADELTA && i < slice.count; i++)
        slice.slots[0][i] = fabsf(slice.slots[0][i]);
    slice.weights[slice.count] = trial->kernels->update(&u, &slice);
}

#define MATCHES(kind, seeds, tolerance)                          \
    static void kind##_kernels_match_the_reference(void **state) \
    {                                                            \
        (void)state;                                             \
        compare(run_##kind, seeds, tolerance);                   \
    }

/* clang-format off */
MATCHES(gemm, 400, 2e-5)
MATCHES(gemm_batch, 40, 2e-5)
MATCHES(bn_dense_gradient, 100, 2e-6)
MATCHES(transpose, 100, 0)
MATCHES(elementwise, 100, 1e-6)
MATCHES(activation, 100, 1e-6)
MATCHES(softmax, 100, 1e-6)
MATCHES(standardize, 100, 1e-6)
MATCHES(attention, 150, 5e-6)
MATCHES(cell, 300, 2e-6)
MATCHES(columns, 100, 2e-6)
MATCHES(moments, 100, 5e-6)
MATCHES(depthwise, 200, 2e-6)
MATCHES(winograd, 100, 5e-5) /* its terms are up to 256 times its inputs */
MATCHES(pooling, 200, 1e-6)
MATCHES(sum_pooling, 100, 4e-6)
MATCHES(maxima, 60, 1e-6)
MATCHES(scaled_rows, 100, 1e-6)
MATCHES(sums, 60, 1e-5)
MATCHES(update, 300, 1e-6)
/* clang-format on */

static void flushing_turns_denormals_into_zero(void **state)
{
    (void)state;
    volatile float small = 1e-30F, before, during, after;
    before = small * 1e-10F;
    uint64_t mode = denormals_flush();
    during = small * 1e-10F;
    denormals_restore(mode);
    after = small * 1e-10F;
    assert_true(before > 0 && during == 0 && after > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gemm_kernels_match_the_reference),
        cmocka_unit_test(gemm_batch_kernels_match_the_reference),
        cmocka_unit_test(bn_dense_gradient_kernels_match_the_reference),
        cmocka_unit_test(transpose_kernels_match_the_reference),
        cmocka_unit_test(elementwise_kernels_match_the_reference),
        cmocka_unit_test(activation_kernels_match_the_reference),
        cmocka_unit_test(softmax_kernels_match_the_reference),
        cmocka_unit_test(standardize_kernels_match_the_reference),
        cmocka_unit_test(attention_kernels_match_the_reference),
        cmocka_unit_test(cell_kernels_match_the_reference),
        cmocka_unit_test(columns_kernels_match_the_reference),
        cmocka_unit_test(moments_kernels_match_the_reference),
        cmocka_unit_test(depthwise_kernels_match_the_reference),
        cmocka_unit_test(winograd_kernels_match_the_reference),
        cmocka_unit_test(pooling_kernels_match_the_reference),
        cmocka_unit_test(sum_pooling_kernels_match_the_reference),
        cmocka_unit_test(maxima_kernels_match_the_reference),
        cmocka_unit_test(scaled_rows_kernels_match_the_reference),
        cmocka_unit_test(sums_kernels_match_the_reference),
        cmocka_unit_test(update_kernels_match_the_reference),
        cmocka_unit_test(flushing_turns_denormals_into_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
