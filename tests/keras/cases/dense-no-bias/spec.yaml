# Layers without a bias, and Rescaling with an offset.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Rescaling, scale: 1/127.5, offset: -1}
    - {type: Dense, units: 9, activation: relu, use_bias: false}
    - {type: Dense, units: 3, activation: softmax, use_bias: false}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.01, epsilon: 1e-04}
fit: {epochs: 3, batch_size: 16, shuffle: false}
