/* One recurrent cell run one way over a layer's input. LSTM, GRU and SimpleRNN are one of these,
 * and Bidirectional is two. */
#pragma once

#include "layers/layer.h"
#include "ops/sequence/recurrent.h"

/* Shared by the three layers, each of which reads most. */
typedef struct RecurrentOptions {
    long units;
    Activation activation, recurrent_activation;
    bool use_bias, unit_forget_bias, reset_after;
    WeightOptions kernel, recurrent, bias;
    double dropout, recurrent_dropout;
    bool return_sequences, go_backwards, zero_output_for_mask;
} RecurrentOptions;

typedef struct CellDirection {
    const RecurrentOptions *options;
    const char *prefix; /* of its weights' roles: "", "forward_" or "backward_" */
    Recurrence recurrence;
} CellDirection;

/* As the options of an LSTM, a GRU or a SimpleRNN have it. */
CellDirection direction_of(const Component *spec, const char *prefix);

/* Checks the input, adds the weights, and gives the layer this direction's shape and traits. */
bool direction_build(Layer *layer, CellDirection direction, Error *error);

Value *direction_lower(Graph *graph, const Layer *layer, CellDirection direction,
                       const LayerCall *call);

/* Those three layers, as a wrapper takes them. */
extern const Family recurrent_family;
