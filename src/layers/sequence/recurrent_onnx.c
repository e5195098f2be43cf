/* ONNX's recurrent ops know only of padding at the end. So under a mask the steps that count are
 * moved to the front, the op runs over all steps, and each step then looks up its output by how
 * many steps have counted so far. Tensors here are [steps, batch, ...], as the ops want them. */
#include "layers/sequence/recurrent_onnx.h"

/* The ops' name for a function, if they have it, and the alpha and beta that it takes. */
typedef struct OnnxCellFunction {
    const char *name;
    bool has_alpha, has_beta;
    float alpha, beta;
} OnnxCellFunction;

static OnnxCellFunction cell_function(ActivationFn function)
{
    static const OnnxCellFunction functions[] = {
        [FN_LINEAR] = {.name = "Affine", .has_alpha = true, .has_beta = true, .alpha = 1},
        [FN_RELU] = {.name = "Relu"},
        [FN_SIGMOID] = {.name = "Sigmoid"},
        [FN_TANH] = {.name = "Tanh"},
        [FN_ELU] = {.name = "Elu", .has_alpha = true, .alpha = 1},
        [FN_SOFTPLUS] = {.name = "Softplus"},
        [FN_HARD_SIGMOID] = {.name = "HardSigmoid",
                             .has_alpha = true,
                             .has_beta = true,
                             .alpha = 0.2F,
                             .beta = 0.5F},
    };
    return function < COUNT_OF(functions) ? functions[function] : (OnnxCellFunction){0};
}

bool direction_has_onnx_form(CellDirection direction)
{
    return cell_function(direction.recurrence.activation).name &&
           cell_function(direction.recurrence.recurrent_activation).name;
}

static void set_activations(Onnx *onnx, Recurrence recurrence)
{
    enum { MOST = 3 };
    float alphas[MOST], betas[MOST];
    const char *names[MOST];
    size_t count = 0, alpha_count = 0, beta_count = 0;
    size_t wanted = recurrence.kind == KIND_SIMPLE ? 1 : recurrence.kind == KIND_LSTM ? 3 : 2;
    for (; count < wanted; count++) {
        bool of_gates = count == 0 && recurrence.kind != KIND_SIMPLE;
        OnnxCellFunction function =
            cell_function(of_gates ? recurrence.recurrent_activation : recurrence.activation);
        names[count] = function.name;
        if (function.has_alpha)
            alphas[alpha_count++] = function.alpha;
        if (function.has_beta)
            betas[beta_count++] = function.beta;
    }
    onnx_set_texts(onnx, "activations", names, count);
    if (alpha_count)
        onnx_set_floats(onnx, "activation_alpha", alphas, alpha_count);
    if (beta_count)
        onnx_set_floats(onnx, "activation_beta", betas, beta_count);
}

/* The column of Keras's weights that ONNX has at `index`. */
static size_t keras_column(CellDirection direction, size_t index)
{
    static const size_t lstm[] = {LSTM_INPUT, LSTM_OUTPUT, LSTM_FORGET, LSTM_CANDIDATE};
    size_t units = (size_t)direction.options->units;
    if (direction.recurrence.kind != KIND_LSTM)
        return index;
    return lstm[index / units] * units + index % units;
}

static const Weight *weight_of(const Layer *layer, CellDirection direction, const char *role)
{
    return layer_weight(layer, short_printf("%s%s", direction.prefix, role).text);
}

static OnnxValue *transposed_kernel(Onnx *onnx, CellDirection direction, const Weight *kernel)
{
    const Layout *layout = &kernel->layout;
    float *next;
    OnnxValue *tensor =
        onnx_tensor(onnx, kernel->role, SHAPE(1, layout->columns, layout->rows), &next);
    for (size_t j = 0; j < layout->columns; j++)
        for (size_t i = 0; i < layout->rows; i++)
            *next++ = kernel->data[layout_at(layout, i, keras_column(direction, j))];
    return tensor;
}

/* The input's bias and then the recurrent one, which is zero if the layer has none. */
static OnnxValue *joined_biases(Onnx *onnx, CellDirection direction, const Weight *bias)
{
    if (!bias)
        return NULL;
    const Layout *layout = &bias->layout;
    float *next;
    OnnxValue *tensor = onnx_tensor(onnx, bias->role, SHAPE(1, 2 * layout->columns), &next);
    for (size_t i = 0; i < layout->rows; i++)
        for (size_t j = 0; j < layout->columns; j++)
            *next++ = bias->data[layout_at(layout, i, keras_column(direction, j))];
    return tensor;
}

static OnnxValue *every_state(Onnx *onnx, const Layer *layer, CellDirection direction, OnnxValue *x)
{
    static const char *const ops[] = {[KIND_SIMPLE] = "RNN",
                                      [KIND_LSTM] = "LSTM",
                                      [KIND_GRU] = "GRU",
                                      [KIND_GRU_RESET_BEFORE] = "GRU"};
    CellKind kind = direction.recurrence.kind;
    OnnxValue *w = transposed_kernel(onnx, direction, weight_of(layer, direction, "kernel"));
    OnnxValue *r =
        transposed_kernel(onnx, direction, weight_of(layer, direction, "recurrent_kernel"));
    OnnxValue *b = joined_biases(onnx, direction, weight_of(layer, direction, "bias"));
    OnnxValue *y = ONNX_OP(onnx, ops[kind], x, w, r, b);
    onnx_set_int(onnx, "hidden_size", direction.options->units);
    set_activations(onnx, direction.recurrence);
    if (kind == KIND_GRU)
        onnx_set_int(onnx, "linear_before_reset", 1);
    return ONNX_OP(onnx, "Squeeze", y, onnx_integers(onnx, INTEGERS(1)));
}

static OnnxValue *swap_steps_and_batch(Onnx *onnx, OnnxValue *x)
{
    x = ONNX_OP(onnx, "Transpose", x);
    onnx_set_ints(onnx, "perm", INTEGERS(1, 0, 2));
    return x;
}

static OnnxValue *slice_steps(Onnx *onnx, OnnxValue *x, int64_t start, int64_t end, int64_t stride)
{
    OnnxValue *starts = onnx_integers(onnx, INTEGERS(start));
    OnnxValue *ends = onnx_integers(onnx, INTEGERS(end));
    OnnxValue *axes = onnx_integers(onnx, INTEGERS(0));
    return ONNX_OP(onnx, "Slice", x, starts, ends, axes, onnx_integers(onnx, INTEGERS(stride)));
}

static OnnxValue *reverse_steps(Onnx *onnx, OnnxValue *x)
{
    return slice_steps(onnx, x, -1, INT64_MIN, -1);
}

static OnnxValue *in_reading_order(Onnx *onnx, CellDirection direction, OnnxValue *x)
{
    x = swap_steps_and_batch(onnx, x);
    return direction.recurrence.backwards ? reverse_steps(onnx, x) : x;
}

/* Whole numbers [steps, batch, 1] as indices [steps, batch, width]. */
static OnnxValue *as_indices(Onnx *onnx, OnnxValue *numbers, size_t width)
{
    OnnxValue *indices = ONNX_OP(onnx, "Cast", numbers);
    onnx_set_int(onnx, "to", ONNX_INT64);
    return ONNX_OP(onnx, "Expand", indices, onnx_integers(onnx, INTEGERS(1, 1, (int64_t)width)));
}

/* A step that counts goes to counted - 1. A masked one goes further by the number of steps from it
 * to the end, which fills the other places from the back. */
static OnnxValue *move_to_front(Onnx *onnx, OnnxValue *x, Shape shape, OnnxValue *mask,
                                OnnxValue *counted)
{
    size_t steps = shape.dims[0];
    float *numbers;
    OnnxValue *remaining = onnx_tensor(onnx, "remaining_steps", SHAPE(steps, 1, 1), &numbers);
    for (size_t step = 0; step < steps; step++)
        numbers[step] = (float)(steps - step);
    OnnxValue *one = onnx_scalar(onnx, 1), *places = ONNX_OP(onnx, "Sub", one, mask);
    places = ONNX_OP(onnx, "Mul", places, remaining);
    places = ONNX_OP(onnx, "Add", places, counted);
    places = ONNX_OP(onnx, "Sub", places, one);
    return ONNX_OP(onnx, "ScatterElements", x, as_indices(onnx, places, shape.dims[1]), x);
}

static OnnxValue *every_masked_output(Onnx *onnx, const Layer *layer, CellDirection direction,
                                      OnnxValue *x, OnnxValue *mask)
{
    mask = ONNX_OP(onnx, "Unsqueeze", mask, onnx_integers(onnx, INTEGERS(2)));
    mask = in_reading_order(onnx, direction, mask);
    OnnxValue *axis = ONNX_OP(onnx, "Squeeze", onnx_integers(onnx, INTEGERS(0)));
    OnnxValue *counted = ONNX_OP(onnx, "CumSum", mask, axis);
    x = move_to_front(onnx, x, layer->inputs[0]->shape, mask, counted);

    /* With a step of zeros in front, state n is the one after n steps. */
    OnnxValue *states = every_state(onnx, layer, direction, x);
    states = ONNX_OP(onnx, "Pad", states, onnx_integers(onnx, INTEGERS(1, 0, 0, 0, 0, 0)));
    if (direction.recurrence.zeroes)
        counted = ONNX_OP(onnx, "Mul", counted, mask);
    OnnxValue *indices = as_indices(onnx, counted, (size_t)direction.options->units);
    return ONNX_OP(onnx, "GatherElements", states, indices);
}

OnnxValue *direction_to_onnx(Onnx *onnx, const Layer *layer, CellDirection direction, OnnxValue *x)
{
    OnnxValue *mask = x->mask;
    x = in_reading_order(onnx, direction, onnx_channels_last(onnx, x));
    OnnxValue *y = mask ? every_masked_output(onnx, layer, direction, x, mask)
                        : every_state(onnx, layer, direction, x);
    if (direction.recurrence.sequences)
        return swap_steps_and_batch(onnx, direction.recurrence.flips ? reverse_steps(onnx, y) : y);
    y = slice_steps(onnx, y, -1, INT64_MAX, 1);
    return ONNX_OP(onnx, "Squeeze", y, onnx_integers(onnx, INTEGERS(0)));
}
