# A transformer's layer, with the norm before each half, as GPT-2 has it.
blocks:
  Transformer:
    options: {width: 128, heads: 4, hidden: $width * 4, dropout: 0, causal: false}
    layers:
      - {type: LayerNormalization, name: norm1, epsilon: 1e-5}
      - type: MultiHeadAttention
        name: attention
        num_heads: $heads
        key_dim: $width / $heads
        dropout: $dropout
        use_causal_mask: $causal
      - {type: Add, name: attended, from: [input, attention]}
      - {type: LayerNormalization, name: norm2, epsilon: 1e-5}
      - {type: Dense, name: expand, units: $hidden, activation: gelu}
      - {type: Dense, name: contract, units: $width}
      - {type: Dropout, name: dropout, rate: $dropout}
      - {type: Add, name: output, from: [attended, dropout]}
