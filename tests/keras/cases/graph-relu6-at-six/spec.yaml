# Sums of whole numbers meet the ceiling exactly. Only a ceiling of 6 passes no gradient there.
data: {train: {x: x.idx, y: y.idx}}
model:
  input_shape: [3]
  layers:
    - {type: Dense, name: sums, units: 2, kernel_initializer: ones}
    - {type: ReLU, name: six, max_value: 6}
    - {type: ReLU, name: five, max_value: 5, from: sums}
    - {type: Concatenate, from: [six, five]}
loss: mse
optimizer: {type: SGD, learning_rate: 0.01}
fit: {epochs: 1, batch_size: 40, shuffle: false}
