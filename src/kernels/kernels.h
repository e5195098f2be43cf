/* The arithmetic. A kernel sees pointers and sizes, runs on the calling thread and allocates
 * nothing. Every set computes the same functions; reference/ is their plainest statement.
 *
 * Nothing needs to be aligned, and nothing outside a stated extent is read or written. An output
 * may be one of the inputs only where the kernel works element by element.
 */
#pragma once

#include "base/text/text.h"
#include "kernels/cells.h"
#include "kernels/depthwise.h"
#include "kernels/rectifier.h"
#include "kernels/winograd.h"

/* GEMM reads its B a panel at a time. A panel is this many adjacent columns, of every row. */
enum { PANEL = 16 };

/* A row-major view that owns nothing. Element (i, j) is data[i * stride + j], so `stride` is
 * BLAS's leading dimension. */
typedef struct Matrix {
    float *data;
    size_t rows, columns, stride;
} Matrix;

static inline float *matrix_row(Matrix block, size_t row)
{
    return block.data + row * block.stride;
}

/* Where each index along one axis of a GEMM operand lies: `stride` floats apart, or, if `offsets`
 * is not null, as that table says. With tables, a convolution reads and writes the patches of an
 * image in place, and needs no im2col copy. */
typedef struct GemmAxis {
    size_t stride;
    const uint32_t *offsets;
} GemmAxis;

static inline size_t gemm_axis_at(GemmAxis axis, size_t index)
{
    return axis.offsets ? axis.offsets[index] : index * axis.stride;
}

/* How far column `column` is from the start of its row, when panels are `panel` floats apart.
 * A row-major matrix has panel == PANEL. */
static inline size_t panel_at(size_t panel, size_t column)
{
    return column / PANEL * panel + column % PANEL;
}

enum { RULE_SLOTS = 3 }; /* arrays that an optimizer's rule may keep beside each weight */

/* `count` cache lines, `stride` floats apart. */
typedef struct LineRun {
    const float *first;
    size_t stride, count;
} LineRun;

/* Runs of lines to fetch, in order. */
typedef struct Prefetch {
    const LineRun *runs;
    size_t count;
    size_t lines_done; /* of the first run */
} Prefetch;

/* A general matrix multiplication, C = relu(A B + bias + C), in which relu, bias and the old C are
 * optional. In BLAS's terms, rows is M, columns is N, depth is K, alpha is 1 and beta is 0 or 1.
 *
 *   A [rows, depth]     A(i, k) = a[gemm_axis_at(a_rows, i) + gemm_axis_at(a_depth, k)]
 *   B [depth, columns]  B(k, j) = b[k * b_stride + panel_at(b_panel, j)]
 *   C [rows, columns]   C(i, j) = c[gemm_axis_at(c_rows, i) + panel_at(c_panel, j)]
 *
 * A zero in A may be skipped, so 0 * infinity need not give NaN.
 */
typedef struct Gemm {
    size_t rows, columns, depth; /* any may be 0 */
    const float *a;
    GemmAxis a_rows, a_depth;
    const float *b;
    size_t b_stride, b_panel;
    bool b_padded;   /* promises that B's rows may be read to the end of their last panel */
    bool rows_apart; /* how a row of C rounds must not depend on the zeros in other rows of A */
    float *c;
    GemmAxis c_rows;
    size_t c_panel;
    const float *bias; /* [columns], added to each row */
    bool accumulate;   /* add to C; its rows may then overlap */
    Rectifier relu;
    /* Each is laid out as C, or is null. */
    const float *addend; /* added in place of the old C, so not with `accumulate` */
    const float *gate;   /* C becomes 0 wherever this is not positive: a ReLU's gradient */
    Prefetch prefetch;   /* a hint: memory to fetch while the arithmetic runs */
} Gemm;

/* So many gemms of one shape, in order. Each A, B and C is so many floats past the one before; the
 * rest is the same for all. */
typedef struct GemmBatch {
    size_t count, a_step, b_step, c_step;
} GemmBatch;

static inline Gemm gemm_of_batch(const Gemm *first, GemmBatch batch, size_t index)
{
    Gemm gemm = *first;
    gemm.a += index * batch.a_step;
    gemm.b += index * batch.b_step;
    gemm.c += index * batch.c_step;
    return gemm;
}

/* The gradients of a Dense layer that follows a batch normalization, x * scale + shift, without
 * forming that input. W is the packed kernel, D the gradient of the layer's output, H = x^T D and
 * s (`sums`) the sums of D's columns. For each row k and column j:
 *
 *   G(k, j) = scale[k] H(k, j) + shift[k] s[j]    the gradient of W
 *   moments[k] += W(k, j) H(k, j)                 the gradient of scale
 *   totals[k] += W(k, j) s[j]                     the gradient of shift
 *
 * W, H and G are [rows, panels * PANEL], with rows PANEL floats apart. G may be H. */
typedef struct BnDenseGradient {
    size_t rows, panels;
    const float *w, *h;
    float *g;
    size_t w_panel, h_panel; /* floats from one panel to the next; G has H's */
    const float *sums, *scale, *shift;
    float *moments, *totals;
} BnDenseGradient;

typedef enum ActivationFn {
    FN_LINEAR,
    FN_RELU,
    FN_SIGMOID,
    FN_TANH,
    FN_ELU,
    FN_GELU,
    FN_SELU,
    FN_SOFTPLUS,
    FN_RELU6,
    FN_HARD_SIGMOID, /* 0.2 x + 0.5 within [0, 1], as in tf.keras */
    FN_HARD_SWISH,   /* x relu6(x + 3) / 6 */
    FN_SWISH,
} ActivationFn;

/* selu(x) = SELU_SCALE x above zero, and SELU_FLOOR (1 - e^x) below. */
#define SELU_SCALE 1.0507009873554805F
#define SELU_FLOOR (-1.7580993408473768F)

/* Whether an activation's derivative can be computed from its output, or else needs its input. */
static inline bool activation_slope_from_output(ActivationFn function)
{
    return function != FN_GELU && function != FN_SOFTPLUS && function != FN_SWISH &&
           function != FN_HARD_SIGMOID && function != FN_HARD_SWISH;
}

/* One step of a recurrent cell (cells.h), on a row for each sample. Going back, each matrix holds
 * gradients: the gates' are written, and those of h and c are taken back to before the step, except
 * for what passes through the recurrent products. */
typedef struct CellStep {
    CellStage stage;
    ActivationFn activation, recurrent_activation;
    Matrix state, carry; /* [rows, units], changed in place */
    /* The two parts of the gates, [rows, gates * units]. Their gradients are equal but for
     * CELL_GRU, so the other stages write only the input's. */
    Matrix input, recurrent;
    float *const *slopes; /* [slopes * units] for each row; null at inference */
} CellStep;

/* A matrix read with `center` [columns] subtracted from each row. A null center is zero. */
typedef struct CenteredMatrix {
    Matrix block;
    const float *center;
} CenteredMatrix;

/* relu(x * scale + shift + extra * extra_scale), with factors [columns]. All but x and scale are
 * optional; a missing extra_scale is 1. */
typedef struct Affine {
    CenteredMatrix x;
    const float *scale, *shift;
    Matrix extra;
    const float *extra_scale;
    Rectifier relu;
} Affine;

/* sums[j] and products[j] get the sums over i of a(i, j) and of a(i, j) * b(i, j), in one pass. If
 * `gate` has data, it is the output of `relu`. Then a counts as 0 wherever that clamped, and is
 * written so to `gated`. */
typedef struct ColumnMoments {
    CenteredMatrix a, b;
    Matrix gate, gated;
    Rectifier relu;
    float *sums, *products;
} ColumnMoments;

/* One spatial axis of a pooling or convolution window. */
typedef struct WindowAxis {
    size_t in, out;      /* the lengths of the input and the output */
    size_t size, stride; /* the window's */
    size_t before;       /* padding in front of the image */
} WindowAxis;

/* The window at output index `place` covers the input indices [window_first, window_end). */
static inline size_t window_first(WindowAxis axis, size_t place)
{
    return size_max(place * axis.stride, axis.before) - axis.before;
}

static inline size_t window_end(WindowAxis axis, size_t place)
{
    return size_min(place * axis.stride + axis.size - axis.before, axis.in);
}

/* One image, [down.in, across.in, channels], pooled to [down.out, across.out, channels]. */
typedef struct Pooling {
    WindowAxis down, across;
    size_t channels;
} Pooling;

static inline bool windows_overlap(Pooling pooling)
{
    return pooling.down.size > pooling.down.stride || pooling.across.size > pooling.across.stride;
}

/* One term of add_scaled_rows: `factor` times the row that begins `offset` floats from a base. */
typedef struct ScaledRow {
    uint32_t offset;
    float factor;
} ScaledRow;

/* Element i is kept if a hash of `key` and first + i is at least `threshold`. */
typedef struct DropoutMask {
    uint64_t key;
    uint32_t first, threshold;
    float scale;
} DropoutMask;

/* That hash, on one uint32_t or a vector of them: MurmurHash3's finalizer, with half of the key
 * going in before each of its rounds. */
#define DROPOUT_HASH(bits, key)                                                   \
    do {                                                                          \
        (bits) += (uint32_t)(key);                                                \
        (bits) = ((bits) ^ (bits) >> 16) * 0x85EBCA6BU + (uint32_t)((key) >> 32); \
        (bits) = ((bits) ^ (bits) >> 13) * 0xC2B2AE35U;                           \
        (bits) ^= (bits) >> 16;                                                   \
    } while (0)

/* A softmax is exp(x - max) / sum. */
typedef struct SoftmaxScale {
    float max;
    double sum;
} SoftmaxScale;

/* One head of attention on one sample: y = dropout(softmax(Q K' / sqrt(key_dim) + M)) V.
 *
 * M is 0 where a query sees a key, and else ATTENTION_MASKED. As in Keras it is added in float32,
 * where it swallows an ordinary score. So a query that sees no key weighs all of them alike, later
 * ones included, and its scores still have their gradient. */
typedef struct AttentionHead {
    Matrix query;                       /* [queries, key_dim] */
    Matrix key;                         /* [keys, key_dim]; neither is 0 */
    Matrix value;                       /* [keys, value_dim] */
    const float *query_mask, *key_mask; /* 1 or 0 for each; null for all ones */
    bool causal;                        /* query i sees no key after key i */
    DropoutMask dropout;                /* none if its threshold is 0 */
    float *scratch;                     /* attention_scratch floats */
} AttentionHead;

#define ATTENTION_MASKED (-1e9F)

/* That of y is read, and the others are written. */
typedef struct AttentionGradients {
    Matrix y, query, key, value;
} AttentionGradients;

static inline DropoutMask attention_dropout(const AttentionHead *head, size_t query)
{
    DropoutMask mask = head->dropout;
    mask.first = (uint32_t)(query * head->key.rows);
    return mask;
}

enum { ATTENTION_TILE = 32 }; /* queries whose weights exist at one time */

/* An odd number of panels, so that the rows of a matrix use all the sets of the cache. */
static inline size_t attention_stride(size_t columns)
{
    return (divide_up(columns, PANEL) | 1) * PANEL;
}

/* Room for two tiles of weights, and for the keys and the values: copied, transposed, and their
 * gradients. */
static inline size_t attention_scratch(size_t keys, size_t key_dim, size_t value_dim)
{
    size_t along_keys = size_mul(2 * ATTENTION_TILE + key_dim + value_dim, attention_stride(keys));
    size_t by_key = size_mul(keys, 2 * attention_stride(key_dim) + attention_stride(value_dim));
    return size_add(along_keys, by_key);
}

typedef enum UpdateRule {
    RULE_SGD,
    RULE_ADAM,
    RULE_NADAM,
    RULE_ADAGRAD,
    RULE_ADADELTA,
    RULE_LION,
    RULE_RMSPROP,
} UpdateRule;

/* One optimizer step. The gradient g first becomes
 *
 *   clamp((g + l1 sign(w) + 2 l2 w) * scale, -limit, limit)
 *
 * and the weight w becomes w - w * shrink; then the rule applies. */
typedef struct Update {
    float l1, l2, scale;
    float limit; /* 0 for none */
    float shrink;
    UpdateRule rule;
    float rate;           /* for Adam and Nadam, with the bias correction in it */
    float gradient_rate;  /* Nadam's on g itself, where `rate` is on its mean */
    float gain_1, gain_2; /* 1 - beta, for the averages of g and of its square */
    float epsilon, momentum;
    bool nesterov;
} Update;

/* Parallel arrays. A slot is null if the rule's variant has no use for it:
 *
 *   SGD      momentum
 *   Adam     mean of g,    mean of g * g,  its maximum (amsgrad)
 *   Nadam    mean of g,    mean of g * g
 *   Adagrad                sum of g * g
 *   Adadelta mean of the squared steps, mean of g * g
 *   Lion     mean of g, by gain_2
 *   RMSprop  momentum,     mean of g * g,  mean of g (centered)
 */
typedef struct UpdateSlice {
    float *weights;
    const float *gradient;
    float *slots[RULE_SLOTS];
    size_t count;
} UpdateSlice;

typedef struct Kernels {
    const char *name;
    bool packs; /* its gemm wants weight matrices packed: stored panel by panel */

    void (*gemm)(const Gemm *gemm);
    void (*gemm_batch)(const Gemm *first, GemmBatch batch); /* with no addend or gate */
    void (*bn_dense_gradient)(const BnDenseGradient *gradient);
    /* `out` is [x.columns, x.rows]. */
    void (*transpose)(Matrix out, Matrix x);

    void (*u8_to_f32)(float *out, const uint8_t *x, size_t count);
    void (*rescale)(Matrix out, Matrix x, float scale, float offset);
    void (*add)(Matrix out, Matrix a, Matrix b);
    void (*multiply)(Matrix out, Matrix a, Matrix b);
    /* y = x * scale where the mask keeps an element, and else 0. A null x is all ones. */
    void (*dropout)(float *y, const float *x, size_t count, DropoutMask mask);
    void (*activation)(ActivationFn function, Matrix y, Matrix x);
    /* dx = dy * f'. `at` is the activation's output or input: see activation_slope_from_output. */
    void (*activation_backward)(ActivationFn function, Matrix dx, Matrix dy, Matrix at);
    /* y = f(x) and slope = f'(x), which share most of their work. */
    void (*activation_with_slope)(ActivationFn function, Matrix y, Matrix slope, Matrix x);
    void (*cell)(const CellStep *step);
    void (*cell_backward)(const CellStep *step);

    /* Over one row, which is not empty. y may be x or null, and dx = y (dy - <dy, y>) may be dy. */
    SoftmaxScale (*softmax)(float *y, const float *x, size_t count);
    void (*softmax_backward)(float *dx, const float *dy, const float *y, size_t count);

    /* For each row i: rstd[i] = 1 / sqrt(variance + epsilon), and z = (x - mean) rstd[i]. */
    void (*standardize)(Matrix z, float *rstd, Matrix x, float epsilon);
    /* dx = (dz - mean(dz) - z mean(dz z)) rstd[i] */
    void (*standardize_backward)(Matrix dx, Matrix dz, Matrix z, const float *rstd);

    /* y is [queries, value_dim]. */
    void (*attention)(const AttentionHead *head, Matrix y);
    void (*attention_backward)(const AttentionHead *head, const AttentionGradients *gradients);

    void (*affine)(Matrix out, const Affine *affine);
    void (*column_moments)(const ColumnMoments *moments);
    /* sums[j] = scale * the sum over i of a(i, j) * b(i, j), or of a(i, j) if b has no data. */
    void (*column_sums)(float *sums, CenteredMatrix a, CenteredMatrix b, float scale,
                        bool accumulate);

    /* maxima[j] = the largest x(i, j), or NaN if one is. x has at least one row. */
    void (*column_maxima)(float *maxima, Matrix x);
    /* The rows that reach a column's maximum share dy[j] equally, and the others get 0. */
    void (*column_maxima_backward)(Matrix dx, const float *dy, Matrix x, const float *maxima);

    /* Unless it is null, `winners` gets the pixel, row by row, of each window's first maximum. */
    void (*max_pool)(const Pooling *pooling, float *y, uint32_t *winners, const float *x);
    /* Sets dx to the sum of the dy that each pixel won. */
    void (*max_unpool)(const Pooling *pooling, float *dx, const uint32_t *winners, const float *dy);
    /* y = the sum, or the mean, of each window's pixels. */
    void (*sum_pool)(const Pooling *pooling, float *y, const float *x, bool mean);
    /* Its transpose: sets each pixel of x to its part of the y of the windows that cover it. */
    void (*sum_unpool)(const Pooling *pooling, float *x, const float *y, bool mean);
    /* A sum of AXPYs: for each term, out(i, j) += factor * base[offset + i * stride + j]. */
    void (*add_scaled_rows)(Matrix out, const float *base, size_t stride, const ScaledRow *rows,
                            size_t count);

    void (*depthwise)(const Depthwise *product);

    void (*winograd_window)(const WinogradTile *tile);
    void (*winograd_evaluate)(const WinogradTile *tile);
    void (*winograd_combine)(const WinogradTile *tile);

    /* BLAS's sdot and sasum, on contiguous vectors. */
    float (*dot)(const float *a, const float *b, size_t count);
    float (*sum_magnitudes)(const float *x, size_t count);
    /* The sum of (g + l1 sign(w) + 2 l2 w) squared. */
    float (*gradient_squares)(const float *g, const float *w, size_t count, float l1, float l2);
    /* Returns whether `limit` changed any element. */
    bool (*update)(const Update *update, const UpdateSlice *slice);
} Kernels;

/* The set called `name`, or with null or "" the fastest that this machine can run. */
const Kernels *kernels_choose(const char *name, Error *error);

/* The fastest that needs no other library. */
const Kernels *kernels_standalone(void);

/* The name of the index'th set that this CPU can run, fastest first; null past the last. */
const char *kernels_available(size_t index);

/* The BLAS library's own description, or why it cannot be loaded. */
ShortText kernels_blas_name(void);

/* Makes the calling thread treat denormal numbers as zero, and returns the mode to go back to.
 * Weight decay drives unused weights into them, where arithmetic is many times slower. */
uint64_t denormals_flush(void);
void denormals_restore(uint64_t mode);
