# Dot, Subtract and Average, the MAPE loss, and weights overwritten by their averages.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.3}
model:
  inputs: {x: [3, 5]}
  layers:
    - {type: Dense, name: a, from: x, units: 6, activation: tanh}
    - {type: Dense, name: b, from: x, units: 6}
    - {type: GaussianNoise, name: noisy, stddev: 0}
    - {type: Subtract, name: gap, from: [a, noisy]}
    - {type: Average, name: mean, from: [a, b, gap]}
    - {type: Dot, name: cosines, from: [mean, b], axes: 2, normalize: true}
    - {type: Dot, from: [cosines, gap], axes: [2, 1]}
    - Flatten
    - {type: Dense, units: 2}
loss: mape
optimizer:
  {type: SGD, learning_rate: 0.01, clipnorm: 1, use_ema: true, ema_momentum: 0.7, ema_overwrite_frequency: 4}
fit: {epochs: 3, batch_size: 8, shuffle: false}
