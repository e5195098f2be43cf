# R2Score and MAPE, Adadelta, and averaged weights at the end.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.3}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 19, activation: tanh}
    - {type: Dense, units: 2}
loss: mse
metrics:
  - R2Score
  - {type: R2Score, name: adjusted, class_aggregation: variance_weighted_average, num_regressors: 7}
  - mape
optimizer: {type: Adadelta, learning_rate: 1, epsilon: 0.0001, use_ema: true, ema_momentum: 0.8}
fit: {epochs: 3, batch_size: 8, shuffle: false}
