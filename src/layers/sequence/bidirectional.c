#include "graph/autodiff.h"
#include "layers/sequence/direction.h"
#include "layers/sequence/recurrent_onnx.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/shape/concatenate.h"

typedef enum MergeMode { MERGE_CONCAT, MERGE_SUM, MERGE_MUL, MERGE_AVE } MergeMode;

typedef struct BidirectionalOptions {
    Component layer, backward_layer;
    MergeMode merge_mode;
} BidirectionalOptions;

static const char *const merge_names[] = {
    [MERGE_CONCAT] = "concat", [MERGE_SUM] = "sum", [MERGE_MUL] = "mul", [MERGE_AVE] = "ave", NULL};

static const Field fields[] = {
    {FIELD(BidirectionalOptions, layer, COMPONENT), .family = &recurrent_family,
     .help = "an LSTM, a GRU or a SimpleRNN, as in {type: LSTM, units: 64}"},
    {FIELD(BidirectionalOptions, merge_mode, CHOICE), .fallback = "concat", .choices = merge_names,
     .help = "how the two outputs become one"},
    {FIELD(BidirectionalOptions, backward_layer, COMPONENT), .fallback = "null",
     .family = &recurrent_family, .help = "the other direction; by default, a second `layer`"},
    {0},
};

/* As in Keras, a masked step of a sequence puts out zeros, whatever the inner layers say. */
static CellDirection forward_direction(const Layer *layer)
{
    const BidirectionalOptions *options = layer->spec.options;
    CellDirection direction = direction_of(&options->layer, "forward_");
    direction.recurrence.zeroes = direction.recurrence.sequences;
    return direction;
}

static CellDirection backward_direction(const Layer *layer)
{
    const BidirectionalOptions *options = layer->spec.options;
    bool given = options->backward_layer.type;
    CellDirection direction =
        direction_of(given ? &options->backward_layer : &options->layer, "backward_");
    direction.recurrence.backwards ^= !given;
    direction.recurrence.zeroes = direction.recurrence.flips = direction.recurrence.sequences;
    return direction;
}

static bool check_directions(const Layer *layer, CellDirection forward, CellDirection backward,
                             Error *error)
{
    const BidirectionalOptions *options = layer->spec.options;
    if (forward.recurrence.backwards == backward.recurrence.backwards)
        return fail_layer(error, layer, "backward_layer",
                          "both directions read the same way; give backward_layer go_backwards: %s",
                          forward.recurrence.backwards ? "false" : "true");
    if (forward.recurrence.sequences != backward.recurrence.sequences)
        return fail_layer(error, layer, "backward_layer",
                          "layer and backward_layer must have the same return_sequences");
    if (options->merge_mode != MERGE_CONCAT && forward.options->units != backward.options->units)
        return fail_layer(error, layer, "backward_layer",
                          "with merge_mode %s, layer and backward_layer must have the same units",
                          merge_names[options->merge_mode]);
    return true;
}

static bool build(Layer *layer, Error *error)
{
    const BidirectionalOptions *options = layer->spec.options;
    CellDirection forward = forward_direction(layer), backward = backward_direction(layer);
    if (!check_directions(layer, forward, backward, error))
        return false;
    if (!direction_build(layer, forward, error))
        return false;
    Interval range = layer->range;
    if (!direction_build(layer, backward, error))
        return false;

    if (options->merge_mode == MERGE_SUM)
        layer->range = interval_add(range, layer->range);
    else if (options->merge_mode == MERGE_MUL)
        layer->range = interval_multiply(range, layer->range);
    else
        layer->range = interval_hull(range, layer->range);
    if (options->merge_mode == MERGE_CONCAT)
        layer->shape = shape_with_last(
            layer->shape, size_add((size_t)forward.options->units, shape_last(layer->shape)));
    return true;
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    const BidirectionalOptions *options = layer->spec.options;
    Value *forward = direction_lower(graph, layer, forward_direction(layer), call);
    Value *backward = direction_lower(graph, layer, backward_direction(layer), call);
    if (options->merge_mode == MERGE_CONCAT)
        return emit_concatenate(graph, VALUES(forward, backward), layer->shape.rank - 1);
    if (options->merge_mode == MERGE_MUL)
        return emit_multiply(graph, forward, backward);
    Value *sum = emit_add(graph, forward, backward);
    return options->merge_mode == MERGE_SUM ? sum : emit_rescale(graph, sum, 0.5F, 0);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    static const char *const ops[] = {
        [MERGE_CONCAT] = "Concat", [MERGE_SUM] = "Add", [MERGE_MUL] = "Mul", [MERGE_AVE] = "Mean"};
    const BidirectionalOptions *options = layer->spec.options;
    OnnxValue *forward = direction_to_onnx(onnx, layer, forward_direction(layer), inputs[0]);
    OnnxValue *backward = direction_to_onnx(onnx, layer, backward_direction(layer), inputs[0]);
    OnnxValue *y = ONNX_OP(onnx, ops[options->merge_mode], forward, backward);
    if (options->merge_mode == MERGE_CONCAT)
        onnx_set_int(onnx, "axis", -1);
    return y;
}

const LayerType layer_bidirectional = {
    .component = {.name = "Bidirectional",
                  .help = "A recurrent layer run both ways over a sequence, with weights for each.",
                  .options = {.size = sizeof(BidirectionalOptions), .fields = fields}},
    .prefix = "bidirectional",
    .keeps_mask = true,
    .uses_mask = true,
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
