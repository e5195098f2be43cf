# Penalties on beta and gamma.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - {type: BatchNormalization, beta_regularizer: {l2: 0.3}, gamma_regularizer: {l1: 0.02, l2: 0.01}}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.1, momentum: 0.5}
fit: {epochs: 3, batch_size: 16, shuffle: false}
