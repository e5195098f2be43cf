/* Continues a text with a model that was trained to give the next token of one. */
#pragma once

#include "runtime/network.h"

typedef struct SamplerRequest {
    const char *prompt;
    size_t length;      /* in tokens */
    double temperature; /* divides the logits; 0 takes the likeliest token */
    uint64_t seed;
    Notices *notices;
} SamplerRequest;

/* Adds to `continuation` what follows the prompt, with a space before each word. */
bool sampler_continue(Network *network, const SamplerRequest *request, Text *continuation,
                      Error *error);
