# A validation set of its own, whose last batch is short.
data:
  train: {x: x.idx, y: y.idx}
  validation: {x: val-x.idx, y: val-y.idx}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - {type: BatchNormalization, momentum: 0.6}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.01, epsilon: 1e-04}
fit: {epochs: 3, batch_size: 16, shuffle: false}
