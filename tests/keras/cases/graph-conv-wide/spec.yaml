# Filter counts that are no multiple of a vector, as in the steering model.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [15, 21, 3]
  layers:
    - {type: Rescaling, scale: 1/255, offset: -0.5}
    - {type: Conv2D, filters: 24, kernel_size: 5, strides: 2, activation: relu}
    - {type: Conv2D, filters: 36, kernel_size: [3, 2], strides: 2, activation: relu}
    - {type: Conv2D, filters: 40, kernel_size: 2, activation: relu}
    - Flatten
    - {type: Dense, units: 10, activation: relu}
    - {type: Dense, units: 1}
loss: mse
metrics: [mae]
optimizer: {type: Adam, epsilon: 1e-04}
fit: {epochs: 3, batch_size: 7, shuffle: false}
