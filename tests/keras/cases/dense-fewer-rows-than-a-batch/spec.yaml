# Five rows at a batch size of 32, and no validation.
data: {train: {x: x.idx, y: y.idx}}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - {type: BatchNormalization, renorm: true}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.1, momentum: 0.5}
fit: {epochs: 4, batch_size: 32, shuffle: false}
