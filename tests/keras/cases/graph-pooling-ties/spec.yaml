# Two-valued pixels make most maxima ties; a kernel of zeros records which cell took the gradient.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  inputs: {pixels: [7, 6, 3]}
  layers:
    - {type: Conv2D, filters: 3, kernel_size: [1, 2], name: spread, padding: same, kernel_initializer: zeros, use_bias: false}
    - {type: Add, from: [spread, pixels]}
    - {type: MaxPooling2D, pool_size: 3, strides: 2, padding: same}
    - Flatten
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.1, momentum: 0.5}
fit: {epochs: 1, batch_size: 16, shuffle: false}
