# Binary cross-entropy of an output that is no sigmoid, and [N] targets for [N, 1].
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - {type: Dense, units: 1, activation: sigmoid}
    - {type: Rescaling, scale: 0.9, offset: 0.05}
loss: binary_crossentropy
metrics: [binary_accuracy]
optimizer: {type: SGD, learning_rate: 0.1, momentum: 0.5}
fit: {epochs: 3, batch_size: 8, shuffle: false}
