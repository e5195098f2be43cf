/* Scaled dot-product attention with several heads, between projections that have been made. */
#pragma once

#include "ops/elementwise/dropout.h"

typedef struct Attention {
    size_t heads;
    bool causal;
    Dropout dropout; /* of the weights; a rate of 0 for none */
} Attention;

/* All are batches. The heads lie side by side in the last axis, and all other axes count as one. */
typedef struct AttentionInputs {
    Value *query;                 /* [queries, heads * key_dim] */
    Value *key;                   /* [keys, heads * key_dim] */
    Value *value;                 /* [keys, heads * value_dim] */
    Value *query_mask, *key_mask; /* [queries] and [keys], or null */
} AttentionInputs;

/* The result is [queries, heads * value_dim]. AttentionHead has the formula. */
Value *emit_attention(Graph *graph, Attention attention, AttentionInputs inputs);
