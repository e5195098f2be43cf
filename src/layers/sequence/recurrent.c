#include "layers/options.h"
#include "layers/sequence/direction.h"
#include "layers/sequence/recurrent_onnx.h"
#include "layers/weights/fields.h"
#include "ops/elementwise/dropout.h"

/* clang-format off */
#define FIRST_FIELDS \
    {FIELD(RecurrentOptions, units, INT), .range = AT_LEAST(1), \
     .help = "the width of the state, and of the output"}, \
    {FIELD(RecurrentOptions, activation, CHOICE), .fallback = "tanh", .choices = activation_names, \
     .null_is_first = true, .help = "the function that makes new state; not softmax"}

#define GATE_FIELD \
    {FIELD(RecurrentOptions, recurrent_activation, CHOICE), .fallback = "sigmoid", \
     .choices = activation_names, .null_is_first = true, \
     .help = "the function of the gates; not softmax"}

#define LAST_FIELDS \
    {FIELD(RecurrentOptions, use_bias, BOOL), .fallback = "true", .help = "add a bias"}, \
    {FIELD(RecurrentOptions, return_sequences, BOOL), .fallback = "false", \
     .help = "put out every step, and not only the last"}, \
    {FIELD(RecurrentOptions, go_backwards, BOOL), .fallback = "false", \
     .help = "read the last step first; a sequence is put out in that order"}, \
    {FIELD(RecurrentOptions, zero_output_for_mask, BOOL), .fallback = "false", \
     .help = "a masked step puts out zeros, rather than the output before it"}, \
    {FIELD(RecurrentOptions, dropout, NUMBER), .fallback = "0", .range = FROM_UP_TO(0, 1), \
     .help = "the share of the input's features to drop in training, the same at every step"}, \
    {FIELD(RecurrentOptions, recurrent_dropout, NUMBER), .fallback = "0", \
     .range = FROM_UP_TO(0, 1), .help = "the same for the state that the recurrent kernel reads"}, \
    WEIGHT_FIELDS(RecurrentOptions, kernel, "glorot_uniform"), \
    WEIGHT_FIELD(RecurrentOptions, recurrent, initializer, "orthogonal", \
                 "what recurrent_kernel starts as"), \
    WEIGHT_FIELD(RecurrentOptions, recurrent, regularizer, "null", \
                 "a penalty on recurrent_kernel"), \
    WEIGHT_FIELD(RecurrentOptions, recurrent, constraint, "null", \
                 "applied to recurrent_kernel after each update"), \
    WEIGHT_FIELDS(RecurrentOptions, bias, "zeros")
/* clang-format on */

static const Field simple_fields[] = {FIRST_FIELDS, LAST_FIELDS, {0}};

static const Field gru_fields[] = {
    FIRST_FIELDS,
    GATE_FIELD,
    {FIELD(RecurrentOptions, reset_after, BOOL), .fallback = "true",
     .help = "apply the reset gate after the recurrent kernel, which then has a bias of its own"},
    LAST_FIELDS,
    {0},
};

static const Field lstm_fields[] = {
    FIRST_FIELDS,
    GATE_FIELD,
    {FIELD(RecurrentOptions, unit_forget_bias, BOOL), .fallback = "true",
     .help = "start the forget gate's bias at 1"},
    LAST_FIELDS,
    {0},
};

static const Misnomer misnomers[] = {
    {"stateful", "every sample starts from a state of zeros, so give it longer sequences instead"},
    {"return_state", "a layer has one output; without return_sequences, that is the last state"},
    {"initial_state", "every sample starts from a state of zeros"},
    {"time_major", "samples are always [steps, features]; leave it out"},
    {"unroll", "it would change no result; leave it out"},
    {"implementation", "cnet computes as Keras does by default; leave it out"},
    {"use_cudnn", "cnet runs on the CPU; leave it out"},
    {0},
};

static bool refuse_softmax(Activation activation, const char *key, const Tree *written,
                           Error *error)
{
    if (activation != ACTIVATION_SOFTMAX)
        return true;
    return fail_at(error, tree_place(written, key),
                   "a recurrent layer's %s cannot be softmax; follow the layer with "
                   "{type: Dense, activation: softmax, ...}",
                   key);
}

static bool check(void *record, const Tree *written, Error *error)
{
    const RecurrentOptions *options = record;
    return refuse_softmax(options->activation, "activation", written, error) &&
           refuse_softmax(options->recurrent_activation, "recurrent_activation", written, error);
}

static CellKind kind_of(const Component *spec)
{
    const RecurrentOptions *options = spec->options;
    if (spec->type->options.fields == gru_fields)
        return options->reset_after ? KIND_GRU : KIND_GRU_RESET_BEFORE;
    return spec->type->options.fields == lstm_fields ? KIND_LSTM : KIND_SIMPLE;
}

CellDirection direction_of(const Component *spec, const char *prefix)
{
    const RecurrentOptions *options = spec->options;
    CellKind kind = kind_of(spec);
    /* A SimpleRNN has no gates. With the usual function for them it gets the fastest kernel. */
    Activation gates = kind == KIND_SIMPLE ? ACTIVATION_SIGMOID : options->recurrent_activation;
    return (CellDirection){.options = options,
                           .prefix = prefix,
                           .recurrence = {.kind = kind,
                                          .activation = activation_function(options->activation),
                                          .recurrent_activation = activation_function(gates),
                                          .backwards = options->go_backwards,
                                          .sequences = options->return_sequences,
                                          .zeroes = options->zero_output_for_mask}};
}

static void add_weights(Layer *layer, CellDirection direction)
{
    const RecurrentOptions *options = direction.options;
    size_t units = (size_t)options->units;
    size_t columns = size_mul(cell_gates(direction.recurrence.kind), units);
    layer_add_weight(layer, (Weight){.role = pool_printf(layer->pool, "%skernel", direction.prefix),
                                     .shape = SHAPE(shape_last(layer->inputs[0]->shape), columns),
                                     .options = options->kernel,
                                     .is_matrix = true});
    layer_add_weight(
        layer, (Weight){.role = pool_printf(layer->pool, "%srecurrent_kernel", direction.prefix),
                        .shape = SHAPE(units, columns),
                        .options = options->recurrent,
                        .is_matrix = true});
    if (!options->use_bias)
        return;
    Span ones = {LSTM_FORGET * units, options->unit_forget_bias ? units : 0};
    layer_add_weight(layer,
                     (Weight){.role = pool_printf(layer->pool, "%sbias", direction.prefix),
                              .shape = options->reset_after ? SHAPE(2, columns) : SHAPE(columns),
                              .options = options->bias,
                              .ones = ones});
}

/* With the usual activations the state stays within the range of tanh. */
static Interval output_range(Recurrence recurrence)
{
    bool usual = recurrence.activation == FN_TANH && recurrence.recurrent_activation == FN_SIGMOID;
    return usual ? activation_traits[ACTIVATION_TANH].range : INTERVAL_ALL;
}

bool direction_build(Layer *layer, CellDirection direction, Error *error)
{
    const RecurrentOptions *options = direction.options;
    const Layer *input = layer->inputs[0];
    if (input->shape.rank != 2) {
        bool after_recurrent = input->type && input->type->component.options.check == check;
        bool after_two = layer_weight(input, "forward_recurrent_kernel");
        return fail_layer(error, layer, NULL, "%s reads [steps, features], but '%s' gives %s; %s",
                          layer_type_name(layer), input->name, format_shape(input->shape).text,
                          after_recurrent || after_two ? "give that layer return_sequences: true"
                                                       : "put an Embedding or a Reshape before it");
    }
    size_t units = (size_t)options->units;
    layer->shape = options->return_sequences ? SHAPE(input->shape.dims[0], units) : SHAPE(units);
    layer->masked = input->masked && options->return_sequences;
    layer->varies |= options->dropout > 0 || options->recurrent_dropout > 0;
    layer->range = output_range(direction.recurrence);
    if (!direction_has_onnx_form(direction))
        layer->not_in_onnx = "a recurrent cell with gelu, selu, swish, hard_swish or relu6; train "
                             "it with another activation to export it";
    add_weights(layer, direction);
    return true;
}

static Value *weight_value(Graph *graph, const Layer *layer, CellDirection direction,
                           const char *role)
{
    return layer_weight_value(graph, layer, short_printf("%s%s", direction.prefix, role).text);
}

/* Null if nothing is dropped. */
static Value *dropout_factors(Graph *graph, const char *stream, double rate, Shape shape)
{
    if (!graph->training || rate == 0)
        return NULL;
    Dropout dropout = {.rate = rate, .rng = layer_rng(stream, FIELD_NO_INT)};
    return emit_dropout_mask(graph, dropout, shape);
}

Value *direction_lower(Graph *graph, const Layer *layer, CellDirection direction,
                       const LayerCall *call)
{
    const RecurrentOptions *options = direction.options;
    RecurrentInputs inputs = {
        .x = call->inputs[0],
        .mask = call->masks[0],
        .kernel = weight_value(graph, layer, direction, "kernel"),
        .recurrent_kernel = weight_value(graph, layer, direction, "recurrent_kernel"),
        .bias = weight_value(graph, layer, direction, "bias"),
    };
    /* As in Keras, recurrent_dropout gives each gate its own draws, also for the input. */
    size_t draws = options->recurrent_dropout > 0 ? cell_gates(direction.recurrence.kind) : 1;
    const char *stream = pool_printf(graph->pool, "%s/%sdropout", call->name, direction.prefix);
    inputs.dropout =
        dropout_factors(graph, stream, options->dropout, SHAPE(draws, shape_last(inputs.x->shape)));
    stream = pool_printf(graph->pool, "%s/%srecurrent_dropout", call->name, direction.prefix);
    inputs.recurrent_dropout = dropout_factors(graph, stream, options->recurrent_dropout,
                                               SHAPE(draws, (size_t)options->units));
    return emit_recurrent(graph, direction.recurrence, inputs);
}

static bool build(Layer *layer, Error *error)
{
    return direction_build(layer, direction_of(&layer->spec, ""), error);
}

static Value *lower(Graph *graph, const Layer *layer, LayerCall *call)
{
    return direction_lower(graph, layer, direction_of(&layer->spec, ""), call);
}

static OnnxValue *to_onnx(Onnx *onnx, const Layer *layer, OnnxValue *const *inputs)
{
    return direction_to_onnx(onnx, layer, direction_of(&layer->spec, ""), inputs[0]);
}

/* clang-format off */
#define RECURRENT_LAYER(NAME, PREFIX, FIELDS, HELP) \
    {.component = {.name = (NAME), .help = (HELP), \
                   .options = {.size = sizeof(RecurrentOptions), .fields = (FIELDS), \
                               .check = check, .misnomers = misnomers}}, \
     .prefix = (PREFIX), .keeps_mask = true, .uses_mask = true, .build = build, .lower = lower, \
     .onnx = to_onnx}
/* clang-format on */

const LayerType layer_simple_rnn = RECURRENT_LAYER(
    "SimpleRNN", "simple_rnn", simple_fields,
    "h = activation(x kernel + h recurrent_kernel + bias), for each step of [steps, features].");
const LayerType layer_gru =
    RECURRENT_LAYER("GRU", "gru", gru_fields, "A gated recurrent unit, over [steps, features].");
const LayerType layer_lstm =
    RECURRENT_LAYER("LSTM", "lstm", lstm_fields, "Long short-term memory, over [steps, features].");

typedef struct RecurrentCommon {
    const char *name;
} RecurrentCommon;

static const Field common_fields[] = {
    {FIELD(RecurrentCommon, name, TEXT), .fallback = "null",
     .help = "a label, as in Keras; weights go by the wrapper's name"},
    {0},
};

const Family recurrent_family = {
    .noun = "recurrent layer",
    .types = (const ComponentType *const[]){&layer_lstm.component, &layer_gru.component,
                                            &layer_simple_rnn.component, NULL},
    .common = {.size = sizeof(RecurrentCommon), .fields = common_fields},
};
