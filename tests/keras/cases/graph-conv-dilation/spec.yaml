# Dilation with valid and same padding.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [10, 9, 2]
  layers:
    - {type: Rescaling, scale: 1/255, offset: -0.5}
    - {type: Conv2D, filters: 5, kernel_size: 3, dilation_rate: 2, activation: tanh}
    - {type: Conv2D, filters: 4, kernel_size: [2, 3], dilation_rate: [3, 2], padding: same, activation: swish}
    - Flatten
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.1, momentum: 0.5}
fit: {epochs: 3, batch_size: 8, shuffle: false}
