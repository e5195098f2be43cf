# A class for each pixel.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [4, 5, 2]
  layers:
    - {type: Conv2D, filters: 5, kernel_size: 3, padding: same, activation: relu}
    - {type: Conv2D, filters: 3, kernel_size: 1, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.01, epsilon: 1e-04}
fit: {epochs: 3, batch_size: 8, shuffle: false}
