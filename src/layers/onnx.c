#include "layers/onnx.h"

#include "ops/shape/broadcast.h"

OnnxValue *onnx_weight_or(Onnx *onnx, const Layer *layer, const char *role, Shape shape, float fill)
{
    const Weight *weight = layer_weight(layer, role);
    float *numbers;
    OnnxValue *tensor = onnx_tensor(onnx, role, shape, &numbers);
    if (weight)
        layout_export(&weight->layout, weight->data, numbers);
    else
        for (size_t i = 0, count = shape_size(shape); i < count; i++)
            numbers[i] = fill;
    return tensor;
}

OnnxValue *onnx_weight(Onnx *onnx, const Layer *layer, const char *role)
{
    const Weight *weight = layer_weight(layer, role);
    return weight ? onnx_weight_or(onnx, layer, role, weight->shape, 0) : NULL;
}

OnnxValue *onnx_conv_kernel(Onnx *onnx, const Layer *layer, const char *role)
{
    const Weight *kernel = layer_weight(layer, role);
    size_t axes = kernel->shape.rank - 2;
    size_t out = kernel->layout.columns;
    size_t in = kernel->shape.dims[axes] * kernel->shape.dims[axes + 1] / out;
    Shape shape = {.rank = kernel->shape.rank, .dims = {out, in}};
    memcpy(shape.dims + 2, kernel->shape.dims, axes * sizeof *shape.dims);
    float *next;
    OnnxValue *tensor = onnx_tensor(onnx, kernel->role, shape, &next);
    for (size_t b = 0; b < out; b++)
        for (size_t a = 0; a < in; a++)
            for (size_t row = a; row < kernel->layout.rows; row += in)
                *next++ = kernel->data[layout_at(&kernel->layout, row, b)];
    return tensor;
}

/* A copy, since a layer that does nothing returns the value of the one before it. */
OnnxValue *onnx_with_mask(const Layer *layer, OnnxValue *y, OnnxValue *mask)
{
    if (y->mask == mask)
        return y;
    OnnxValue *copy = pool_copy(layer->pool, y, sizeof *y);
    copy->mask = mask;
    return copy;
}

OnnxValue *onnx_differs(Onnx *onnx, OnnxValue *x, double number)
{
    OnnxValue *equal = ONNX_OP(onnx, "Equal", x, onnx_scalar(onnx, number));
    OnnxValue *differs = ONNX_OP(onnx, "Cast", ONNX_OP(onnx, "Not", equal));
    onnx_set_int(onnx, "to", ONNX_FLOAT);
    return differs;
}

OnnxValue *onnx_mask(Onnx *onnx, OnnxValue *x, double padding)
{
    OnnxValue *differs = onnx_differs(onnx, onnx_channels_last(onnx, x), padding);
    OnnxValue *mask = ONNX_OP(onnx, "ReduceMax", differs);
    onnx_set_ints(onnx, "axes", INTEGERS((int64_t)x->rank));
    onnx_set_int(onnx, "keepdims", 0);
    mask->rank--;
    return mask;
}

OnnxValue *onnx_broadcast(Onnx *onnx, OnnxValue *x, Shape from, Shape to)
{
    if (shape_equal(from, to))
        return x;
    int64_t extents[MAX_RANK];
    for (size_t axis = 0; axis < to.rank; axis++)
        extents[axis] = (int64_t)to.dims[axis];
    x = onnx_reshape(onnx, x, shape_with_rank(from, to.rank));
    return ONNX_OP(onnx, "Expand", x, onnx_integers(onnx, (OnnxIntegers){extents, to.rank}));
}

/* x (1 + erf(x / sqrt 2)) / 2 */
static OnnxValue *gelu_to_onnx(Onnx *onnx, OnnxValue *x)
{
    OnnxValue *y = ONNX_OP(onnx, "Div", x, onnx_scalar(onnx, M_SQRT2));
    y = ONNX_OP(onnx, "Erf", y);
    y = ONNX_OP(onnx, "Add", y, onnx_scalar(onnx, 1));
    y = ONNX_OP(onnx, "Mul", x, y);
    return ONNX_OP(onnx, "Mul", y, onnx_scalar(onnx, 0.5));
}

OnnxValue *onnx_activation(Onnx *onnx, Activation activation, OnnxValue *x)
{
    switch (activation) {
    case ACTIVATION_LINEAR:
        break;
    case ACTIVATION_RELU:
        return ONNX_OP(onnx, "Relu", x);
    case ACTIVATION_SIGMOID:
        return ONNX_OP(onnx, "Sigmoid", x);
    case ACTIVATION_TANH:
        return ONNX_OP(onnx, "Tanh", x);
    case ACTIVATION_SOFTMAX:
        return ONNX_OP(onnx, "Softmax", onnx_channels_last(onnx, x));
    case ACTIVATION_ELU:
        return ONNX_OP(onnx, "Elu", x);
    case ACTIVATION_SELU:
        return ONNX_OP(onnx, "Selu", x);
    case ACTIVATION_SOFTPLUS:
        return ONNX_OP(onnx, "Softplus", x);
    case ACTIVATION_GELU:
        return gelu_to_onnx(onnx, x);
    case ACTIVATION_SWISH:
    case ACTIVATION_SILU:
        return ONNX_OP(onnx, "Mul", x, ONNX_OP(onnx, "Sigmoid", x));
    case ACTIVATION_RELU6:
        return ONNX_OP(onnx, "Clip", x, onnx_scalar(onnx, 0), onnx_scalar(onnx, 6));
    case ACTIVATION_HARD_SIGMOID:
        return ONNX_OP(onnx, "HardSigmoid", x);
    case ACTIVATION_HARD_SWISH:
    case ACTIVATION_HARD_SILU:
        return ONNX_OP(onnx, "HardSwish", x);
    }
    return x;
}

/* By sizes, because a scale such as 7/3 may be rounded to give a pixel too few. */
OnnxValue *onnx_resize(Onnx *onnx, OnnxValue *x, Interpolation interpolation, Shape to)
{
    x = onnx_channels_first(onnx, x);
    OnnxValue *sizes = ONNX_OP(onnx, "Shape", x);
    onnx_set_int(onnx, "end", 1);
    int64_t extents[MAX_RANK];
    for (size_t axis = 0; axis < to.rank; axis++)
        extents[(axis + 1) % to.rank] = (int64_t)to.dims[axis];
    sizes = ONNX_OP(onnx, "Concat", sizes, onnx_integers(onnx, (OnnxIntegers){extents, to.rank}));
    onnx_set_int(onnx, "axis", 0);
    OnnxValue *y = ONNX_OP(onnx, "Resize", x, NULL, NULL, sizes);
    onnx_set_text(onnx, "mode", interpolation == INTERPOLATION_BILINEAR ? "linear" : "nearest");
    return y;
}

/* Runtimes disagree on which pixel is nearest when two are, so the model lists them. */
static OnnxValue *gather_nearest(Onnx *onnx, OnnxValue *x, size_t axis, Span window, size_t count)
{
    MemoryPool pool = {0};
    int64_t *places = pool_alloc(&pool, count, sizeof *places);
    for (size_t i = 0; i < count; i++)
        places[i] = (int64_t)resize_nearest(window, count, i);
    OnnxValue *y = ONNX_OP(onnx, "Gather", x, onnx_integers(onnx, (OnnxIntegers){places, count}));
    onnx_set_int(onnx, "axis", onnx_axis(x, axis));
    pool_free(&pool);
    return y;
}

OnnxValue *onnx_resize_part(Onnx *onnx, OnnxValue *x, Resize resize, Shape to)
{
    if (resize.interpolation == INTERPOLATION_NEAREST) {
        x = gather_nearest(onnx, x, 0, resize.rows, to.dims[0]);
        return gather_nearest(onnx, x, 1, resize.columns, to.dims[1]);
    }
    int64_t top = (int64_t)resize.rows.first, bottom = top + (int64_t)resize.rows.count;
    int64_t left = (int64_t)resize.columns.first, right = left + (int64_t)resize.columns.count;
    OnnxValue *starts = onnx_integers(onnx, INTEGERS(top, left));
    OnnxValue *ends = onnx_integers(onnx, INTEGERS(bottom, right));
    OnnxValue *axes = onnx_integers(onnx, INTEGERS(onnx_axis(x, 0), onnx_axis(x, 1)));
    OnnxValue *part = ONNX_OP(onnx, "Slice", x, starts, ends, axes);
    return onnx_resize(onnx, part, INTERPOLATION_BILINEAR, to);
}

OnnxValue *onnx_identity(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    (void)onnx;
    (void)layer;
    return inputs[0];
}
