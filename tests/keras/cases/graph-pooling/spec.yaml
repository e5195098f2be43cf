# Overlapping and uneven windows, valid and same, and the global average.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [12, 11, 2]
  layers:
    - {type: Rescaling, scale: 1/255, offset: -0.5}
    - {type: Conv2D, filters: 5, kernel_size: 2}
    - {type: MaxPooling2D, pool_size: [3, 2], strides: 1}
    - {type: AveragePooling2D, pool_size: [2, 3], strides: 2, padding: same}
    - {type: Conv2D, filters: 6, kernel_size: 1, activation: tanh}
    - AveragePooling2D
    - GlobalAveragePooling2D
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.01, epsilon: 1e-04}
fit: {epochs: 3, batch_size: 8, shuffle: false}
