/* A recurrent cell run over a sequence from a state of zeros: LSTM, GRU and SimpleRNN. */
#pragma once

#include "graph/graph.h"

typedef enum CellKind { KIND_SIMPLE, KIND_LSTM, KIND_GRU, KIND_GRU_RESET_BEFORE } CellKind;

/* How many times `units` a kernel's columns are. */
size_t cell_gates(CellKind kind);

typedef struct Recurrence {
    CellKind kind;
    ActivationFn activation, recurrent_activation;
    bool backwards; /* it reads the last step first */
    bool sequences; /* it puts out every step, in the order of reading, and not just the last */
    bool flips;     /* those steps are then reversed */
    bool zeroes;    /* a masked step puts out zeros, rather than the output before it */
} Recurrence;

typedef struct RecurrentInputs {
    Value *x;                /* a batch [steps, features] */
    Value *mask;             /* a batch [steps], or null; a masked step leaves the state alone */
    Value *kernel;           /* [features, gates * units] */
    Value *recurrent_kernel; /* [units, gates * units] */
    Value *bias;             /* [gates * units], or null; KIND_GRU has a second, recurrent row */
    /* Factors for x and for the state, the same at every step, or null. Each is a batch with one
     * row for all gates, or with one for each. */
    Value *dropout, *recurrent_dropout;
} RecurrentInputs;

Value *emit_recurrent(Graph *graph, Recurrence recurrence, RecurrentInputs inputs);
