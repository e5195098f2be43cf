# The output is no softmax, so it is divided by its sum and clipped.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - {type: Dense, units: 3, activation: relu, bias_initializer: {type: Constant, value: 0.9}}
loss: categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.01}
fit: {epochs: 3, batch_size: 16, shuffle: false}
