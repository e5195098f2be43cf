# The images end in rows of zeros, and the biases start at 0. So in its one step many results of
# Winograd's method lie exactly on a ReLU's kink, where no gradient may pass.
data: {train: {x: x.idx, y: y.idx}}
model:
  input_shape: [14, 15, 1]
  layers:
    - {type: Conv2D, filters: 24, kernel_size: 1, activation: relu}
    - {type: Conv2D, filters: 24, kernel_size: 3, padding: same, activation: relu}
    - {type: Conv2DTranspose, filters: 24, kernel_size: 3, activation: relu}
    - GlobalAveragePooling2D
    - {type: Dense, units: 2}
loss: mse
optimizer: {type: SGD, learning_rate: 0.05}
fit: {epochs: 1, batch_size: 16, shuffle: false}
