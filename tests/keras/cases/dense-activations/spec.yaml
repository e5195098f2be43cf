# Each activation on a hidden layer, softmax included.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 11, activation: relu}
    - {type: Dense, units: 9, activation: tanh}
    - {type: Dense, units: 8, activation: linear}
    - {type: Dense, units: 7, activation: sigmoid}
    - {type: Dense, units: 6, activation: softmax}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: Adam, learning_rate: 0.01, epsilon: 1e-04}
fit: {epochs: 3, batch_size: 16, shuffle: false}
