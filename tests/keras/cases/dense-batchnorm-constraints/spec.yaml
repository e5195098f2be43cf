# MaxNorm, NonNeg and UnitNorm on beta and gamma.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: BatchNormalization, gamma_constraint: {type: MaxNorm, max_value: 1.5}, beta_constraint: NonNeg}
    - {type: Dense, units: 9, activation: tanh}
    - {type: BatchNormalization, gamma_constraint: UnitNorm, beta_constraint: {type: MaxNorm, max_value: 0.02}}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.1, momentum: 0.5}
fit: {epochs: 3, batch_size: 16, shuffle: false}
