# Masks of queries, keys and values, alone and with causality. Flatten lets the steps that see no
# key count. The 35 steps are more than a tile.
data: {train: {x: {a: a.idx, b: b.idx, c: c.idx}, y: y.idx}, validation_split: 0.2}
model:
  inputs: {a: [35], b: [4], c: [4]}
  layers:
    - {type: Embedding, name: words, from: a, input_dim: 4, output_dim: 4, mask_zero: true, embeddings_initializer: he_normal}
    - {type: Embedding, name: values, from: b, input_dim: 3, output_dim: 3, mask_zero: true, embeddings_initializer: he_normal}
    - {type: Embedding, name: keys, from: c, input_dim: 3, output_dim: 2, mask_zero: true, embeddings_initializer: he_normal}
    - {type: MultiHeadAttention, name: own, from: words, num_heads: 2, key_dim: 3, use_causal_mask: true, bias_initializer: random_normal}
    - {type: MultiHeadAttention, name: cross, from: [own, values, keys], num_heads: 2, key_dim: 2, value_dim: 3}
    - {type: MultiHeadAttention, name: back, from: [values, cross], num_heads: 1, key_dim: 5, use_bias: false}
    - Flatten
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
optimizer: {type: SGD, learning_rate: 0.3, momentum: 0.5}
fit: {epochs: 3, batch_size: 8, shuffle: false}
