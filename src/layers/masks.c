#include "layers/masks.h"

#include "layers/onnx.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/shape/broadcast.h"
#include "ops/shape/concatenate.h"
#include "ops/shape/mask.h"

/* Nothing equals it, so no position is padding. */
#define NO_PADDING NAN

bool layer_reads_mask(const Layer *layer)
{
    for (size_t i = 0; i < layer->input_count; i++)
        if (layer->inputs[i]->masked)
            return true;
    return false;
}

Value *emit_common_mask(Graph *graph, const Layer *layer, const LayerCall *call)
{
    Value *common = NULL;
    for (size_t i = 0; i < layer->input_count; i++) {
        if (!call->masks[i] || call->masks[i] == common)
            continue;
        Value *mask = emit_broadcast(graph, call->masks[i], shape_without_last(layer->shape));
        common = common ? emit_multiply(graph, common, mask) : mask;
    }
    return common;
}

OnnxValue *onnx_with_common_mask(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs,
                                 OnnxValue *y)
{
    OnnxValue *common = NULL;
    for (size_t i = 0; i < layer->input_count; i++) {
        if (!inputs[i]->mask || inputs[i]->mask == common)
            continue;
        Shape own = shape_without_last(layer->inputs[i]->shape);
        OnnxValue *mask =
            onnx_broadcast(onnx, inputs[i]->mask, own, shape_without_last(layer->shape));
        common = common ? ONNX_OP(onnx, "Mul", common, mask) : mask;
    }
    return onnx_with_mask(layer, y, common);
}

Value *emit_joined_mask(Graph *graph, const Layer *layer, const LayerCall *call, size_t axis)
{
    Value **masks = pool_alloc(graph->pool, layer->input_count, sizeof *masks);
    for (size_t i = 0; i < layer->input_count; i++) {
        Value *x = call->inputs[i];
        masks[i] = call->masks[i];
        if (!masks[i])
            masks[i] = emit_mask(graph, x, NO_PADDING, shape_without_last(x->shape));
    }
    return emit_concatenate(graph, (Values){masks, layer->input_count}, axis);
}

OnnxValue *onnx_joined_mask(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs, size_t axis)
{
    OnnxValue **masks = pool_alloc(layer->pool, layer->input_count, sizeof *masks);
    for (size_t i = 0; i < layer->input_count; i++) {
        masks[i] = inputs[i]->mask;
        if (!masks[i])
            masks[i] = onnx_mask(onnx, inputs[i], NO_PADDING);
    }
    OnnxValue *joined = onnx_node(onnx, "Concat", (OnnxValues){masks, layer->input_count});
    onnx_set_int(onnx, "axis", onnx_axis(joined, axis));
    return joined;
}
