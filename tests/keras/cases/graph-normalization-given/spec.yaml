# Normalization with the statistics in the spec, forwards and inverted.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  inputs: {x: [4, 3]}
  layers:
    - {type: Normalization, mean: [100, 128, 150], variance: 5000}
    - {type: Dense, units: 5, activation: tanh}
    - {type: Normalization, axis: null, mean: 0.2, variance: 0.3}
    - Flatten
    - {type: Dense, units: 2}
    - {type: Normalization, mean: [1, -1], variance: [2, 0.5], invert: true}
loss: mse
optimizer: {type: SGD, learning_rate: 0.01}
fit: {epochs: 3, batch_size: 6, shuffle: false}
