# L1 alone and with L2, on kernels and biases; a bias of exactly 0 has no L1 gradient.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: relu, kernel_regularizer: {l1: 0.01}, bias_regularizer: {l1: 0.02}}
    - {type: Dense, units: 3, activation: softmax, kernel_regularizer: {l1: 0.005, l2: 0.02}}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.1, momentum: 0.5}
fit: {epochs: 3, batch_size: 16, shuffle: false}
