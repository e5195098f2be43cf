# Valid and same padding with uneven kernels and strides, which leave rows unread.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [16, 11, 3]
  layers:
    - {type: Rescaling, scale: 1/255, offset: -0.5}
    - {type: Conv2D, filters: 5, kernel_size: [3, 2], strides: [2, 1], activation: relu}
    - {type: Conv2D, filters: 6, kernel_size: 4, strides: 3, padding: same, activation: tanh}
    - {type: Conv2D, filters: 4, kernel_size: 1, strides: 2}
    - Flatten
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.01, epsilon: 1e-04}
fit: {epochs: 3, batch_size: 8, shuffle: false}
