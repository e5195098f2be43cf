# Valid transposed convolutions, with a kernel wider and narrower than the stride.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [3, 2, 3]
  layers:
    - {type: Conv2DTranspose, filters: 4, kernel_size: 3, strides: 2, activation: tanh}
    - {type: Conv2DTranspose, filters: 2, kernel_size: [1, 2], strides: [2, 1]}
loss: mse
optimizer: {type: SGD, learning_rate: 0.1, momentum: 0.5}
fit: {epochs: 3, batch_size: 8, shuffle: false}
