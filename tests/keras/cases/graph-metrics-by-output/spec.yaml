# Three heads, whose losses, weights and metrics are bound by name and listed in other orders.
data: {train: {x: x.idx, y: {flag: flag.idx, kind: kind.idx, place: place.idx}}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh, name: trunk, kernel_regularizer: {l2: 0.01}}
    - {type: Dense, units: 3, activation: softmax, name: kind}
    - {type: Dense, units: 2, name: place, from: trunk}
    - {type: Dense, units: 1, activation: sigmoid, name: flag, from: trunk}
  outputs: [kind, place, flag]
loss: {place: huber, flag: binary_crossentropy, kind: sparse_categorical_crossentropy}
metrics: {flag: [accuracy], place: [mae, {type: RootMeanSquaredError}], kind: accuracy}
optimizer: {type: SGD, learning_rate: 0.1, momentum: 0.5}
fit: {epochs: 3, batch_size: 8, shuffle: false}
loss_weights: {flag: 2, kind: 1, place: 0.3}
