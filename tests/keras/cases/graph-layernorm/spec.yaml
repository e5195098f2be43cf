# LayerNormalization on images and vectors, with and without its weights.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [3, 4, 2]
  layers:
    - {type: Conv2D, filters: 5, kernel_size: 2}
    - LayerNormalization
    - Flatten
    - {type: Dense, units: 9, activation: tanh}
    - {type: LayerNormalization, center: false, epsilon: 0.1}
    - {type: Dense, units: 6}
    - {type: LayerNormalization, scale: false}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.03}
fit: {epochs: 3, batch_size: 8, shuffle: false}
