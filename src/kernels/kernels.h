/* The arithmetic. A kernel sees pointers and sizes, runs on the calling thread and allocates
 * nothing. Every set computes the same functions; reference.c is their plainest statement.
 *
 * Nothing needs to be aligned, and nothing outside a stated extent is read or written. An output
 * may be one of the inputs only where the kernel works element by element.
 */
#pragma once

#include "base/text.h"

/* Matrices on the right of a product are read a panel, of this many columns, at a time. */
enum { PANEL = 16 };

/* Element (i, j) is data[i * stride + j]. */
typedef struct Matrix {
    float *data;
    size_t rows, columns, stride;
} Matrix;

static inline float *matrix_row(Matrix block, size_t row)
{
    return block.data + row * block.stride;
}

/* Where the steps along an axis lie: evenly spaced, or as a table says. Tables let a product read
 * the patches of an image, or scatter into them, where they are. */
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

enum { MAX_SLOTS = 3 }; /* arrays that an optimizer keeps beside each weight */

/* Cache lines that will be wanted next: those at each offset from each array. */
typedef struct Prefetch {
    const float *arrays[1 + MAX_SLOTS];
    const uint32_t *offsets;
    size_t count;
} Prefetch;

/* C = A B, then the optional steps in the order below.
 *
 *   A(i, k) = a[gemm_axis_at(a_rows, i) + gemm_axis_at(a_depth, k)]
 *   B(k, j) = b[k * b_stride + panel_at(b_panel, j)]
 *   C(i, j) = c[gemm_axis_at(c_rows, i) + panel_at(c_panel, j)]
 *
 * A zero of A may be skipped, and then makes no NaN of an infinity in B.
 */
typedef struct Gemm {
    size_t rows, columns, depth; /* any may be 0 */
    const float *a;
    GemmAxis a_rows, a_depth;
    const float *b;
    size_t b_stride, b_panel;
    bool b_padded; /* a hint: its rows may be read to the end of their last panel */
    float *c;
    GemmAxis c_rows;
    size_t c_panel;
    const float *bias; /* [columns], added to each row */
    bool accumulate;   /* add to C; its rows may then overlap */
    bool relu;
    Prefetch prefetch; /* a hint: may be fetched while the multipliers are busy */
} Gemm;

/* Part of the gradient of a packed kernel W whose input was x * scale + shift, given H = x'D and
 * the sums s of D's columns. For each row k and column j:
 *
 *   G(k, j) = scale[k] H(k, j) + shift[k] s[j]
 *   moments[k] += W(k, j) H(k, j)
 *   totals[k] += W(k, j) s[j]
 *
 * All three matrices have rows PANEL apart and whole panels. G may be H. */
typedef struct BnDenseGradient {
    size_t rows, panels;
    const float *w, *h;
    float *g;
    size_t w_panel, h_panel; /* G's is H's */
    const float *sums, *scale, *shift;
    float *moments, *totals;
} BnDenseGradient;

typedef enum ActivationFn {
    FN_RELU,
    FN_SIGMOID,
    FN_TANH,
    FN_ELU,
    FN_GELU,
    FN_SWISH,
} ActivationFn;

/* Whether a curve's slope follows from its output; if not, it needs its input. */
static inline bool activation_slope_from_output(ActivationFn curve)
{
    return curve != FN_GELU && curve != FN_SWISH;
}

/* A block with `center` [columns], if that is not null, taken from each row. */
typedef struct CenteredMatrix {
    Matrix block;
    const float *center;
} CenteredMatrix;

/* How a window slides along one axis of an image. */
typedef struct WindowAxis {
    size_t in, out;      /* the image's extent, and how many places the window takes */
    size_t size, stride; /* the window's */
    size_t before;       /* padding in front of the image */
} WindowAxis;

/* The part of the image that the window covers in one place: [first, end). */
static inline size_t window_first(WindowAxis slide, size_t place)
{
    return size_max(place * slide.stride, slide.before) - slide.before;
}

static inline size_t window_end(WindowAxis slide, size_t place)
{
    return size_min(place * slide.stride + slide.size - slide.before, slide.in);
}

/* One image, [down.in, across.in, channels], pooled to [down.out, across.out, channels]. */
typedef struct Pooling {
    WindowAxis down, across;
    size_t channels;
} Pooling;

/* A multiple of a row that lies at `offset`. */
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

typedef enum UpdateRule { RULE_SGD, RULE_ADAM, RULE_RMSPROP } UpdateRule;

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
    float rate;           /* for Adam, with the bias correction in it */
    float gain_1, gain_2; /* 1 - beta, for the averages of g and of its square */
    float epsilon, momentum;
    bool nesterov;
} Update;

/* Parallel arrays. A slot is null if the rule's variant has no use for it:
 *
 *   SGD      momentum
 *   Adam     mean of g,    mean of g * g,  its maximum (amsgrad)
 *   RMSprop  momentum,     mean of g * g,  mean of g (centered)
 */
typedef struct UpdateSlice {
    float *weights;
    const float *gradient;
    float *slots[MAX_SLOTS];
    size_t count;
} UpdateSlice;

typedef struct Kernels {
    const char *name;
    bool packs; /* wants matrices of weights stored panel by panel */

    void (*gemm)(const Gemm *product);
    void (*bn_dense_gradient)(const BnDenseGradient *unfolding);
    void (*transpose)(Matrix out, Matrix x);

    void (*u8_to_f32)(float *out, const uint8_t *x, size_t count);
    void (*rescale)(Matrix out, Matrix x, float scale, float offset);
    void (*add)(Matrix out, Matrix a, Matrix b);
    void (*multiply)(Matrix out, Matrix a, Matrix b);
    /* y = x * scale where an element is kept, and else 0. A null
     * x is 1 throughout. */
    void (*dropout)(float *y, const float *x, size_t count, DropoutMask dropping);
    void (*activation)(ActivationFn curve, Matrix y, Matrix x);
    /* `at` is the curve's output or its input: see activation_slope_from_output. */
    void (*activation_backward)(ActivationFn curve, Matrix dx, Matrix dy, Matrix at);

    /* out = x * scale + shift + extra * extra_scale, with a factor for each column. `shift` and
     * extra.data may be null. */
    void (*affine)(Matrix out, CenteredMatrix x, const float *scale, const float *shift,
                   Matrix extra, const float *extra_scale);
    /* sums[j] = scale * the sum over i of a(i, j) * b(i, j), or of a(i, j) if b has no data. */
    void (*column_sums)(float *sums, CenteredMatrix a, CenteredMatrix b, float scale,
                        bool accumulate);

    /* Unless it is null, `winners` gets the pixel, row by row, of each window's first maximum. */
    void (*max_pool)(const Pooling *pooling, float *y, uint32_t *winners, const float *x);
    /* Sets dx to the sum of the dy that each pixel won. */
    void (*max_unpool)(const Pooling *pooling, float *dx, const uint32_t *winners, const float *dy);
    /* Adds to `out` each multiple of the block of out's size, with rows `stride` apart, that lies
     * at its offset from `base`. */
    void (*add_scaled_rows)(Matrix out, const float *base, size_t stride,
                            const ScaledRow *multiples, size_t count);

    float (*dot)(const float *a, const float *b, size_t count);
    float (*sum_magnitudes)(const float *x, size_t count);
    /* The sum of (g + l1 sign(w) + 2 l2 w) squared. */
    float (*gradient_squares)(const float *g, const float *w, size_t count, float l1, float l2);
    /* Returns whether `limit` changed any element. */
    bool (*update)(const Update *update, UpdateSlice slice);
} Kernels;

/* The set called `name`, or with null or "" the fastest that this machine can run. */
const Kernels *kernels_choose(const char *name, Error *error);

/* The name of the index'th set that this CPU can run, fastest first; null past the last. */
const char *kernels_available(size_t index);

/* The general matrix library's own description, or why it cannot be loaded. */
ShortText kernels_blas_name(void);

/* Makes the calling thread treat denormal numbers as zero, and returns the mode to go back to.
 * Weight decay drives unused weights into them, where arithmetic is many times slower. */
uint64_t denormals_flush(void);
void denormals_restore(uint64_t mode);
