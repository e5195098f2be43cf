# Embedding with repeated and unused rows, and Reshape with a free axis.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [6]
  layers:
    - {type: Embedding, input_dim: 23, output_dim: 5}
    - {type: Reshape, target_shape: [-1, 10]}
    - {type: Dense, units: 4, activation: tanh}
    - Flatten
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.1, momentum: 0.5}
fit: {epochs: 3, batch_size: 8, shuffle: false}
