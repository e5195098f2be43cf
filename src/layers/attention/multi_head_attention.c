#include "layers/onnx.h"
#include "layers/options.h"
#include "layers/weights/fields.h"
#include "ops/attention/attention.h"
#include "ops/dense/matmul.h"
#include "ops/elementwise/arithmetic.h"
#include "ops/shape/reshape.h"

typedef struct AttentionOptions {
    long num_heads, key_dim, value_dim;
    double dropout;
    bool use_bias, use_causal_mask;
    Shape output_shape;
    WeightOptions kernel, bias;
    long seed;
} AttentionOptions;

static const Field fields[] = {
    {FIELD(AttentionOptions, num_heads, INT), .range = AT_LEAST(1), .help = "the number of heads"},
    {FIELD(AttentionOptions, key_dim, INT), .range = AT_LEAST(1),
     .help = "the width of each head's queries and keys"},
    {FIELD(AttentionOptions, value_dim, INT), .fallback = "null", .range = AT_LEAST(1),
     .help = "the width of each head's values; by default, key_dim"},
    {FIELD(AttentionOptions, dropout, NUMBER), .fallback = "0", .range = FROM_UP_TO(0, 1),
     .help = "the share of the attention weights to drop in training"},
    {FIELD(AttentionOptions, use_bias, BOOL), .fallback = "true",
     .help = "add a bias to each projection"},
    {FIELD(AttentionOptions, use_causal_mask, BOOL), .fallback = "false",
     .help = "hide from each step the steps that come after it"},
    {FIELD(AttentionOptions, output_shape, SHAPE), .fallback = "null",
     .help = "the shape of each step's output; by default, the query's width"},
    WEIGHT_FIELDS(AttentionOptions, kernel, "glorot_uniform"),
    WEIGHT_FIELDS(AttentionOptions, bias, "zeros"),
    SEED_FIELD(AttentionOptions),
    {0},
};

static const Misnomer misnomers[] = {
    {"attention_axes", "attention is over all axes but the last; leave it out"},
    {"attention_mask", "masks come from use_causal_mask, an Embedding's mask_zero and Masking"},
    {"return_attention_scores", "the scores are never stored; leave it out"},
    {0},
};

/* The first three are in the order of `from`. */
typedef enum Projection { OF_QUERY, OF_VALUE, OF_KEY, OF_OUTPUT } Projection;

static const struct {
    const char *kernel, *bias;
} roles[] = {
    [OF_QUERY] = {"query_kernel", "query_bias"},
    [OF_VALUE] = {"value_kernel", "value_bias"},
    [OF_KEY] = {"key_kernel", "key_bias"},
    [OF_OUTPUT] = {"attention_output_kernel", "attention_output_bias"},
};

/* Which input a projection reads. A missing key is the value, and a missing value the query. */
static size_t input_of(const Layer *layer, Projection projection)
{
    return size_min(projection, layer->input_count - 1);
}

static const Layer *source_of(const Layer *layer, Projection projection)
{
    return layer->inputs[input_of(layer, projection)];
}

static size_t steps_of(const Layer *layer, Projection projection)
{
    return shape_size(shape_without_last(source_of(layer, projection)->shape));
}

/* [heads, the width of each] */
static Shape heads_of(const Layer *layer, Projection projection)
{
    const AttentionOptions *options = layer->spec.options;
    bool own_width = projection == OF_VALUE && options->value_dim != FIELD_NO_INT;
    return SHAPE((size_t)options->num_heads,
                 (size_t)(own_width ? options->value_dim : options->key_dim));
}

static Shape joined(Shape front, Shape back)
{
    for (size_t i = 0; i < back.rank; i++)
        front.dims[front.rank++] = back.dims[i];
    return front;
}

static bool check_input(const Layer *layer, const Layer *input, Error *error)
{
    const AttentionOptions *options = layer->spec.options;
    const Layer *query = layer->inputs[0];
    ShortText shape = format_shape(input->shape);
    if (input->shape.rank < 2)
        return fail_layer(error, layer, "from",
                          "MultiHeadAttention takes [steps, features], but '%s' is %s; put an "
                          "Embedding or a Reshape before it",
                          input->name, shape.text);
    if (input->shape.rank != query->shape.rank)
        return fail_layer(error, layer, "from",
                          "'%s' is %s and '%s' is %s; Reshape them to the same number of axes",
                          query->name, format_shape(query->shape).text, input->name, shape.text);
    if (input->shape.rank > 2 && (options->use_causal_mask || input->masked))
        return fail_layer(error, layer, "use_causal_mask",
                          "a mask needs [steps, features], but '%s' is %s; Reshape it", input->name,
                          shape.text);
    return true;
}

static bool check_inputs(const Layer *layer, Error *error)
{
    for (size_t i = 0; i < layer->input_count; i++)
        if (!check_input(layer, layer->inputs[i], error))
            return false;
    const Layer *value = source_of(layer, OF_VALUE), *key = source_of(layer, OF_KEY);
    if (!shape_equal(shape_without_last(value->shape), shape_without_last(key->shape)))
        return fail_layer(error, layer, "from",
                          "the value '%s' is %s and the key '%s' is %s, but they must have the "
                          "same steps; the order is from: [query, value, key]",
                          value->name, format_shape(value->shape).text, key->name,
                          format_shape(key->shape).text);
    return true;
}

static void add_projection(Layer *layer, Projection projection, Shape from, Shape to)
{
    const AttentionOptions *options = layer->spec.options;
    layer_add_weight(layer, (Weight){.role = roles[projection].kernel,
                                     .shape = joined(from, to),
                                     .column_axes = to.rank,
                                     .options = options->kernel,
                                     .is_matrix = true});
    if (options->use_bias)
        layer_add_weight(layer, (Weight){.role = roles[projection].bias,
                                         .shape = to,
                                         .column_axes = to.rank,
                                         .options = options->bias});
}

static bool build(Layer *layer, Error *error)
{
    const AttentionOptions *options = layer->spec.options;
    if (!check_inputs(layer, error))
        return false;
    Shape steps = shape_without_last(layer->shape);
    Shape out =
        options->output_shape.rank ? options->output_shape : SHAPE(shape_last(layer->shape));
    if (size_max(steps.rank, 2) + out.rank > MAX_RANK)
        return fail_layer(error, layer, "output_shape",
                          "its output or its kernel would have more than %d axes", MAX_RANK);
    if (out.rank > 1 && layer->masked)
        return fail_layer(error, layer, "output_shape",
                          "the mask of '%s' would not fit an output_shape of several axes; give "
                          "one number",
                          layer->inputs[0]->name);
    layer->shape = joined(steps, out);
    layer->varies = options->dropout > 0;

    static const Projection keras_order[] = {OF_QUERY, OF_KEY, OF_VALUE};
    for (size_t i = 0; i < COUNT_OF(keras_order); i++) {
        size_t width = shape_last(source_of(layer, keras_order[i])->shape);
        add_projection(layer, keras_order[i], SHAPE(width), heads_of(layer, keras_order[i]));
    }
    add_projection(layer, OF_OUTPUT, heads_of(layer, OF_VALUE), out);
    return true;
}

static Value *project(Graph *graph, const Layer *layer, Projection projection, Value *x)
{
    Value *kernel = layer_weight_value(graph, layer, roles[projection].kernel);
    return emit_matmul(graph, x, kernel, layer_weight_value(graph, layer, roles[projection].bias));
}

static Value *both_masks(Graph *graph, Value *a, Value *b)
{
    if (a && b && a != b)
        return emit_multiply(graph, a, b);
    return a ? a : b;
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    const AttentionOptions *options = layer->spec.options;
    size_t key = input_of(layer, OF_KEY), value = input_of(layer, OF_VALUE);
    AttentionInputs inputs = {.query_mask = call->masks[0]};
    inputs.key_mask = both_masks(graph, call->masks[key], call->masks[value]);
    inputs.query = project(graph, layer, OF_QUERY, call->inputs[0]);
    inputs.key = project(graph, layer, OF_KEY, call->inputs[key]);
    inputs.value = project(graph, layer, OF_VALUE, call->inputs[value]);
    Attention attention = {.heads = (size_t)options->num_heads,
                           .causal = options->use_causal_mask,
                           .dropout = {.rate = graph->training ? options->dropout : 0,
                                       .rng = layer_rng(call->name, options->seed)}};
    Value *attended = emit_attention(graph, attention, inputs);
    return emit_reshape(graph, project(graph, layer, OF_OUTPUT, attended), layer->shape);
}

static OnnxValue *project_in_onnx(Onnx *onnx, const Layer *layer, Projection projection,
                                  OnnxValue *x)
{
    const AttentionOptions *options = layer->spec.options;
    const char *kernel = roles[projection].kernel, *bias = roles[projection].bias;
    Shape matrix = weight_matrix_shape(layer_weight(layer, kernel));
    OnnxValue *y = ONNX_OP(onnx, "MatMul", x, onnx_weight_or(onnx, layer, kernel, matrix, 0));
    if (!options->use_bias)
        return y;
    return ONNX_OP(onnx, "Add", y, onnx_weight_or(onnx, layer, bias, SHAPE(matrix.dims[1]), 0));
}

static OnnxValue *permute(Onnx *onnx, OnnxValue *x, OnnxIntegers order)
{
    OnnxValue *y = ONNX_OP(onnx, "Transpose", x);
    onnx_set_ints(onnx, "perm", order);
    return y;
}

/* [heads, steps, width], or for the keys [heads, width, steps]. */
static OnnxValue *heads_in_onnx(Onnx *onnx, const Layer *layer, Projection projection,
                                OnnxValue *const *inputs)
{
    OnnxValue *x = onnx_channels_last(onnx, inputs[input_of(layer, projection)]);
    x = project_in_onnx(onnx, layer, projection, x);
    x = onnx_reshape(onnx, x,
                     joined(SHAPE(steps_of(layer, projection)), heads_of(layer, projection)));
    return permute(onnx, x, projection == OF_KEY ? INTEGERS(0, 2, 3, 1) : INTEGERS(0, 2, 1, 3));
}

/* 1 where a query sees a key, in a shape that broadcasts to the scores; null if all see all. */
static OnnxValue *visible_in_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    const AttentionOptions *options = layer->spec.options;
    size_t queries = steps_of(layer, OF_QUERY), keys = steps_of(layer, OF_KEY);
    OnnxValue *visible = NULL;
    if (options->use_causal_mask) {
        OnnxValue *shape = onnx_integers(onnx, INTEGERS((int64_t)queries, (int64_t)keys));
        visible = ONNX_OP(onnx, "Trilu", ONNX_OP(onnx, "Expand", onnx_scalar(onnx, 1), shape));
        onnx_set_int(onnx, "upper", 0);
    }
    for (Projection projection = OF_QUERY; projection <= OF_KEY; projection++) {
        OnnxValue *mask = inputs[input_of(layer, projection)]->mask;
        if (!mask)
            continue;
        mask = onnx_reshape(onnx, mask,
                            projection == OF_QUERY ? SHAPE(1, queries, 1) : SHAPE(1, 1, keys));
        visible = visible ? ONNX_OP(onnx, "Mul", visible, mask) : mask;
    }
    return visible;
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    const AttentionOptions *options = layer->spec.options;
    OnnxValue *queries = heads_in_onnx(onnx, layer, OF_QUERY, inputs);
    queries = ONNX_OP(onnx, "Mul", queries, onnx_scalar(onnx, 1 / sqrt((double)options->key_dim)));
    OnnxValue *scores =
        ONNX_OP(onnx, "MatMul", queries, heads_in_onnx(onnx, layer, OF_KEY, inputs));
    OnnxValue *visible = visible_in_onnx(onnx, layer, inputs);
    if (visible) {
        OnnxValue *hidden = ONNX_OP(onnx, "Sub", onnx_scalar(onnx, 1), visible);
        OnnxValue *penalty = ONNX_OP(onnx, "Mul", hidden, onnx_scalar(onnx, ATTENTION_MASKED));
        scores = ONNX_OP(onnx, "Add", scores, penalty);
    }
    OnnxValue *weights = ONNX_OP(onnx, "Softmax", scores);
    OnnxValue *y = ONNX_OP(onnx, "MatMul", weights, heads_in_onnx(onnx, layer, OF_VALUE, inputs));
    y = permute(onnx, y, INTEGERS(0, 2, 1, 3));
    y = onnx_reshape(onnx, y,
                     SHAPE(steps_of(layer, OF_QUERY), shape_size(heads_of(layer, OF_VALUE))));
    return onnx_reshape(onnx, project_in_onnx(onnx, layer, OF_OUTPUT, y), layer->shape);
}

const LayerType layer_multi_head_attention = {
    .component = {.name = "MultiHeadAttention",
                  .help = "Each step takes a weighted mean of the steps that it attends to. It "
                          "reads one layer, or from: [query, value] or [query, value, key].",
                  .options = {.size = sizeof(AttentionOptions),
                              .fields = fields,
                              .misnomers = misnomers}},
    .prefix = "multi_head_attention",
    .optional_inputs = 2,
    .keeps_mask = true,
    .uses_mask = true,
    .build = build,
    .lower = lower,
    .onnx = to_onnx,
};
