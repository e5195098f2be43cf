# clipvalue clamps the gradient with its L2 term.
data: {train: {x: x.idx, y: y.idx}, validation_split: 0.2}
model:
  input_shape: [7]
  layers:
    - {type: Dense, units: 9, activation: relu, kernel_regularizer: {l2: 0.05}}
    - {type: Dense, units: 3, activation: softmax}
loss: sparse_categorical_crossentropy
metrics: [accuracy]
optimizer: {type: SGD, learning_rate: 0.2, clipvalue: 0.03}
fit: {epochs: 3, batch_size: 16, shuffle: false}
