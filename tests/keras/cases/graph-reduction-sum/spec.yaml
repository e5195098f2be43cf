# A summed loss, with a short last batch.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: tanh}
    - {type: Dense, units: 2}
loss: {type: MeanSquaredError, reduction: sum}
metrics: [mse]
optimizer: {type: SGD, learning_rate: 0.005}
fit: {epochs: 3, batch_size: 16, shuffle: false}
