# Batch norm without beta, without gamma, and without either.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: BatchNormalization, center: false, momentum: 0.7}
    - {type: Dense, units: 9, activation: tanh}
    - {type: BatchNormalization, scale: false, epsilon: 0.1}
    - {type: Dense, units: 9, activation: tanh}
    - {type: BatchNormalization, center: false, scale: false, renorm: true}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.1, momentum: 0.5}
fit: {epochs: 3, batch_size: 16, shuffle: false}
