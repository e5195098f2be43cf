/* What is behind the handles of a model and its ports. */
#pragma once

#include "library/cnet.h"
#include "runtime/meaning.h"
#include "runtime/row_encoder.h"

struct CnetPort {
    const Layer *layer;
    OutputMeaning meaning; /* zero for an input */
    Classes labels;        /* of an output with a probability for each of several; or else zero */
};

struct CnetModel {
    MemoryPool pool; /* owns this struct, and all but the network */
    Network network;
    CnetPort *inputs, *outputs;
    const RowEncoder *encoder;
    const char *why_no_cells; /* if there is no encoder */
};
