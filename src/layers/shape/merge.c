/* Add, Subtract, Average and Multiply. As in Keras, an input's axes of length 1 stretch to fit the
 * others. */
#include "graph/autodiff.h"
#include "layers/masks.h"
#include "layers/onnx.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/shape/broadcast.h"

static bool build(Layer *layer, Error *error)
{
    for (size_t i = 1; i < layer->input_count; i++) {
        const Layer *input = layer->inputs[i];
        size_t rank = size_max(layer->shape.rank, input->shape.rank);
        Shape all = shape_with_rank(layer->shape, rank), next = shape_with_rank(input->shape, rank);
        for (size_t axis = 0; axis < rank; axis++) {
            if (all.dims[axis] != next.dims[axis] && size_min(all.dims[axis], next.dims[axis]) > 1)
                return fail_layer(error, layer, "from",
                                  "'%s' is %s, but '%s' is %s; give them one shape",
                                  layer->inputs[i - 1]->name, format_shape(layer->shape).text,
                                  input->name, format_shape(input->shape).text);
            all.dims[axis] = size_max(all.dims[axis], next.dims[axis]);
        }
        layer->shape = all;
    }
    layer->masked = layer_reads_mask(layer);
    return true;
}

static Value *combine(Graph *graph, const Layer *layer, LayerCall *call,
                      Value *(*emit)(Graph *, Value *, Value *))
{
    call->mask = emit_common_mask(graph, layer, call);
    Value *result = emit_broadcast(graph, call->inputs[0], layer->shape);
    for (size_t i = 1; i < layer->input_count; i++)
        result = emit(graph, result, emit_broadcast(graph, call->inputs[i], layer->shape));
    return result;
}

/* ONNX lines shapes up from the right, which would take a missing axis for the batch. */
static OnnxValue *combine_in_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs,
                                  const char *op_type)
{
    OnnxValue *result = NULL;
    for (size_t i = 0; i < layer->input_count; i++) {
        OnnxValue *x = inputs[i];
        if (x->rank < layer->shape.rank)
            x = onnx_reshape(onnx, x, shape_with_rank(layer->inputs[i]->shape, layer->shape.rank));
        result = result ? ONNX_OP(onnx, op_type, result, onnx_like(onnx, x, result)) : x;
    }
    return onnx_with_common_mask(onnx, layer, inputs, result);
}

static Interval combined_range(const Layer *layer, Interval (*operation)(Interval, Interval))
{
    Interval range = layer->inputs[0]->range;
    for (size_t i = 1; i < layer->input_count; i++)
        range = operation(range, layer->inputs[i]->range);
    return range;
}

static bool build_add(Layer *layer, Error *error)
{
    layer->affine = true;
    layer->range = combined_range(layer, interval_add);
    return build(layer, error);
}

static Value *lower_add(Graph *graph, const Layer *layer, LayerCall *call)
{
    return combine(graph, layer, call, emit_add);
}

static OnnxValue *add_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    return combine_in_onnx(onnx, layer, inputs, "Add");
}

const LayerType layer_add = {
    .component = {.name = "Add", .help = "The sum of its inputs, element by element."},
    .prefix = "add",
    .merges = true,
    .build = build_add,
    .lower = lower_add,
    .onnx = add_to_onnx,
};

static bool build_multiply(Layer *layer, Error *error)
{
    layer->range = combined_range(layer, interval_multiply);
    return build(layer, error);
}

static Value *lower_multiply(Graph *graph, const Layer *layer, LayerCall *call)
{
    return combine(graph, layer, call, emit_multiply);
}

static OnnxValue *multiply_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    return combine_in_onnx(onnx, layer, inputs, "Mul");
}

const LayerType layer_multiply = {
    .component = {.name = "Multiply", .help = "The product of its inputs, element by element."},
    .prefix = "multiply",
    .merges = true,
    .build = build_multiply,
    .lower = lower_multiply,
    .onnx = multiply_to_onnx,
};

static bool build_subtract(Layer *layer, Error *error)
{
    if (layer->input_count != 2)
        return fail_layer(error, layer, "from", "Subtract takes exactly two inputs");
    layer->affine = true;
    layer->range =
        interval_add(layer->inputs[0]->range, interval_scale(layer->inputs[1]->range, -1));
    return build(layer, error);
}

static Value *emit_subtract(Graph *graph, Value *a, Value *b)
{
    return emit_add(graph, a, emit_rescale(graph, b, -1, 0));
}

static Value *lower_subtract(Graph *graph, const Layer *layer, LayerCall *call)
{
    return combine(graph, layer, call, emit_subtract);
}

static OnnxValue *subtract_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    return combine_in_onnx(onnx, layer, inputs, "Sub");
}

const LayerType layer_subtract = {
    .component = {.name = "Subtract",
                  .help = "Its first input less its second, element by element."},
    .prefix = "subtract",
    .merges = true,
    .build = build_subtract,
    .lower = lower_subtract,
    .onnx = subtract_to_onnx,
};

static bool build_average(Layer *layer, Error *error)
{
    layer->affine = true;
    layer->range = combined_range(layer, interval_hull);
    return build(layer, error);
}

static Value *lower_average(Graph *graph, const Layer *layer, LayerCall *call)
{
    return emit_rescale(graph, lower_add(graph, layer, call), 1 / (float)layer->input_count, 0);
}

static OnnxValue *average_to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    OnnxValue *sum = add_to_onnx(onnx, layer, inputs);
    OnnxValue *mean = ONNX_OP(onnx, "Div", sum, onnx_scalar(onnx, (double)layer->input_count));
    return onnx_with_mask(layer, mean, sum->mask);
}

const LayerType layer_average = {
    .component = {.name = "Average", .help = "The mean of its inputs, element by element."},
    .prefix = "average",
    .merges = true,
    .build = build_average,
    .lower = lower_average,
    .onnx = average_to_onnx,
};
