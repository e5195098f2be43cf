/* All that another program must know to use a network's bare graph: how data becomes each input,
 * and what each output stands for. Unlike the record in features/decoding.h, this is public, and
 * cnet-onnx(7) describes it. */
#pragma once

#include "runtime/network.h"

/* It rises if a key changes its meaning, but not for a new key. */
enum { CONTRACT_VERSION = 1 };

/* {"inputs": {NAME: {...}}, "outputs": {NAME: {...}}}, which the caller releases. */
json_t *contract_of_network(const Network *network);

/* Adds a line of plain words for each of its inputs and outputs. */
void contract_explain(const json_t *contract, Text *text);
