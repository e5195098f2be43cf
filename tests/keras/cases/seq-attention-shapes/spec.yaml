# Attention over an image, an output_shape, positions to spare, causality with more queries than
# keys, and penalties and constraints on weights of three and four axes.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [2, 3, 4]
  layers:
    - {type: PositionEmbedding, name: places, sequence_length: 5, initializer: random_normal}
    - {type: Add, from: [input, places]}
    - type: MultiHeadAttention
      num_heads: 3
      key_dim: 6
      output_shape: 5
      kernel_constraint: {type: MaxNorm, max_value: 0.4}
      bias_initializer: random_normal
      bias_constraint: {type: MaxNorm, max_value: 0.1}
    - {type: Reshape, name: long, target_shape: [6, 5]}
    - {type: Reshape, name: short, from: input, target_shape: [4, 6]}
    - type: MultiHeadAttention
      from: [long, short]
      num_heads: 2
      key_dim: 3
      value_dim: 2
      use_causal_mask: true
      output_shape: [2, 3]
      kernel_regularizer: {l2: 0.01}
      kernel_constraint: {type: UnitNorm, axis: -1}
      bias_regularizer: {l2: 0.1}
    - Flatten
    - {type: Dense, units: 3}
loss: {type: SparseCategoricalCrossentropy, from_logits: true}
optimizer: {type: Adam, learning_rate: 0.02, epsilon: 1e-04, clipnorm: 0.5}
fit: {epochs: 3, batch_size: 8, shuffle: false}
