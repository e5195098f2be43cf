# Dense and batch norm act on the last axis of a rank-3 input.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [3, 6]
  layers:
    - {type: Dense, units: 5, activation: tanh, kernel_regularizer: {l2: 0.01}}
    - {type: BatchNormalization, axis: -1, momentum: 0.8}
    - {type: Dense, units: 4, activation: relu}
    - {type: BatchNormalization, renorm: true, momentum: 0.8}
    - Flatten
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.01, epsilon: 1e-04, clipnorm: 0.3}
fit: {epochs: 3, batch_size: 16, shuffle: false}
