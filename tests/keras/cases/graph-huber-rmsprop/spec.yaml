# Huber loss on both sides of delta, and plain RMSprop.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - {type: Dense, units: 2}
loss: {type: Huber, delta: 0.6}
metrics: [mean_absolute_error, {type: RootMeanSquaredError}]
optimizer: {type: RMSprop, learning_rate: 0.01, rho: 0.8}
fit: {epochs: 3, batch_size: 8, shuffle: false}
