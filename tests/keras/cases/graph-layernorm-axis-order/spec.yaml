# Keras shapes gamma and beta by the axes as they are listed.
data: {train: {x: x.idx, y: y.idx}}
model:
  input_shape: [2, 5]
  layers:
    - {type: LayerNormalization, axis: [2, 1], gamma_constraint: {type: UnitNorm}}
loss: mse
optimizer: {type: SGD, learning_rate: 0.1}
fit: {epochs: 2, batch_size: 8, shuffle: false}
